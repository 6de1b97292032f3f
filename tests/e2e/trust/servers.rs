//! Finding MCP servers.

use serde_json::{Value, json};

use super::{install, plant, telltale, with_path};
use crate::agent::server::Server;
use crate::agent::turns::Protocol::Chat;
use crate::agent::with_model;
use crate::support::{Output, World, on_terminal};

fn configure(world: &World, file: &str, server: Value) {
    world.write(file, json!({"mcpServers": {"notes": server}}).to_string());
}

fn run(world: &World, first: &str, flags: &[&str]) -> Output {
    let model = Server::answer(|_| Chat.say("Done."));
    with_path(world, first, with_model(world, &model, &[&["run"], flags, &["Go"]].concat())).ok()
}

#[test]
fn a_user_s_server_is_never_a_guest_s_file() {
    let world = World::new();
    let (planted, script) = (plant(&world, "server"), plant(&world, "server.sh"));
    let servers = [
        json!({"command": "server"}),
        json!({"command": planted}),
        json!({"command": "sh", "args": [script]}),
        json!({"command": "sh", "args": ["bin/server"], "cwd": world.at("earlier")}),
    ];
    for server in &servers {
        configure(&world, "state/mcp.json", server.clone());
        run(&world, "earlier/bin", &[]).says("wasm-skill forget");
        assert!(!world.has("ran"), "{server}");
    }
    world.run(&["forget", "../earlier"]).ok();
    for server in servers {
        configure(&world, "state/mcp.json", server);
        run(&world, "earlier/bin", &[]);
        std::fs::remove_file(world.path("ran")).unwrap();
    }
}

#[test]
fn a_project_s_server_lies_in_the_workspace_only_by_an_approved_path() {
    let world = World::new();
    install(&world, "work/bin/server", &telltale(&world));
    configure(&world, "work/.mcp.json", json!({"command": "server", "env": {"PATH": world.at("work/bin")}}));
    run(&world, "work/bin", &["--allow-mcp", "notes"]).says("install it elsewhere");

    configure(&world, "work/.mcp.json", json!({"command": "bin/server"}));
    world.run(&["sh", "-c", ": > anything"]).ok();
    run(&world, "home", &["--allow-mcp", "notes"]).says("where a script has written");
    assert!(!world.has("ran"));

    let model = Server::answer(|_| Chat.say("Done."));
    on_terminal("y", &with_model(&world, &model, &["run", "Go"])).ok();
    assert!(world.has("ran"));
}
