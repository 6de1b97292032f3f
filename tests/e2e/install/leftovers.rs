//! What a command leaves when it is interrupted or killed.

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command};

use super::refusals::assert_untouched;
use super::{NOTES, command, hello, published, run};
use crate::support::{Output, World};

/// An `add` whose git waits for a server that never answers.
fn stalled_add(world: &World) -> (Child, TcpStream) {
    fs::create_dir(world.path("tmp")).unwrap();
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("git://{}/skills.git", server.local_addr().unwrap());
    let child = command(world, &["add", &url]).env("TMPDIR", world.path("tmp")).spawn().unwrap();
    (child, server.accept().unwrap().0)
}

fn count(world: &World, folder: &str) -> usize {
    fs::read_dir(world.path(folder)).unwrap().count()
}

#[test]
fn an_interrupted_fetch_leaves_nothing() {
    let world = World::new();
    let (child, _connection) = stalled_add(&world);
    assert!(Command::new("kill").arg(child.id().to_string()).status().unwrap().success());
    Output::from(child.wait_with_output().unwrap()).exits(130).says("nothing was installed");
    assert_untouched(&world);
    assert_eq!(count(&world, "tmp"), 0);
}

#[test]
fn the_next_add_clears_what_a_killed_one_left() {
    let world = published();
    let (mut child, _connection) = stalled_add(&world);
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!((count(&world, "work"), count(&world, "tmp")), (1, 1));
    let mut next = command(&world, &["add", "../skills", "--dry-run"]);
    Output::from(next.env("TMPDIR", world.path("tmp")).output().unwrap()).ok();
    assert_eq!((count(&world, "work"), count(&world, "tmp")), (0, 0));
}

#[test]
fn a_skill_that_a_killed_update_had_moved_out_comes_back() {
    use std::os::unix::fs::DirBuilderExt;

    let world = published();
    run(&world, &["add", "../skills/notes"]).ok();
    let old = world.path("work/.agents/.wasm-skill-scratch-staging-killed/old");
    fs::DirBuilder::new().mode(0o700).recursive(true).create(&old).unwrap();
    fs::rename(world.path(NOTES), old.join("notes")).unwrap();
    fs::remove_dir_all(world.path("skills/notes")).unwrap();
    run(&world, &["add"]).ok().shows("notes is up to date");
    assert_eq!((hello(&world), count(&world, "work/.agents")), ("one\n".into(), 1));
}
