//! Redo, and what an undo says that it does not cover.

use super::*;

#[test]
fn redo_reverses_each_undo_in_turn() {
    let world = furnished();
    world.run(&["redo"]).exits(127).says("no call has been undone");
    let mut trees = vec![tree(&world)];
    for steps in [UPHEAVAL, "append a more ; mv new newer"] {
        world.probe("", steps).ok();
        trees.push(tree(&world));
    }
    for (command, state) in [("undo", 1), ("undo", 0), ("redo", 1), ("redo", 2), ("undo", 1), ("redo", 2)] {
        world.run(&[command]).ok().shows("probe: sdk.wasm");
        assert!(tree(&world) == trees[state], "{command} to {state}");
    }
}

#[test]
fn redo_overwrites_an_edit_since_the_undo_only_by_force() {
    let world = furnished();
    world.probe("", "write a script").ok();
    world.run(&["undo"]).ok();
    world.write("work/a", "mine").run(&["redo"]).exits(1).says("edited since").says("--force");
    let redone = world.run(&["redo", "--force", "--json"]).ok().json();
    assert_eq!(world.read("work/a"), "script");
    assert_eq!(redone["set_aside"][0][1], world.at(&format!("state/set-aside/{}/a", redone["id"].as_str().unwrap())));
}

#[test]
fn undo_names_the_later_calls_that_it_passes_over() {
    let world = furnished();
    world.run(&["sh", "--allow-run", "git", "-c", "git init -q first"]).ok();
    world.run(&["undo"]).exits(127).says("git outside the sandbox, and undo does not cover that");
    world.probe("", "write a one").ok();
    let id = world.run(&["changes", "--json"]).json()["id"].as_str().unwrap().to_owned();
    world.probe("", "write b two").ok();
    world.run(&["sh", "--allow-run", "git", "-c", "git init -q second"]).ok();
    world.probe("--dry-run", "write a three").ok();
    let output = world.run(&["undo", &id]).ok().says("the changes of the later call").says("has not been applied");
    assert_eq!(output.stderr.matches("outside the sandbox").count(), 1, "{output}");
}

#[test]
fn a_dotfile_left_in_the_private_home_is_reported_and_a_cache_is_not() {
    let world = World::new();
    let script = "mkdir -p ~/.config/notes ~/.cache/x; echo 1 > ~/.config/notes/seen; echo 1 > ~/.cache/x/y";
    world.run(&["sh", "-c", script]).ok().says(".config/notes/seen is in the sandbox's private").never_shows(".cache");
}
