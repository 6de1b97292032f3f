//! A grant of a package holds for Python or for npm, not for both.

use serde_json::{Value, json};

use super::index::{use_index, wheel, world};
use crate::support::{Output, World};

/// A skill whose Python imports `tool`, and whose JavaScript imports `tool` and `other`.
fn mixed() -> World {
    let world = World::new();
    let python = [("a.py", "import tool"), ("requirements.txt", "tool")];
    world.skill("mixed", &[python[0], python[1], ("b.js", "require('tool')"), ("c.js", "require('other')")]);
    world
}

fn statuses(world: &World) -> String {
    let report = world.run(&["doctor", "mixed", "--json"]).json();
    let scripts = report["skills"][0]["scripts"].as_array().unwrap().iter();
    scripts.map(|script| script["status"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

fn stored(world: &World) -> (std::path::PathBuf, Value) {
    let mut files = world.path("state/grants").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let file = files.find(|path| path.extension().is_some()).unwrap();
    let content = serde_json::from_slice(&std::fs::read(&file).unwrap()).unwrap();
    (file, content)
}

#[test]
fn a_bare_name_is_stored_for_the_ecosystem_that_the_skill_uses_it_in() {
    let world = mixed();
    world.run(&["grant", "mixed", "--with", "tool", "--with", "other", "--with", "unused"]).ok();
    let (_, file) = stored(&world);
    assert_eq!(file["version"], 2);
    assert_eq!(file["grants"]["packages"], json!(["npm:other", "pypi:tool", "pypi:unused"]));
    assert_eq!(statuses(&world), "runs needs_grant runs");
    world.run(&["exec", "mixed", "b.js"]).exits(1).says("--with npm:tool");
    assert_eq!(world.run(&["grant", "--json"]).json()[0]["grants"]["packages"], json!(["npm:other", "tool", "unused"]));
}

#[test]
fn a_bare_name_of_version_1_holds_for_both_also_after_an_addition() {
    let world = mixed();
    world.run(&["grant", "mixed", "--with", "tool"]).ok();
    let (path, mut file) = stored(&world);
    (file["version"], file["grants"]["packages"]) = (json!(1), json!(["tool"]));
    std::fs::write(path, file.to_string()).unwrap();
    assert_eq!(statuses(&world), "runs runs needs_grant");
    assert_eq!(world.run(&["grant", "--json"]).json()[0]["grants"]["packages"], json!(["tool"]));

    world.run(&["grant", "mixed"]).ok();
    assert_eq!(stored(&world).1["grants"]["packages"], json!(["npm:other", "npm:tool", "pypi:tool"]));
}

#[test]
fn skill_toml_may_ask_for_an_npm_package_by_its_bare_name() {
    let world = World::new();
    world.skill("js", &[("skill.toml", "packages = ['rare']"), ("a.js", "require('rare')")]);
    world.run(&["grant", "js"]).ok();
    assert_eq!(stored(&world).1["grants"]["packages"], json!(["npm:rare"]));
    world.run(&["grant", "js"]).ok().says("asks for nothing that it lacks");
}

#[test]
fn a_bare_name_that_python_has_used_is_closed_to_npm() {
    let world = world();
    wheel(&world, "tool", "1.0", "tool", &[]);
    let run = |flag: &str, line: &str| {
        Output::from(use_index(&world, &mut world.command(&["sh", "--with", flag, "-c", line])).output().unwrap())
    };
    let import = "python3 -c 'import tool; print(tool.VERSION)'";
    run("tool", &format!("{import}; npm install tool")).exits(126).prints("1.0\n").says("--with npm:tool");
    run("pypi:tool", import).ok().prints("1.0\n");
    run("npm:tool", import).exits(1).says("--with pypi:");
}
