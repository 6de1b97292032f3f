//! Which folder is the workspace.

use serde_json::json;

use super::pipe::Pipe;
use super::{NEW, OLD, Peer};
use crate::support::World;

/// A client with roots, whose server starts in `folder`.
fn client(world: &World, version: &'static str, folder: &str, flags: &[&str]) -> Pipe {
    let mut command = world.command(&["mcp"]);
    command.args(flags).current_dir(world.path(folder)).env("HOME", world.path("home"));
    Pipe::with_capabilities(command, version, json!({"roots": {"listChanged": true}}))
}

fn note() -> serde_json::Value {
    json!({"path": "note", "content": ""})
}

#[test]
fn it_is_the_flag_or_else_the_first_root_or_else_the_working_directory() {
    for version in [OLD, NEW] {
        let world = World::new();
        world.write("named/keep", "").write("a project/keep", "").write("other/keep", "");
        let roots = vec![format!("file://{}", world.at("a%20project")), format!("file://{}", world.at("other"))];

        let mut named = client(&world, version, "work", &["--workspace", &world.at("named")]);
        named.roots = roots.clone();
        named.ok("write", note());
        assert!(world.has("named/note") && !world.has("a project/note"));

        let mut client = client(&world, version, "work", &[]);
        client.roots = roots;
        for expected in ["a project/note", "other/note"] {
            assert!(!world.has(expected));
            client.ok("write", note());
            assert!(world.has(expected) && !world.has("work/note"));
            client.roots.remove(0);
        }
        client.ok("write", note());
        assert!(world.has("work/note"));
    }
}

#[test]
fn the_home_and_root_folders_must_be_named() {
    let world = World::new();
    world.skill("notes", &[]);
    let home_root = format!("file://{}", world.at("home"));
    let absent_root = format!("file://{}", world.at("absent"));
    for (folder, root) in [("home", None), ("/", None), ("work", Some(home_root)), ("work", Some(absent_root))] {
        let mut client = client(&world, OLD, folder, &[]);
        client.roots.extend(root);
        assert!(client.catalog().contains("- notes: "));
        let advice = client.fails("glob", json!({"pattern": "note"}));
        assert!(advice.contains("add `--workspace DIR` after `wasm-skill mcp`"), "{advice}");

        client.roots = vec![format!("file://{}", world.at("work"))];
        client.ok("write", note());
    }
    client(&world, OLD, "home", &["--workspace", "."]).ok("write", note());
    assert!(world.has("home/note"));
}

#[test]
fn a_named_workspace_brings_its_skills() {
    let world = World::new();
    world.write("project/.agents/skills/own/SKILL.md", "---\nname: own\ndescription: Ours.\n---\n");
    let mut command = world.bare_command();
    command.args(["mcp", "--workspace", &world.at("project")]);
    assert!(Pipe::open(command, OLD).catalog().contains("- own: Ours."));
}
