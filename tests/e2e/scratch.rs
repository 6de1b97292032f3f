//! The private folders of a host that was killed.
#![cfg(unix)]

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use cap_std::fs::Dir;

use crate::support::{Output, World};

fn shell(world: &World, script: &str) -> Command {
    fs::create_dir_all(world.path("tmp")).unwrap();
    let mut command = world.command(&["sh", "-c", script]);
    command.env("TMPDIR", world.path("tmp"));
    command
}

/// A host that has a private file, and prints it once its stdin ends.
fn start(world: &World) -> Child {
    let mut command = shell(world, "echo private > /tmp/x; echo ready; read -r _; cat /tmp/x");
    let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
    let mut line = String::new();
    BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
    assert_eq!(line, "ready\n");
    child
}

fn kill(mut child: Child) {
    child.kill().unwrap();
    child.wait().unwrap();
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn a_killed_host_s_folder_is_cleared_and_a_live_one_s_is_not() {
    let world = World::new();
    let (live, doomed) = (start(&world), start(&world));
    kill(doomed);
    let parent = entries(&world.path("tmp")).remove(0);
    assert_eq!(entries(&parent).len(), 2);
    Output::from(shell(&world, "true").output().unwrap()).ok();
    assert_eq!(entries(&parent).len(), 1);
    Output::from(live.wait_with_output().unwrap()).ok().prints("private\n");
    assert!(entries(&world.path("tmp")).is_empty());
}

#[test]
fn deep_and_closed_folders_go_and_what_links_lead_to_stays() {
    let world = World::new();
    kill(start(world.write("home/kept", "kept")));
    let parent = entries(&world.path("tmp")).remove(0);
    let left = entries(&parent).remove(0).join("tmp");
    symlink(world.path("home"), left.join("link")).unwrap();
    let mut deepest = Dir::open_ambient_dir(&left, cap_std::ambient_authority()).unwrap();
    for _ in 0..5_000 {
        deepest.create_dir("d").unwrap();
        deepest = deepest.open_dir("d").unwrap();
    }
    drop(deepest);
    fs::set_permissions(left.join("d/d"), fs::Permissions::from_mode(0o000)).unwrap();
    symlink(world.path("home"), parent.join("link")).unwrap();

    Output::from(shell(&world, "true").output().unwrap()).ok();
    assert_eq!(entries(&parent), [parent.join("link")]);
    assert_eq!(world.read("home/kept"), "kept");
}

#[test]
fn a_parent_that_is_not_ours_is_neither_used_nor_cleared() {
    let world = World::new();
    kill(start(&world));
    let parent = entries(&world.path("tmp")).remove(0);
    fs::rename(&parent, world.path("elsewhere")).unwrap();
    symlink(world.path("elsewhere"), &parent).unwrap();
    Output::from(shell(&world, "echo a > /tmp/a; cat /tmp/a").output().unwrap()).ok().prints("a\n");
    assert_eq!(entries(&world.path("elsewhere")).len(), 1);
    assert_eq!(entries(&world.path("tmp")), [parent]);
}

#[test]
fn hosts_that_start_and_end_together_keep_their_own_files() {
    let world = World::new();
    let script = |n| format!("echo {n} > /tmp/x; cat /tmp/x");
    let children: Vec<_> = (0..12).map(|n| shell(&world, &script(n)).spawn().unwrap()).collect();
    for (n, child) in children.into_iter().enumerate() {
        Output::from(child.wait_with_output().unwrap()).ok().prints(&format!("{n}\n"));
    }
    assert!(entries(&world.path("tmp")).is_empty());
}
