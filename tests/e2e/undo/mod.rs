//! The undo journal.

mod conflicts;
mod faults;
mod preview;
pub mod random;
mod redo;
mod scale;
#[cfg(target_os = "linux")]
pub mod users;

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;
use std::process::Child;

use serde_json::json;
use wasm_skill::{Io, Outcome, Session, Tools};

use crate::support::{Output, World};

/// Each path's type and mode, and its content or target.
pub type Tree = BTreeMap<PathBuf, (u32, Vec<u8>)>;

pub fn tree(world: &World) -> Tree {
    let (mut tree, mut folders) = (Tree::new(), vec![world.path("work")]);
    while let Some(folder) = folders.pop() {
        for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
            let metadata = path.symlink_metadata().unwrap();
            let content = match path.read_link() {
                Ok(target) => target.into_os_string().into_encoded_bytes(),
                Err(_) if metadata.is_dir() => Vec::new(),
                Err(_) => fs::read(&path).unwrap(),
            };
            folders.extend(metadata.is_dir().then(|| path.clone()));
            tree.insert(path, (metadata.permissions().mode(), content));
        }
    }
    tree
}

/// A workspace with files of several modes, nested and empty folders, and a link.
pub fn furnished() -> World {
    let world = World::with_probe();
    world.write("work/a", "first\n").write("work/b", "second\n");
    world.write("work/d/a", "third\n").write("work/d/e/b", vec![0xff; 100_000]);
    fs::create_dir(world.path("work/e")).unwrap();
    symlink("a", world.path("work/l")).unwrap();
    for (path, mode) in [("work/b", 0o755), ("work/d/a", 0o600), ("work/d/e", 0o750)] {
        fs::set_permissions(world.path(path), fs::Permissions::from_mode(mode)).unwrap();
    }
    world
}

/// Starts the probe, and waits until it has done `steps`. It does `later` once the file `go` is outside the workspace.
fn paused(world: &World, flags: &str, steps: &str, later: &str) -> Child {
    let steps = format!("{steps} ; echo paused ; wait-for @/home/go ; {later}");
    let mut child = world.probe_command("sdk", &format!("--allow-read @/home {flags}"), &steps).spawn().unwrap();
    let mut line = String::new();
    BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
    assert_eq!(line, "paused\n");
    child
}

fn resume(world: &World, child: Child) -> Output {
    world.write("home/go", "");
    child.wait_with_output().unwrap().into()
}

async fn probe(session: &Session, steps: &str) -> Outcome {
    let steps: Vec<_> = steps.split_whitespace().map(str::to_owned).collect();
    let outcome = session.exec(&session.skill("probe").unwrap(), "sdk.wasm", &steps, Io::capture()).await.unwrap();
    assert!(outcome.stderr.starts_with(b"probe started"));
    outcome
}

const UPHEAVAL: &str = "write a changed ; chmod 700 b ; mv d moved ; rm-r moved/e ; rmdir e ; rm l ; mkdir l/x ; \
                        symlink b e ; link a twin ; write new fresh";

#[test]
fn undo_restores_contents_modes_folders_and_times() {
    let world = furnished();
    let modified = || world.path("work/a").metadata().unwrap().modified().unwrap();
    let before = (tree(&world), modified());
    world.probe("", UPHEAVAL).ok().says("modified a").says("deleted d/e/b");
    assert_ne!(tree(&world), before.0);
    world.run(&["undo"]).ok().shows("restored a\n").shows("removed ");
    assert_eq!((tree(&world), modified()), before);
    world.run(&["undo"]).exits(127).says("no call has changes to undo");
}

#[test]
fn changes_shows_a_diff() {
    let world = furnished();
    world.run(&["changes"]).ok().prints("");
    world.probe("", "append a more ; chmod 700 b ; rm d/e/b ; write new text ; write gone x ; rm gone").ok();
    let shown = world.run(&["changes"]).ok().never_shows("created gone").stdout;
    for part in ["--- a/a\n+++ b/a\n@@ -1 +1,2 @@\n first\n+more", "mode 755 -> 700", "100000 -> 0 bytes", "+text"] {
        assert!(shown.contains(part), "{part} is not in\n{shown}");
    }
    let listed = world.run(&["changes", "--list", "--json"]).ok().json();
    assert_eq!(listed[0]["changes"][0], json!({ "path": world.at("work/a"), "kind": "modified" }));
    assert_eq!(listed[0]["id"], world.run(&["log", "--json"]).json()[0]["id"]);
}

#[test]
fn a_stopped_call_is_rolled_back_and_a_failed_one_is_not() {
    for (flags, last, status) in [("", "trap", 134), ("--max-memory 32MiB", "allocate 64", 137), ("", "read none", 1)] {
        let world = furnished();
        let before = tree(&world);
        let output = world.probe(flags, &format!("{UPHEAVAL} ; echo done ; {last}")).exits(status).prints("done\n");
        assert_eq!(tree(&world) == before, status != 1, "{output}");
        assert_eq!(output.stderr.contains("rolled back"), status != 1, "{output}");
    }
}

#[test]
fn a_call_that_runs_out_of_time_or_is_interrupted_is_rolled_back() {
    let world = furnished();
    let before = tree(&world);
    world.probe("--timeout 3s", "write a changed ; echo done ; spin").exits(124).prints("done\n").says("rolled back");
    let child = paused(&world, "", UPHEAVAL, "echo resumed");
    rustix::process::kill_process(rustix::process::Pid::from_child(&child), rustix::process::Signal::INT).unwrap();
    Output::from(child.wait_with_output().unwrap()).exits(130).says("rolled back");
    assert_eq!(tree(&world), before);
    assert_eq!(world.run(&["log", "--json"]).json()[1]["outcome"], "cancelled");
}

#[test]
fn undo_goes_back_call_by_call_and_stays_in_its_workspace() {
    let world = furnished();
    for text in ["one", "two"] {
        world.probe("", &format!("write a {text}")).ok();
    }
    world.probe("", "read a").ok();
    world.run(&["undo", "--workspace", &world.at("home")]).exits(127);
    for text in ["one", "first\n"] {
        world.run(&["undo"]).ok();
        assert_eq!(world.read("work/a"), text);
    }
}

#[test]
fn a_file_is_followed_through_renames_and_outside_the_workspace() {
    let world = furnished();
    world.write("home/notes", "mine");
    let before = tree(&world);
    world.probe("--allow-write @/home/notes", "write-moved d/a z over ; write @/home/notes theirs").ok();
    world.run(&["undo"]).ok();
    assert_eq!((tree(&world), world.read("home/notes")), (before, "mine".into()));
}

#[test]
fn a_guest_cannot_hide_a_change_by_setting_the_time_back() {
    let world = furnished();
    let file = fs::File::options().write(true).open(world.path("work/a")).unwrap();
    file.set_modified(std::time::UNIX_EPOCH + std::time::Duration::from_secs(1)).unwrap();
    world.probe("", "write a forged ; touch a").ok().says("modified a");
    world.run(&["undo"]).ok();
    assert_eq!(world.read("work/a"), "first\n");
}

#[test]
fn a_call_that_writes_nothing_real_never_touches_the_journal() {
    let world = furnished();
    world.probe("", "read a ; write /tmp/scratch x").ok();
    assert!(!world.has("state/journal"));
    world.probe("", "write a x").ok();
    assert!(world.has("state/journal"));
}

#[tokio::test]
async fn a_run_is_undone_as_one_with_its_file_tools() {
    let world = furnished();
    let session = world.session();
    probe(&session, "write b earlier").await;
    let before = tree(&world);
    let run = session.begin_run("tidy up");
    probe(&session, UPHEAVAL).await;
    let written = Tools::new(session.clone()).call("write", json!({ "path": "a", "content": "by tool" })).await;
    assert!(!written.is_error);
    let last = probe(&session, "write last x").await;
    let id = run.id().to_owned();
    drop(run);

    assert_eq!(session.undo(Some(&last.effects.id), false).await.unwrap().restored, [world.path("work/last")]);
    assert_eq!(session.checkpoints().await.unwrap().len(), 2);
    let undone = session.undo(None, false).await.unwrap();
    assert_eq!((undone.id, undone.action, undone.conflicts), (id, "tidy up".into(), vec![]));
    assert_eq!(tree(&world), before);
}
