//! `new`, `build` and `test`.

mod contract;
mod typed;

use std::path::Path;
use std::process::Command;

use wasm_skill::authoring::{self, Build, Language, Tests};

use crate::support::{Output, World, repository};

/// What stands in the guide's code blocks of one language.
fn blocks(language: &str) -> Vec<&'static str> {
    blocks_of(include_str!("../../../docs/authoring.md"), language)
}

fn blocks_of(page: &'static str, language: &str) -> Vec<&'static str> {
    page.split("```").filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}

/// Runs a script in the workspace, with the binary on the PATH.
fn shell(world: &World, script: &str) -> Output {
    let binary = Path::new(env!("CARGO_BIN_EXE_wasm-skill"));
    let path = format!("{}:{}", binary.parent().unwrap().display(), std::env::var("PATH").unwrap());
    let mut command = Command::new("bash");
    command.args(["-ec", script]).current_dir(world.path("work")).env("PATH", path);
    command.envs(world.bare_command().get_envs().map(|(name, value)| (name, value.unwrap())));
    command.env("CARGO_TARGET_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("guide")).output().unwrap().into()
}

#[test]
fn the_guide_works_word_for_word() {
    let world = World::new();
    shell(&world, blocks("sh")[0]).ok().shows("scripts/word-tools.wasm (").shows("2 passed, 0 failed");
    let edit = |file: &str, change: &dyn Fn(String) -> String| {
        let path = format!("work/word-tools/{file}");
        world.write(&path, change(world.read(&path)));
    };
    edit("component/wit/world.wit", &|old| format!("{}{}}}", old.rsplit_once('}').unwrap().0, blocks("wit")[0]));
    shell(&world, "wasm-skill build word-tools").exits(1).says("shout").says("scripts/ is unchanged");
    let start = "impl Guest for Skill {\n";
    edit("component/src/lib.rs", &|old| old.replace(start, &format!("{start}{}", blocks("rust")[0])));
    edit("tests/cases.toml", &|old| old + blocks("toml")[0]);
    shell(&world, "wasm-skill test word-tools").exits(1).shows("run `wasm-skill build` first");
    shell(&world, blocks("sh")[1]).ok().shows("in capitals").shows("4 passed, 0 failed");
    assert_eq!(world.read("work/out.txt"), "HELLO\n");
}

#[test]
fn a_new_skill_of_each_other_kind_is_valid_and_passes() {
    let world = World::new();
    for language in ["python", "shell", "none"] {
        world.run(&["new", language, "--lang", language]).ok();
        world.run(&["validate", language]).ok().never_shows("warning");
        world.run(&["build", language]).ok().shows("nothing to compile");
        world.run(&["test", language]).ok().shows("passed, 0 failed");
    }
    world.run(&["new", "none"]).exits(2).says("already there");
    world.run(&["new", "Bad_Name"]).exits(2).says("lower-case");
}

#[tokio::test]
async fn the_library_makes_builds_and_tests_a_skill() {
    let world = World::new();
    let (host, skill) = (world.host(), authoring::create(world.path("work/demo"), Language::Shell).await.unwrap());
    let build = Build::new(&host, &skill);
    let report = tokio::spawn(async move { build.run().await }).await.unwrap().unwrap();
    assert!(report.success() && report.crates.is_empty());

    let more = "\n[[case]]\nname = 'fails'\nshell = 'true'\n[[case.then]]\nshell = 'false'\n";
    world.write("work/demo/tests/cases.toml", world.read("work/demo/tests/cases.toml") + more);
    let mut reports = tokio::spawn(Tests::load(&host, &skill).await.unwrap().run()).await.unwrap().unwrap();
    let failed = reports.pop().unwrap();
    assert_eq!((failed.failed_step, failed.differences), (Some(2), vec!["the status is 1, not 0".to_owned()]));
    assert!(!reports.is_empty() && reports.iter().all(|report| report.passed()));
}

#[cfg(unix)]
#[test]
fn the_next_test_clears_the_workspace_of_a_killed_one() {
    let world = World::new();
    let case = |shell: &str| format!("version = 1\n[[case]]\nname = 'it'\nshell = '{shell}'");
    world.skill("slow", &[("tests/cases.toml", &case("echo >started; sleep 50"))]);
    world.skill("quick", &[("tests/cases.toml", &case("true"))]);
    let tmp = world.path("tmp");
    std::fs::create_dir(&tmp).unwrap();
    let mut slow = world.command(&["test", "slow"]).env("TMPDIR", &tmp).spawn().unwrap();
    let has_started = || walkdir::WalkDir::new(&tmp).into_iter().flatten().any(|it| it.file_name() == "started");
    while !has_started() {
        assert!(slow.try_wait().unwrap().is_none());
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    let quick = || Output::from(world.command(&["test", "quick"]).env("TMPDIR", &tmp).output().unwrap()).ok();
    quick();
    assert!(has_started());
    slow.kill().unwrap();
    slow.wait().unwrap();
    quick();
    assert_eq!(tmp.read_dir().unwrap().count(), 0);
}

#[test]
fn every_bundled_skill_is_valid_and_passes_its_cases() {
    let (world, skills) = (World::new(), repository().join("skills"));
    world.run(&["validate", skills.to_str().unwrap()]).ok().never_shows("warning");
    let folders: Vec<_> = skills.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(folders.len() >= 4);
    for skill in folders {
        world.run(&["test", skill.to_str().unwrap()]).ok().shows("passed, 0 failed");
    }
}

#[test]
fn a_failing_case_shows_each_difference() {
    let world = World::new();
    let run = |case: &str| {
        world.skill("demo", &[("tests/cases.toml", &format!("version = 1\n[[case]]\nname = 'it'\n{case}"))]);
        world.run(&["test", "demo"])
    };
    let case = "shell = 'echo one; echo two; echo x >.envrc; echo no >out'\nexpect.files.out = \"yes\\n\"\n";
    let failed = run(&format!("{case}expect.stdout = \"one\\nthree\\n\"")).exits(1).shows("FAILED it");
    failed.shows("-three").shows("+two").shows("-yes").shows("the sandbox refused to write /workspace/.envrc");
    run("shell = 'true'\nexpect.stdot = ''").exits(2).says("stdot");
    run("shell = 'true'\nfiles.'../out' = ''").exits(2).says("plain relative path");
    run("shell = 'true'\nfiles.copy.from = '../../work'").exits(1).shows("cannot read the skill's");
    assert_eq!(world.path("work").read_dir().unwrap().count(), 0);
}
