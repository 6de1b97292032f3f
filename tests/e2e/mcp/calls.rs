//! Calls on stdio: progress, cancellation, refusals and the end.

use serde_json::json;

use super::pipe::Pipe;
use super::{NEW, OLD, Peer, notification, probe, text, wait_until, with_tour};

#[test]
fn progress_goes_to_the_request_that_made_it() {
    let world = with_tour();
    for version in [OLD, NEW] {
        let mut client = Pipe::open(world.command(&["mcp", "--timeout", "1h"]), version);
        let mut waiting = probe(&format!("wait-for {version}"));
        waiting["_meta"]["progressToken"] = "waiting".into();
        let waiting = client.send("tools/call", waiting);

        let chatter = json!({"skill": "tour", "function": "chatter"});
        client.ok("call", chatter.clone());
        client.result("tools/call", json!({"name": "call", "arguments": chatter, "_meta": {"progressToken": 7}}));
        let steps = client.heard.iter().map(|message| &message["params"]);
        let steps: Vec<_> = steps.filter(|step| step["message"].is_string()).collect();
        assert!(steps.iter().all(|step| step["progressToken"] == 7), "{steps:?}");
        assert!(steps.is_sorted_by(|a, b| a["progress"].as_f64() < b["progress"].as_f64()));
        assert_eq!(steps[0]["message"], "ink is low");
        let counted = steps.iter().find(|step| step["message"] == "first page").unwrap();
        assert_eq!((counted["progress"].as_f64(), counted["total"].as_f64()), (Some(1.0), Some(2.0)));

        // A silent guest still shows signs of life.
        client.wait_for(|message| message["params"]["progressToken"] == "waiting");
        world.write(&format!("work/{version}"), "");
        text(&client.response(waiting)["result"], false);
    }
}

#[test]
fn a_cancelled_call_stops_and_its_neighbour_does_not() {
    for version in [OLD, NEW] {
        let world = with_tour();
        let mut client = Pipe::open(world.command(&["mcp", "--timeout", "1h"]), version);
        let [cancelled, kept] = ["cancelled", "kept"]
            .map(|name| client.send("tools/call", probe(&format!("mkdir {name} ; wait-for go ; write {name}/late x"))));
        wait_until(|| world.has("work/cancelled") && world.has("work/kept"));
        client.write(notification("cancelled", json!({"requestId": cancelled})));
        client.catalog();

        world.write("work/go", "");
        text(&client.response(kept)["result"], false);
        assert_eq!(client.leave(), Some(0));
        assert!(world.has("work/kept/late") && !world.has("work/cancelled/late"));
    }
}

#[test]
fn leaving_or_a_signal_stops_calls_and_removes_the_private_folders() {
    for signal in [false, true] {
        let world = with_tour();
        let mut command = world.command(&["mcp", "--timeout", "1h"]);
        command.env("TMPDIR", world.path("home"));
        let mut client = Pipe::open(command, OLD);
        client.send("tools/call", probe("write /tmp/private x ; write started x ; wait-for never"));
        wait_until(|| world.has("work/started"));
        assert_eq!(world.path("home").read_dir().unwrap().count(), 1);
        if signal {
            client.process.terminate();
        }
        assert_eq!(if signal { client.process.exit_code() } else { client.leave() }, Some(0));
        assert_eq!(world.path("home").read_dir().unwrap().count(), 0);
    }
}

#[test]
fn a_refusal_names_the_command_that_allows_it() {
    let world = with_tour();
    world.write("data/it's.txt", "granted");
    let path = world.at("data/it's.txt");
    let read = json!({"skill": "tour", "function": "read", "arguments": {"path": path}});
    let mut client = Pipe::open(world.command(&["mcp"]), OLD);
    let refusal = client.fails("call", read.clone());
    let command = shlex::split(refusal.lines().last().unwrap()).unwrap();
    assert_eq!(command, ["wasm-skill", "grant", &world.at("skills/tour"), "--allow-read", &path]);

    // The file tools have no skill's grants.
    let refusal = client.fails("read", json!({"path": path}));
    let flags = shlex::split(refusal.lines().last().unwrap()).unwrap();
    assert!(refusal.contains("after `wasm-skill mcp`"), "{refusal}");
    let mut command = world.command(&["mcp"]);
    command.args(flags);
    assert!(Pipe::open(command, OLD).ok("read", json!({"path": path})).contains("granted"));
}
