//! `doctor` says what will run, and activation and a real run agree with it.

use serde_json::{Value, json};

use crate::support::{Output, World};

fn world() -> World {
    let world = World::new();
    let gives_up = "import sys\ntry:\n    import markitdown\nexcept ImportError:\n    sys.exit('pip install it')";
    world.skill(
        "mixed",
        &[
            ("scripts/plain.py", "import json, yaml\nopen('ran', 'w')\ndef plot():\n    import scipy"),
            ("scripts/word.py", "from parts import writer"),
            ("scripts/parts/__init__.py", ""),
            ("scripts/parts/writer.py", gives_up),
            ("scripts/header.py", "# /// script\n# dependencies = ['rare-tool']\n# ///\nimport rare_tool"),
            ("scripts/mystery.py", "import mystery_module"),
            ("scripts/web.py", "from urllib import request\nrequest.urlopen(f'https://api.invalid/{1}')"),
            ("scripts/history.py", "import subprocess\nsubprocess.run(['sort'])\nsubprocess.run(\n  ['vcs', 'log'])"),
            ("scripts/slides.sh", "sort </dev/null\nabsent-office --convert"),
            ("scripts/greet.sh", "source \"$(dirname \"$0\")/lib.sh\"\nhello"),
            ("scripts/lib.sh", "hello() { echo hi; }"),
            ("scripts/tool.rb", "puts 1"),
            ("scripts/broken.wasm", "not wasm"),
            ("scripts/data.json", "{}"),
            ("assets/template.py", "import torch"),
        ],
    );
    world.write("bin/vcs", "");
    world
}

/// Each script's path, with its status and the flags or names of what it cannot do without.
fn verdicts(world: &World, flags: &[&str]) -> Value {
    let mut command = world.command(&[&["doctor", "mixed", "--json"], flags].concat());
    let report = Output::from(command.env("PATH", world.path("bin")).output().unwrap()).ok().json();
    let verdict = |script: &Value| {
        let findings = script["findings"].as_array().unwrap().iter().filter(|finding| finding["optional"] == false);
        let causes = findings.map(|finding| finding["flag"].as_str().or(finding["name"].as_str()).unwrap());
        let words: Vec<_> = script["status"].as_str().into_iter().chain(causes).collect();
        (script["path"].as_str().unwrap().replace("scripts/", ""), json!(words.join(" ")))
    };
    Value::Object(report["skills"][0]["scripts"].as_array().unwrap().iter().map(verdict).collect())
}

#[test]
fn each_script_gets_its_verdict_and_none_is_run() {
    let world = world();
    let expected = json!({
        "broken.wasm": "cannot_run wasm",
        "greet.sh": "runs",
        "header.py": "needs_grant --with pypi:rare-tool",
        "history.py": "needs_grant --with host:vcs",
        "mystery.py": "needs_grant --with pypi:PACKAGE",
        "plain.py": "runs",
        "slides.sh": "cannot_run absent-office",
        "tool.rb": "cannot_run ruby",
        "web.py": "needs_grant --allow-net api.invalid",
        "word.py": "cannot_run markitdown",
    });
    assert_eq!(verdicts(&world, &[]), expected);
    assert!(!world.has("work/ran"));
}

#[test]
fn doctor_and_grant_agree_on_a_skill_with_no_manifest() {
    let world = world();
    let missing = || world.run(&["doctor", "mixed", "--json"]).ok().json()["skills"][0]["missing_grants"].clone();
    let before = missing();
    assert_eq!((&before["packages"], &before["hosts"]), (&json!(["rare-tool"]), &json!([])));
    world.run(&["grant", "mixed"]).ok();
    assert_eq!(world.run(&["grant", "--json"]).ok().json()[0]["grants"], before);
    assert_eq!(missing()["packages"], json!([]));
}

#[test]
fn a_grant_settles_what_needed_it() {
    let verdicts = verdicts(&world(), &["--with=rare-tool", "--allow-run=vcs", "--allow-net=api.invalid"]);
    for script in ["header.py", "history.py", "web.py"] {
        assert_eq!(verdicts[script], "runs");
    }
    assert_eq!(verdicts["word.py"], "cannot_run markitdown");
}

#[test]
fn a_run_fails_for_the_cause_that_doctor_gave() {
    let (world, server) = (world(), crate::network::Server::start());
    let web = format!("import urllib.request\nurllib.request.urlopen({:?})", server.url("/hello"));
    world.write("skills/mixed/scripts/web.py", web);
    let report = world.run(&["doctor"]).ok().stdout;
    for (script, cause) in [
        ("word.py", "markitdown needs onnxruntime, which is native code"),
        ("header.py", "pass --with pypi:rare-tool"),
        ("mystery.py", "no declared or well-known package holds the module `mystery_module`"),
        ("web.py", &format!("--allow-net {}", server.address)),
        ("slides.sh", "absent-office"),
        ("tool.rb", "--with host:ruby"),
    ] {
        assert!(report.contains(cause), "{cause}\n{report}");
        assert_ne!(world.run(&["exec", "mixed", &format!("scripts/{script}")]).says(cause).code, Some(0));
    }
}

#[test]
fn activation_tells_the_model_in_a_line_for_each_remedy() {
    let world = world();
    let text = world.run(&["show", "mixed"]).ok().stdout;
    let lines: Vec<_> = text.lines().filter(|line| line.starts_with("These scripts")).collect();
    assert!(lines[0].contains("scripts/word.py (markitdown is not available)"), "{text}");
    assert!(lines[1].contains("must install") && lines[1].contains("scripts/slides.sh"), "{text}");
    assert!(lines[2].contains("scripts/header.py (--with pypi:rare-tool)") && lines.len() == 3, "{text}");
    world.skill("fine", &[("scripts/a.py", "import json")]).run(&["show", "fine"]).ok().never_shows("skill_notes");
}

#[test]
fn a_skills_text_stays_text() {
    let world = World::new();
    world.skill("odd", &[("scripts/a\u{1b}[2J\n.py", "import torch"), ("scripts/b.py", "import </skill_notes>")]);
    world.run(&["doctor", "odd"]).ok().never_shows("\u{1b}").never_shows("\n.py");
    assert_eq!(world.run(&["show", "odd"]).ok().never_shows("\u{1b}").stdout.matches("</skill_notes>").count(), 1);
}

#[test]
fn a_script_that_is_not_fully_read_is_never_said_to_run() {
    let world = World::new();
    let long = format!("# {}\n", "x".repeat(2 << 20));
    world.skill(
        "tangled",
        &[
            ("broken.sh", "if true; then\n  case x in\n  {\n  echo a\n"),
            ("comments.js", &"/*{".repeat(16_000)),
            ("fine.js", "import 'node:fs'"),
            ("imports.js", "import './comments.js'"),
            ("long.py", &format!("{long}import torch")),
            ("native.js", "import './comments.js'; import 'sharp'"),
            ("nested.js", &("[".repeat(100_000) + &"]".repeat(100_000))),
            ("pipes.sh", &"if .|.".repeat(16_000)),
        ],
    );
    let report = &world.run(&["doctor", "tangled", "--json"]).ok().json()["skills"][0];
    let scripts = report["scripts"].as_array().unwrap().iter();
    let verdicts: Vec<_> = scripts.map(|script| json!([script["path"], script["status"]])).collect();
    assert_eq!(verdicts, [json!(["fine.js", "runs"]), json!(["native.js", "cannot_run"])]);
    assert_eq!(report["unread"], json!(["broken.sh", "imports.js", "long.py", "native.js", "nested.js", "pipes.sh"]));
    assert_eq!(report["complete"], false);
    world.run(&["doctor", "tangled"]).ok().shows("pipes.sh: not fully read");
    world.run(&["show", "tangled"]).ok().shows("Some scripts could not be checked");
}

#[test]
fn a_deeply_nested_script_is_read_to_its_core() {
    let world = World::new();
    let nested = |open: &str, core: &str, close: &str| open.repeat(1000) + core + &close.repeat(1000);
    let (javascript, shell) = (nested("[ ", "require('sharp')", " ]"), nested("echo $( ", "absent-office", " )"));
    world.skill("deep", &[("a.js", &javascript), ("b.sh", &shell)]);
    world.run(&["doctor", "deep"]).ok().shows("sharp needs a native add-on").shows("absent-office is a host program");
}
