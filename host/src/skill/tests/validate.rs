use super::Root;
use crate::{Severity, validate};

#[test]
fn a_valid_skill_has_no_problem_by_folder_file_or_parent() {
    let root = Root::new();
    let fields = "license: MIT\ncompatibility: Any\nallowed-tools: Bash(a, b) Read\nmetadata:\n  version: 1.0";
    let file = root.write("mail/SKILL.md", format!("---\nname: mail\ndescription: One\n{fields}\n---\nSteps"));
    for path in [file.as_path(), file.parent().unwrap(), &root.path] {
        assert_eq!(validate(path), []);
    }
}

#[test]
fn every_breach_is_reported_at_once() {
    let root = Root::new();
    root.write("mail/SKILL.md", "---\nname: Mail-\nversion: 1\n---\n");
    let problems = validate(&root.path);
    assert!(problems.iter().all(|problem| problem.severity == Severity::Error));
    let expected = ["`version` is not a field", "lower-case", "end with a hyphen", "folder's name", "no description"];
    assert_eq!(problems.len(), expected.len(), "{problems:#?}");
    for (problem, part) in problems.iter().zip(expected) {
        assert!(problem.message.contains(part), "{problem}");
    }
}

#[test]
fn a_path_without_a_skill_is_not_valid() {
    let root = Root::new();
    let other = root.write("notes.md", "");
    for (path, part) in [(&root.path, "no SKILL.md"), (&other, "not named"), (&root.path.join("no"), "cannot be read")]
    {
        assert!(validate(path)[0].message.contains(part), "{:?}", validate(path));
    }
}

#[test]
fn references_that_point_at_nothing_are_found_with_their_line() {
    let root = Root::new();
    let body = "\
[a](references/my%20notes.md#top) [b](https://example.com/x.md) [c](#top) `scripts/<name>.py` `src/main.py`
[gone](references/gone.md) and ![logo][logo]
Run scripts/not_here_.py, or `./scripts/sort.py --all`, or see scripts/templates.
```sh
python {baseDir}/tool.py \"${CLAUDE_SKILL_DIR}/scripts/sort.py\" [x](in-code.md) scripts/*.py
```
运行 `scripts/zh.py`。[again](references/gone.md) [shared](../shared.md) `assets/example.png`

[logo]: logo.png
";
    root.skill("mail", "One", body);
    for file in ["mail/references/my notes.md", "mail/scripts/sort.py", "shared.md"] {
        root.write(file, "");
    }
    let problems = validate(&root.path);
    let found: Vec<_> =
        problems.iter().map(|p| (p.line.unwrap(), p.message.split('`').nth(1).unwrap(), p.severity)).collect();
    let expected = [
        (6, "references/gone.md", Severity::Error),
        (6, "logo.png", Severity::Error),
        (7, "scripts/not_here_.py", Severity::Error),
        (9, "tool.py", Severity::Error),
        (11, "scripts/zh.py", Severity::Error),
        (11, "../shared.md", Severity::Warning),
        (11, "assets/example.png", Severity::Warning),
    ];
    assert_eq!(found, expected);
}
