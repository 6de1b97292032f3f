//! Undo when the host dies, the disk fills, or the journal comes from another release.

use std::process::Command;

use super::*;

fn journal_file(world: &World) -> PathBuf {
    let files = world.path("state/journal").read_dir().unwrap().map(|entry| entry.unwrap().path());
    files.into_iter().find(|path| path.extension().is_some()).unwrap()
}

#[test]
fn after_a_kill_undo_restores_all_but_what_the_user_has_edited() {
    let world = furnished();
    let mut before = tree(&world);
    let mut child = paused(&world, "", UPHEAVAL, "echo resumed");
    child.kill().unwrap();
    child.wait().unwrap();
    world.write("work/b", "the user's");
    world.run(&["undo"]).exits(1).says("work/b: it has been edited since");
    before.insert(world.path("work/b"), (0o100700, "the user's".into()));
    assert_eq!(tree(&world), before);
}

#[test]
fn an_original_that_does_not_fit_on_the_disk_is_not_changed() {
    let world = furnished();
    world.probe("", "echo compiled").ok();
    // Past this file size a write fails as on a full disk. The original has 100,000 bytes.
    let command = world.probe_command("sdk", "", "try write d/e/b x ; try rm d/e/b ; write a small");
    let mut limited = Command::new("bash");
    limited.args(["-c", "trap '' XFSZ; ulimit -f 50; exec \"$@\"", "-"]).arg(command.get_program());
    limited.args(command.get_args()).envs(command.get_envs().map(|(name, value)| (name, value.unwrap())));
    let output = Output::from(limited.current_dir(world.path("work")).output().unwrap());
    output.ok().says("d/e/b: its original cannot be kept for undo");
    assert_eq!(
        (fs::read(world.path("work/d/e/b")).unwrap(), world.read("work/a")),
        (vec![0xff; 100_000], "small".into())
    );
    world.run(&["undo"]).ok();
    assert_eq!(world.read("work/a"), "first\n");
    world.probe("", "rm d/e/b").ok();
}

#[test]
fn without_a_journal_a_guest_can_read_and_not_write() {
    let world = furnished();
    world.write("state", "not a folder");
    world.probe("", "read a").ok().prints("first\n");
    world.probe("", "write a x").exits(1).says("WASM_SKILL_HOME");
    assert_eq!(world.read("work/a"), "first\n");
}

#[test]
fn originals_count_against_the_write_limit() {
    let world = furnished();
    world.probe("--max-write 50KB", "rm d/e/b").exits(126).says("--max-write");
    assert!(world.has("work/d/e/b"));
    world.probe("--max-write 200KB", "rm d/e/b").ok();
}

#[test]
fn version_1_is_read_and_a_newer_one_is_refused() {
    let world = furnished();
    world.probe("", "rm a").ok();
    let file = |version: u32| {
        let state = json!({ "kind": "file", "mode": 0o640, "size": 3, "modified": 1_000_000_000 });
        let original = json!({ "path": world.at("work/a"), "state": state, "owner": null, "bytes": 3 });
        let head = format!("{}\n{original}\nold", json!({ "version": version, "action": "a test" }));
        let slot = json!({ "left": { "state": { "kind": "absent" }, "hash": null } }).to_string();
        format!("{head:\n<width$}{slot:<255}\n", width = head.len().next_multiple_of(256))
    };
    fs::write(journal_file(&world), file(3)).unwrap();
    world.run(&["undo"]).exits(125).says("upgrade wasm-skill");
    fs::write(journal_file(&world), file(1)).unwrap();
    world.run(&["undo"]).ok();
    assert_eq!(tree(&world)[&world.path("work/a")], (0o100640, "old".into()));
}
