//! What HTTP turns away, each beside what it lets in.

use serde_json::json;

use super::web::{Site, TOKEN};
use super::{NEW, OLD, Peer, notification, probe, wait_until, with_tour};
use crate::support::{Output, World};

#[test]
fn it_listens_on_loopback_and_makes_a_token_if_given_none() {
    let world = World::new();
    let site = Site::from(world.command(&["mcp", "--listen", "0"]).env_remove("WASM_SKILL_MCP_TOKEN"));
    assert!(site.address.starts_with("127.0.0.1:"));
    let token = site.said.split_whitespace().find(|word| word.len() == 64).unwrap();
    assert_eq!(site.client(token, NEW).status(), 200);

    let start = |token: &str, flags: &[&str]| {
        Output::from(world.command(&["mcp"]).args(flags).env("WASM_SKILL_MCP_TOKEN", token).output().unwrap())
    };
    start("", &["--listen", "0"]).exits(2).says("at least 16");
    start(TOKEN, &["--listen", &site.address]).exits(125).says("another port");
    start(TOKEN, &["--listen", "0", "--accept-origin", "*"]).exits(2).says("is not an origin");
    start(TOKEN, &["--listen", "0", "--workspace", "absent"]).exits(2).never_shows("listening");
}

#[test]
fn every_request_needs_the_token() {
    let world = World::new();
    let site = Site::start(&world, &[]);
    assert!(!site.said.contains(TOKEN));
    for version in [OLD, NEW] {
        let mut client = site.client(TOKEN, version);
        for wrong in ["", "Bearer", TOKEN, &format!("Basic {TOKEN}"), &format!("Bearer {TOKEN}x")] {
            assert_eq!(client.with("authorization", wrong).status(), 401);
        }
        let mut anonymous = client.clone();
        anonymous.headers.remove("authorization");
        for line in ["POST /mcp", "GET /mcp", "DELETE /mcp"] {
            let reply = anonymous.http(line, "");
            assert_eq!((reply.status, &*reply.headers["www-authenticate"]), (401, "Bearer"));
        }
        assert_eq!(client.with("authorization", &format!("bearer {TOKEN}")).status(), 200);
        assert_eq!(client.http("GET /", "").status, 404);
        assert!((400..500).contains(&client.http("POST /mcp", "{not json").status));
        assert_eq!(client.status(), 200);
    }
}

#[test]
fn hosts_and_origins_must_be_allowed() {
    let world = World::new();
    let site = Site::start(&world, &["--accept-host", "Skills.test", "--accept-origin", "https://app.test/"]);
    let client = site.client(TOKEN, NEW);
    for (name, value, status) in [
        ("host", "localhost:1", 200),
        ("host", "[::1]", 200),
        ("host", "skills.test:443", 200),
        ("host", "other.test", 403),
        ("host", "localhost.other.test", 403),
        ("host", "other.test@localhost", 403),
        ("host", "", 403),
        ("origin", "https://app.test", 200),
        ("origin", "http://app.test", 403),
        ("origin", "https://app.test:8443", 403),
        ("origin", "http://localhost:3000", 403),
        ("origin", "null", 403),
    ] {
        assert_eq!(client.with(name, value).status(), status, "{name}: {value}");
    }
    let preflight = |origin| client.with("authorization", "").with("origin", origin).http("OPTIONS /mcp", "");
    assert_eq!(preflight("https://app.test").headers["access-control-allow-origin"], "https://app.test");
    assert!(preflight("https://other.test").text().contains("--accept-origin"));
    assert_eq!(Site::start(&world, &[]).client(TOKEN, NEW).with("origin", "https://app.test").status(), 403);
}

#[test]
fn a_request_s_size_is_bounded() {
    let world = World::new();
    let site = Site::start(&world, &["--max-request-size", "2KiB"]);
    let mut client = site.client(TOKEN, NEW);
    let reply =
        client.send("tools/call", json!({"name": "write", "arguments": {"path": "a", "content": "x".repeat(2048)}}));
    assert_eq!(reply.status, 413);
    assert!(!world.has("work/a"));
    client.ok("write", json!({"path": "a", "content": "x".repeat(1024)}));
}

#[test]
fn requests_under_way_are_bounded_and_cancelling_one_makes_room() {
    for version in [OLD, NEW] {
        let world = with_tour();
        let site = Site::start(&world, &["--max-requests", "1", "--timeout", "1h"]);
        let mut client = site.client(TOKEN, version);
        let mut call = probe("write started x ; wait-for never");
        call["_meta"]["progressToken"] = 1.into();
        // The greeting gives up its place a moment after its answer has arrived.
        let mut reply = None;
        wait_until(|| reply.insert(client.send("tools/call", call.clone())).status == 200);
        let id = client.last_id;
        wait_until(|| world.has("work/started"));
        assert_eq!(client.status(), 429);

        // Hanging up cancels a request that has no session. In a session it takes a notification.
        drop(reply);
        if version == OLD {
            assert_eq!(client.status(), 429);
            assert_eq!(client.post(&notification("cancelled", json!({"requestId": id}))).status, 202);
        }
        wait_until(|| client.status() == 200);
    }
}
