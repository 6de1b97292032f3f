//! The record of each call.

use std::sync::{Arc, Mutex};

use serde_json::json;
use wasm_skill::{Event, Tools, Verdict};

use crate::support::{Output, World};

#[test]
fn a_call_is_on_record_with_what_it_did() {
    let world = World::with_probe();
    world.write("work/in", "x").write("work/.env", "x");
    world.probe("", "read in ; write out y ; read .env").exits(1);
    world.probe("", "trap").exits(134);
    let log = world.run(&["log", "--json"]).ok().json();
    let record = &log[0];
    assert_eq!((&record["skill"], &record["target"]), (&json!("probe"), &json!("sdk.wasm")));
    assert_eq!(record["digest"].as_str().unwrap().len(), 64);
    assert_eq!(record["arguments"][1], "in");
    assert!(record["read"].as_array().unwrap().contains(&json!(world.at("work/in"))));
    assert_eq!(record["changes"], json!([{ "path": world.at("work/out"), "kind": "created" }]));
    assert_eq!(record["refusals"][0]["action"], format!("read {}", world.at("work/.env")));
    assert!(record["duration_us"].as_u64().unwrap() > 0 && record["memory"].as_u64().unwrap() > 0);
    assert_eq!(
        (&record["outcome"], &log[1]["outcome"], &log[1]["exit_code"]),
        (&json!("failed"), &json!("trapped"), &json!(134))
    );

    let shown = world.run(&["log", record["id"].as_str().unwrap()]).ok().never_shows("trapped").stdout;
    assert!(shown.contains("read in") && shown.contains("created out") && shown.contains("digest"), "{shown}");
    world.run(&["log", "--json", "--workspace", &world.at("home")]).ok().prints("[]\n");
}

#[test]
fn the_log_holds_no_secret_no_escape_sequence_and_no_endless_argument() {
    let world = World::with_probe();
    let mut command = world.command(&["exec", "--secret", "KEY@example.com", "probe", "sdk.wasm"]);
    command.args(["write", "\u{1b}[2J", "hunter2", ";", "echo", &"x".repeat(100_000)]);
    Output::from(command.env("KEY", "hunter2").output().unwrap()).ok();
    assert!(world.read("state/log/calls.jsonl").len() < 10_000);
    for arguments in [&["log"][..], &["log", "--json"], &["changes", "--list"]] {
        assert!(world.run(arguments).ok().never_shows("hunter2").never_shows("\u{1b}").stdout.contains("<secret>"));
    }
}

#[test]
fn version_1_is_read_past_a_torn_line_and_a_newer_one_is_refused() {
    let world = World::with_probe();
    let line = |version: u32| {
        json!({
            "version": version, "id": "0123456789ab", "run": null, "time": "2026-01-01T00:00:00.000Z",
            "workspace": world.at("work"), "skill": null, "folder": null, "digest": null, "target": "bash",
            "arguments": ["-c", "git status"], "read": [], "changes": [], "rolled_back": [], "conflicts": [],
            "paths_left_out": 0, "hosts": ["example.com:443"], "programs": [["/usr/bin/git", "status"]], "refusals": [],
            "duration_us": 5, "memory": 6, "outcome": "succeeded", "exit_code": 0, "message": null,
        })
    };
    world.write("state/log/calls.jsonl", format!("{}\n{{\"version\":1,\"id", line(1))).probe("", "echo").ok();
    let log = world.run(&["log", "--json"]).ok().json();
    assert_eq!((&log[0], &log[1]["skill"]), (&line(1), &json!("probe")));
    assert!(world.run(&["log"]).stdout.contains("outside the sandbox, not covered by undo: /usr/bin/git status"));
    world.write("state/log/calls.jsonl", format!("{}\n", line(2))).run(&["log"]).exits(125).says("upgrade wasm-skill");
}

#[tokio::test]
async fn an_embedder_gets_each_record_as_an_event_also_of_file_tools() {
    let (world, records) = (World::new(), Arc::new(Mutex::new(Vec::new())));
    let heard = records.clone();
    let listener = move |event: &Event| {
        if let Event::Finished { record, .. } = event {
            heard.lock().unwrap().push(record.clone());
        }
    };
    let tools = Tools::new(world.host().session(world.policy()).on_event(listener).build().unwrap());
    for path in ["note", ".git/config"] {
        tools.call("write", json!({ "path": path, "content": "x" })).await;
    }
    let records = records.lock().unwrap();
    assert_eq!((records[0].target.as_str(), &records[0].arguments["path"]), ("write", &json!("note")));
    assert_eq!((records[0].outcome, &records[0].changes[0].path), (Verdict::Succeeded, &world.path("work/note")));
    assert_eq!((records[1].outcome, records[1].refusals.len()), (Verdict::Error, 1));
}
