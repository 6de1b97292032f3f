//! Clients with workspaces of their own.

use serde_json::{Value, json};

use super::web::Site;
use super::{NEW, OLD, Peer, probe, text, wait_until, with_tour};
use crate::support::World;

pub const ONE: &str = "the-first-client-s-token";
pub const TWO: &str = "the-second-client-s-token";

pub fn list(world: &World, clients: &[(&str, &str)]) {
    clients.iter().for_each(|(_, workspace)| _ = world.write(&format!("{workspace}/keep"), ""));
    let clients = clients.iter().map(|(token, workspace)| json!({"token": token, "workspace": workspace}));
    world.write("clients.json", json!({"version": 1, "clients": Value::from_iter(clients)}).to_string());
}

#[test]
fn clients_see_nothing_of_each_other() {
    for version in [OLD, NEW] {
        let world = with_tour();
        list(&world, &[(ONE, "users/one"), (TWO, "users/two")]);
        let site = Site::start(&world, &["--clients", &world.at("clients.json")]);
        let (mut one, mut two) = (site.client(ONE, version), site.client(TWO, version));
        one.ok("activate_skill", json!({"name": "tour"}));
        text(&one.result("tools/call", probe("write note mine ; write /tmp/note mine")), false);
        assert_eq!(world.read("users/one/note"), "mine");

        let note = world.at("users/one/note");
        for path in ["note", "../one/note", "/tmp/note", &note, &world.at("skills/tour/SKILL.md")] {
            one.ok("read", json!({"path": path}));
            two.fails("read", json!({"path": path}));
        }
        assert!(text(&two.result("tools/call", probe(&format!("read {note}"))), true).contains("probe started"));
        let mut cat =
            |name: &str| two.fails("bash", json!({"command": format!("cat ../one/{name}")})).replace(name, "");
        assert_eq!(cat("note"), cat("absent"));
        assert!(!text(&two.result("tools/call", probe("list ..")), false).contains("one"));
        one.result("resources/read", json!({"uri": format!("file://{note}")}));
        assert!(two.request("resources/read", json!({"uri": format!("file://{note}")}))["error"].is_object());
        if version == OLD {
            assert_eq!(two.with("mcp-session-id", &one.headers["mcp-session-id"]).status(), 404);
        }
    }
}

#[test]
fn clients_come_and_go_while_the_server_runs() {
    for version in [OLD, NEW] {
        let world = with_tour();
        list(&world, &[(ONE, "users/one")]);
        let mut command = world.command(&["mcp", "--listen", "0", "--clients", "../clients.json"]);
        let site =
            Site::from(command.args(["--max-requests", "1", "--timeout", "1h"]).env("TMPDIR", world.path("home")));
        let (mut one, mut two) = (site.client(ONE, version), site.client(TWO, NEW));
        assert_eq!(two.status(), 401);
        let mut caller = one.clone();
        one.last_id += 1;
        let call = probe("write /tmp/private x ; write started x ; wait-for never");
        let running = std::thread::spawn(move || caller.send("tools/call", call).text());
        wait_until(|| world.has("users/one/started"));
        let private_folder = world.path("home").read_dir().unwrap().next().unwrap().unwrap().path();

        list(&world, &[(ONE, "users/one"), (TWO, "users/two")]);
        assert_eq!((one.status(), two.status()), (429, 200));
        world.write("clients.json", "{");
        assert_eq!(two.status(), 503);
        list(&world, &[(TWO, "users/two")]);
        assert_eq!((one.status(), two.status()), (401, 200));
        running.join().unwrap();
        // It goes only when the guest has stopped.
        wait_until(|| !private_folder.exists());
    }
}

#[test]
fn a_list_that_would_not_keep_clients_apart_is_refused() {
    let world = World::new();
    let start = || world.run(&["mcp", "--listen", "0", "--clients", "../clients.json"]).exits(2).never_shows(ONE);
    for (clients, message) in [
        (&[(ONE, "a"), (TWO, "a-b"), ("a-third-client-s-token", "a/b")][..], "/a/b; move that out"),
        (&[(ONE, ".")], "clients.json; move that out"),
        (&[(ONE, "a"), (ONE, "b")], "give each its own"),
        (&[("short", "a")], "at least 16"),
    ] {
        list(&world, clients);
        start().says(message);
    }
    for (file, message) in [
        (json!({"version": 2}), "version 1 of the file, not 2"),
        (json!({"version": 1, "clients": [ONE]}), "must have the form"),
        (json!({"version": 1, "clients": [{"token": ONE, "workspace": "absent"}]}), "create it first"),
    ] {
        world.write("clients.json", format!("\u{feff}{file}\r\n"));
        start().says(message);
    }
}

#[test]
fn each_client_has_its_own_data_even_in_one_workspace() {
    let world = with_tour();
    list(&world, &[(ONE, "users/both"), (TWO, "users/both")]);
    let count = json!({"skill": "tour", "command": "echo x >> /skill-data/n; wc -l < /skill-data/n"});
    for round in ["1", "2"] {
        let site = Site::start(&world, &["--clients", &world.at("clients.json")]);
        for token in [ONE, TWO] {
            assert_eq!(site.client(token, OLD).ok("bash", count.clone()).lines().next(), Some(round));
        }
    }
}
