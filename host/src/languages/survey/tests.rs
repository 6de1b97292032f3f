//! The work on a skill, counted at one size and at four times that.

use std::fs;

use super::*;

type Files = Vec<(String, String)>;

/// The work that a survey of `files` took, and whether it read them all.
fn survey(files: Files) -> (u64, bool) {
    let skill = tempfile::tempdir().unwrap();
    let mut sources = Sources::open(skill.path());
    for (path, text) in &files {
        fs::create_dir_all(skill.path().join(path).parent().unwrap()).unwrap();
        fs::write(skill.path().join(path), text).unwrap();
        sources.files.insert(path.into());
    }
    let mut survey = Survey::new(&sources, "");
    let partial = files.iter().filter_map(|(path, _)| survey.wants(path)).filter(|wants| wants.is_partial).count();
    (sources.budget.used(), partial == 0 && !sources.budget.is_exhausted())
}

fn numbered(count: usize, pattern: &str) -> String {
    (0..count).map(|index| pattern.replace('#', &index.to_string())).collect()
}

/// `count` scripts, and one file that they share.
fn sharing(count: usize, (path, text): (&str, &str), shared: (&str, String)) -> Files {
    let script = |index: usize| (path.replace('#', &index.to_string()), text.replace('#', &index.to_string()));
    (0..count).map(script).chain([(shared.0.into(), shared.1)]).collect()
}

#[test]
fn what_scripts_share_is_read_once() {
    let skills: [fn(usize) -> Files; 6] = [
        |n| sharing(n, ("s#.js", "require('./lib')"), ("lib.js", numbered(n, "function f#() {}\n"))),
        |n| sharing(n, ("s#.py", "import lib"), ("lib.py", numbered(n, "def f#(): import json\n"))),
        |n| sharing(n, ("s#.sh", ". ./lib.sh; f#; absent"), ("lib.sh", numbered(n, "f#() { :; }\n"))),
        |n| sharing(n, ("s#.py", "import json"), ("requirements.txt", "same\n".repeat(10 * n))),
        |n| {
            let manifest = format!("{{\"dependencies\": {{{} \"a\": \"1\"}}}}", numbered(10 * n, "\"p#\": \"1\","));
            sharing(n, ("s#.js", "import 'p#'"), ("package.json", manifest))
        },
        |n| sharing(n, ("s#.js", "import 'p'"), ("node_modules/p/package.json", " ".repeat(100 * n))),
    ];
    for (index, skill) in skills.into_iter().enumerate() {
        let (small, large) = (survey(skill(100)), survey(skill(400)));
        assert!(small.1 && large.1 && large.0 < 5 * small.0, "{index}: {small:?} {large:?}");
    }
}

#[test]
fn scripts_that_all_import_one_another_are_read_in_full() {
    for (path, import) in [("s#.py", "import s#\n"), ("s#.js", "import './s#.js'\n")] {
        assert!(survey(sharing(100, (path, &numbered(100, import)), ("data.txt", String::new()))).1, "{path}");
    }
}

#[test]
fn work_that_cannot_be_shared_stops_at_the_budget() {
    let deep = format!("{}s.py", "d/".repeat(200));
    let members = format!("from .{} import {}", "a".repeat(100_000), numbered(10_000, "m#,"));
    for files in [
        vec![(deep, numbered(2_000, "import m#\n"))],
        vec![("s.py".into(), members)],
        sharing(500, ("s#.js", "require('./lib')"), ("lib.js", numbered(2_000, "import 'node:m#'\n"))),
        sharing(500, ("#/s.py", ""), ("requirements.txt", format!("# {}", "x".repeat(200_000)))),
    ] {
        let (work, is_whole) = survey(files);
        assert!(!is_whole && work < 64 << 20, "{work}");
    }
}
