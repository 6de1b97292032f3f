//! What the agents that people use do differently from the official SDKs.

use serde_json::json;

use super::pipe::Pipe;
use super::{NEW, OLD, Peer};
use crate::support::World;

#[test]
fn a_root_may_be_a_plain_path_and_brings_its_skills() {
    for version in [OLD, NEW] {
        let world = World::new();
        world.write("project/.agents/skills/local/SKILL.md", "---\nname: local\ndescription: Local.\n---\nHere.\n");
        let mut command = world.bare_command();
        command.arg("mcp").env("HOME", world.path("home"));
        let mut client = Pipe::with_capabilities(command, version, json!({"roots": {}}));
        client.roots = vec![world.at("project")];
        assert!(client.ok("activate_skill", json!({"name": "local"})).contains("Here."));
        assert!(client.catalog().contains("local: Local."));
        client.ok("write", json!({"path": "note", "content": "x"}));
        assert!(world.has("project/note"));
    }
}

#[test]
fn every_tool_says_what_it_may_do() {
    let world = World::new();
    world.skill("demo", &[]);
    let tools = Pipe::open(world.command(&["mcp"]), OLD).result("tools/list", json!({}));
    for tool in tools["tools"].as_array().unwrap() {
        let writes = ["bash", "call", "edit", "write"].contains(&tool["name"].as_str().unwrap());
        let hints = &tool["annotations"];
        assert_eq!((&hints["readOnlyHint"], &hints["destructiveHint"]), (&json!(!writes), &json!(writes)), "{tool}");
        assert!(hints["openWorldHint"].is_boolean() && hints["idempotentHint"].is_boolean());
    }
}

#[test]
fn a_split_request_is_joined_and_what_may_be_cut_says_where_the_rest_is() {
    let world = World::new();
    world.write(
        "skills/long/SKILL.md",
        format!("---\nname: long\ndescription: L.\n---\n[$ARGUMENTS]{}", "word\n".repeat(4000)),
    );
    let mut client = Pipe::open(world.command(&["mcp"]), OLD);
    let prompt =
        client.result("prompts/get", json!({"name": "long", "arguments": {"request": "a", "3": "c", "2": "b"}}));
    assert!(prompt["messages"][0]["content"]["text"].as_str().unwrap().contains("[a b c]"));
    assert!(client.ok("activate_skill", json!({"name": "long"})).contains(&world.at("skills/long/SKILL.md")));
    let failure = client.fails("bash", json!({"command": "seq 100000; false"}));
    assert!(failure.len() < 10_000 && failure.contains("output:1"), "{failure}");
}
