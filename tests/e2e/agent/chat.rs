//! `wasm-skill chat`, with its input piped.

use std::io::Write;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::json;

use super::server::{Response, Server};
use super::turns::Protocol::Chat;
use super::{unconfigured, with_model};
use crate::support::{Output, World};

fn start(mut command: Command, input: &str) -> Child {
    let mut child = command.env_remove("TERM").stdin(Stdio::piped()).spawn().unwrap();
    // It may have refused to start, and then its output says why.
    let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
    child
}

fn finish(child: Child) -> Output {
    child.wait_with_output().unwrap().into()
}

fn chat(world: &World, server: &Server, flags: &[&str], input: &str) -> Output {
    finish(start(with_model(world, server, &[&["chat"], flags].concat()), input))
}

fn wait_for(child: &mut Child, ready: impl Fn() -> bool) {
    while !ready() {
        assert_eq!(child.try_wait().unwrap(), None, "it ended early");
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[test]
fn commands_stay_local_and_requests_share_a_history_until_new() {
    let server =
        Server::play([Chat.say("First."), Response::status(400, "oops"), Chat.say("Third."), Chat.say("Fourth.")]);
    let world = World::new();
    world.skill("notes", &[]);
    let input =
        "/help\n/absent\n\n/notes one\\\nmore\n/skills\ntwo\n/etc/hosts is what?\n/usage\n/new\nfour\n/exit\nfive\n";
    let output = chat(&world, &server, &[], input).ok().says("no command or skill /absent").says("oops");
    for expected in ["/usage", "First.", "/notes (active)  A test.", "Third.", "tokens: ", "Fourth."] {
        assert!(output.stdout.contains(expected), "{output}");
    }
    let first = server.body(0)["messages"][1]["content"].as_str().unwrap().to_owned();
    assert!(first.contains("Run it.") && first.ends_with("one\nmore"));
    let lengths: Vec<_> = server.requests().iter().map(|request| Chat.history(&request.body).len()).collect();
    assert_eq!(lengths, [2, 4, 6, 2]);
}

#[test]
fn a_chat_killed_during_a_call_resumes_without_running_it_again() {
    let write = ("write", json!({"path": "before.txt", "content": "x"}));
    let slow = ("bash", json!({"command": "echo ran >> log.txt; sleep 50"}));
    let (world, server) = (World::new(), Server::play([Chat.call(&[write, slow]), Chat.say("Back.")]));
    chat(&world, &server, &["--continue"], "").exits(127).says("no saved conversation");

    let mut child = start(with_model(&world, &server, &["chat"]), "do the job\n");
    wait_for(&mut child, || world.has("work/log.txt") && !world.read("work/log.txt").is_empty());
    chat(&world, &server, &["--continue"], "").exits(2).says("open elsewhere");
    child.kill().unwrap();
    child.wait().unwrap();

    let listed = finish(start(unconfigured(&world, &["chat", "--list"]), "")).ok().stdout;
    assert!(listed.ends_with("do the job\n"), "{listed}");
    chat(&world, &server, &["--resume", listed.split(' ').next().unwrap()], "go on\n").ok().prints("Back.\n");
    let results = Chat.results(&server.body(1));
    assert!(results[0].contains("before.txt") && results[1].starts_with("Cancelled"), "{results:?}");
    assert_eq!(world.read("work/log.txt"), "ran\n");
}

#[cfg(unix)]
#[test]
fn ctrl_c_ends_a_run_and_only_the_request_of_a_chat() {
    use rustix::process::{Pid, Signal, kill_process};

    let interrupted = |args: &[&str]| {
        let (world, server) = (World::new(), Server::play([Response::silence(), Chat.say("Second.")]));
        let mut child = start(with_model(&world, &server, args), "one\ntwo\n");
        wait_for(&mut child, || !server.requests().is_empty());
        kill_process(Pid::from_child(&child), Signal::INT).unwrap();
        finish(child).says("cancelled")
    };
    interrupted(&["run", "one"]).exits(130).prints("");
    interrupted(&["chat"]).ok().prints("Second.\n");
}

#[test]
fn user_and_model_are_told_when_a_chat_resumes_in_another_workspace() {
    let (world, server) = (World::new(), Server::play([Chat.say("One."), Chat.say("Two.")]));
    let saved = chat(&world, &server, &[], "one\n").ok().stderr;
    let id = saved.trim_end().rsplit(' ').next().unwrap();
    world.write("elsewhere/file", "");
    chat(&world, &server, &["--resume", id, "--workspace", &world.at("elsewhere")], "two\n").ok().says("began in");
    assert!(Chat.history(&server.body(1)).last().unwrap().to_string().contains("elsewhere"));
}

#[test]
fn the_user_sees_each_refusal_whole_even_if_the_call_succeeds() {
    let server = Server::play([Chat.call(&[("bash", json!({"command": "echo >.envrc; true"}))]), Chat.say("Done.")]);
    let world = World::new();
    chat(&world, &server, &[], "go\n").ok().says(&format!("pass --allow-write {}", world.at("work/.envrc")));
}

#[test]
fn undo_takes_back_a_whole_request_and_the_model_is_told() {
    let write = |path| Chat.call(&[("write", json!({"path": path, "content": "new"}))]);
    let server = Server::play([
        write("kept"),
        Chat.say("One."),
        write("old"),
        write("added"),
        Chat.say("Two."),
        Chat.say("Oh."),
    ]);
    let world = World::new();
    world.write("work/old", "old");
    world.skill("notes", &[]).run(&["sh", "notes", "-c", "echo earlier >earlier"]).ok();
    chat(&world, &server, &[], "/undo\none\ntwo\n/undo\nthree\n").ok().says("no request since");
    assert!(world.has("work/earlier"));
    assert_eq!((world.read("work/kept"), world.read("work/old")), ("new".into(), "old".into()));
    assert!(!world.has("work/added"));
    assert!(Chat.history(&server.body(5)).last().unwrap().to_string().contains("undid the latest changes to"));
}

#[test]
fn a_dry_run_is_shown_applied_undone_and_redone() {
    let write = ("write", json!({"path": "note.txt", "content": "drafted\n"}));
    let (world, server) = (World::new(), Server::play([Chat.call(&[write]), Chat.say("Done.")]));
    let output = chat(&world, &server, &["--dry-run"], "write it\n/undo\n/changes\n/apply\n/undo\n/redo\n").ok();
    output.says("no request since").shows("+drafted").shows("created note.txt").shows("removed note.txt");
    assert_eq!(world.read("work/note.txt"), "drafted\n");
}
