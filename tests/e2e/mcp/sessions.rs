//! Conversations over HTTP, from start to shutdown.

use std::net::TcpStream;

use serde_json::json;

use super::web::{Site, TOKEN};
use super::{NEW, OLD, Peer, probe, text, wait_until, with_tour};
use crate::support::World;

#[test]
fn a_conversation_is_a_session_or_else_a_token() {
    let world = World::new();
    let site = Site::start(world.skill("notes", &[]), &[]);
    let skill_file = json!({"path": world.at("skills/notes/SKILL.md")});
    for version in ["2025-03-26", "2025-06-18", OLD, NEW] {
        let mut client = site.client(TOKEN, version);
        client.fails("read", skill_file.clone());
        client.ok("activate_skill", json!({"name": "notes"}));
        client.ok("read", skill_file.clone());
        if version != NEW {
            assert_eq!(client.http("DELETE /mcp", "").status, 204);
            assert_eq!(client.status(), 404);
        }
    }
    site.client(TOKEN, NEW).ok("read", skill_file);
}

#[test]
fn roots_do_not_move_the_workspace() {
    let world = World::new();
    let site = Site::start(world.write("other/keep", ""), &[]);
    let roots = json!({"roots": {"roots": [{"uri": format!("file://{}", world.at("other"))}]}});
    let call = json!({"name": "write", "arguments": {"path": "note", "content": ""}, "inputResponses": roots});
    let client = site.client(TOKEN, NEW).with("mcp-method", "tools/call").with("mcp-name", "write");
    client.post(&super::request(NEW, &json!({"roots": {}}), 1, "tools/call", call)).text();
    assert!(world.has("work/note") && !world.has("other/note"));
}

#[test]
fn changed_skills_are_announced_on_both_kinds_of_stream() {
    let world = World::new();
    let site = Site::start(&world, &[]);
    let mut old = site.client(TOKEN, OLD);
    let mut streams = [
        old.http("GET /mcp", ""),
        site.client(TOKEN, NEW).send("subscriptions/listen", json!({"notifications": {"toolsListChanged": true}})),
    ];
    assert!(!old.catalog().contains("- later: "));
    world.skill("later", &[]);
    for stream in &mut streams {
        while stream.message().unwrap()["method"] != "notifications/tools/list_changed" {}
    }
    wait_until(|| old.catalog().contains("- later: "));
}

#[test]
fn a_shutdown_lets_a_short_call_finish_and_stops_a_long_one() {
    let world = with_tour();
    let mut command = world.command(&["mcp", "--listen", "0", "--timeout", "1h"]);
    let mut site = Site::from(command.env("WASM_SKILL_MCP_TOKEN", TOKEN).env("TMPDIR", world.path("home")));
    let mut client = site.client(TOKEN, OLD);
    let _stream = client.http("GET /mcp", "");
    let mut short = client.send("tools/call", probe("write /tmp/private x ; write short x ; wait-for go"));
    let _long = client.send("tools/call", probe("write long x ; wait-for never"));
    wait_until(|| world.has("work/short") && world.has("work/long"));
    assert_eq!(world.path("home").read_dir().unwrap().count(), 1);

    site.process.terminate();
    wait_until(|| TcpStream::connect(&site.address).is_err());
    world.write("work/go", "");
    text(&short.message().unwrap()["result"], false);
    assert_eq!(site.process.exit_code(), Some(0));
    assert_eq!(world.path("home").read_dir().unwrap().count(), 0);
}
