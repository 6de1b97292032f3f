//! `wasm-skill run`.

use std::process::Command;

use serde_json::{Value, json};

use super::server::{Response, Server};
use super::turns::Protocol::{Anthropic, Chat};
use super::turns::{PROTOCOLS, delta};
use super::{unconfigured, with_model};
use crate::support::{Output, World, repository};

fn output(command: &mut Command) -> Output {
    command.output().unwrap().into()
}

fn events(output: &Output) -> Vec<Value> {
    output.stdout.lines().map(|line| line.parse().unwrap()).collect()
}

#[test]
fn hello_world_becomes_a_pdf_in_every_protocol() {
    let skill = repository().join("skills/convert-to-pdf");
    let text = std::fs::read_to_string(skill.join("SKILL.md")).unwrap();
    let body = text.splitn(3, "---\n").last().unwrap();
    let sentence = body.lines().filter(|line| !line.contains(['"', '\\', '{'])).max_by_key(|line| line.len()).unwrap();
    for protocol in PROTOCOLS {
        let arguments = json!({"content": "Hello World", "filename": "hello.pdf"});
        let server = Server::play([
            protocol.call(&[("activate_skill", json!({"name": "convert-to-pdf"}))]),
            protocol
                .call(&[("call", json!({"skill": "convert-to-pdf", "function": "convert", "arguments": arguments}))]),
            protocol.say("I wrote hello.pdf."),
        ]);
        let world = World::new();
        let args = ["--skills", skill.parent().unwrap().to_str().unwrap(), "run", "turn Hello World into a PDF"];
        output(with_model(&world, &server, &args).args(["--provider", protocol.provider()]))
            .ok()
            .prints("I wrote hello.pdf.\n")
            .says("> call convert-to-pdf convert (")
            .says("ms) changed hello.pdf");
        let extracted = output(Command::new("pdftotext").arg(world.path("work/hello.pdf")).arg("-")).ok();
        assert_eq!(extracted.stdout.trim(), "Hello World");
        let [first, second] = [0, 1].map(|number| server.body(number).to_string());
        assert!(first.contains("convert-to-pdf") && !first.contains(sentence) && second.contains(sentence));
    }
}

#[test]
fn with_no_model_it_says_how_to_set_one() {
    let world = World::new();
    for args in [&["run", "hi"][..], &["run", "--model", "m", "hi"], &["chat"]] {
        output(&mut unconfigured(&world, args)).exits(2).says("no model").says("--base-url").says("settings.toml");
    }
}

#[test]
fn a_flag_beats_the_environment_which_beats_the_file() {
    let (world, server) = (World::new(), Server::play(vec![Chat.say("ok"); 3]));
    let settings = "model = 'file'\nrequest-path = 'custom?v=1'\nsystem-prompt = 'Be terse.'\nextra-body.top_k = 20";
    world.write("state/settings.toml", format!("version = 1\n[agent]\nbase-url = '{}'\n{settings}", server.url));
    let mut command = unconfigured(&world, &["run", "hi"]);
    output(&mut command).ok();
    output(command.env("WASM_SKILL_MODEL", "environment")).ok();
    output(command.args(["--model", "flag", "--thinking", "off"])).ok();
    assert_eq!([0, 1, 2].map(|number| server.body(number)["model"].clone()), ["file", "environment", "flag"]);
    let last = server.requests().remove(2);
    assert_eq!((&*last.path, &last.body["top_k"]), ("/v1/custom?v=1", &json!(20)));
    assert_eq!(last.body["chat_template_kwargs"]["enable_thinking"], false);
    assert!(last.body["messages"][0]["content"].as_str().unwrap().starts_with("Be terse."));

    world.write("state/settings.toml", "[agent]\nmodle = 'x'");
    output(&mut command).exits(2).says("settings.toml").says("unknown field `modle`");
}

#[test]
fn a_key_goes_only_where_it_was_meant_to_and_is_never_shown() {
    let quoting = Response::status(401, json!({"error": {"message": "wrong key: my-own-secret-key"}}));
    let (world, server) = (World::new(), Server::play([Chat.say("ok"), Chat.say("ok"), Anthropic.say("ok"), quoting]));
    let run = |flags: &[&str]| {
        let keys = [("OPENAI_API_KEY", "o"), ("ANTHROPIC_API_KEY", "a\n"), ("MINE", "my-own-secret-key")];
        output(with_model(&world, &server, &["run", "hi"]).args(flags).envs(keys))
    };
    run(&[]).ok();
    run(&["--provider", "openai"]).ok();
    run(&["--provider", "anthropic"]).ok();
    run(&["--api-key-env", "MINE"]).exits(125).says("wrong key").never_shows("my-own-secret-key");
    run(&["--api-key-env", "pasted-key"]).exits(2).says("is not set").never_shows("pasted-key");
    let requests = server.requests();
    let header = |name: &str| json!(requests.iter().map(|request| request.headers.get(name)).collect::<Vec<_>>());
    assert_eq!(header("authorization"), json!([null, "Bearer o", null, "Bearer my-own-secret-key"]));
    assert_eq!(header("x-api-key"), json!([null, null, "a", null]));
}

#[test]
fn only_the_answer_reaches_a_pipe_and_no_control_character_gets_out() {
    let escape = "\u{1b}]0;title\u{7}\u{9b}2J";
    let working = Response::events([delta(json!({"reasoning": escape}))])
        .then(Chat.content(&format!("Let me look.{escape}"), &[("read", json!({"path": escape}))]))
        .then(Chat.finish(false));
    let dropped = Response::events(Chat.content("half an ans", &[])).then([json!({"error": escape})]);
    let (world, server) = (World::new(), Server::play([working, dropped, Chat.say("Done.\u{1b}[2J")]));
    let shown = output(&mut with_model(&world, &server, &["run", "hi"])).ok().prints("Done.\\u{1b}[2J\n");
    let shown = shown.says("Let me look.").says("failed: ").says("retry 1");
    assert!(shown.stderr.chars().all(|c| c == '\n' || !c.is_control()), "{:?}", shown.stderr);
}

#[test]
fn json_lines_tell_the_whole_run() {
    let server = Server::play([Chat.call(&[("write", json!({"path": "a.txt", "content": "x"}))]), Chat.say("Done.")]);
    let world = World::new();
    let events = events(&output(&mut with_model(&world, &server, &["run", "--json", "write", "it"])).ok());
    let kinds: Vec<_> = events.iter().map(|event| &event["type"]).collect();
    assert_eq!(kinds, ["start", "turn", "tool_call", "finished", "tool_result", "text", "turn", "done"]);
    assert_eq!((&events[4]["changed"], &events[7]["answer"]), (&json!([world.at("work/a.txt")]), &json!("Done.")));
    assert_eq!(server.body(0)["messages"][1]["content"], "write it");
}

#[test]
fn the_exit_status_and_the_last_line_tell_failures_apart() {
    let world = World::new();
    for (response, request, code, message) in [
        (Chat.call(&[("glob", json!({"pattern": "*"}))]), "hi", 1, "--max-turns"),
        (Response::events(Chat.content("half", &[])).then(Chat.finish(true)), "hi", 1, "--max-tokens"),
        (Response::status(403, "not for you"), "hi", 125, "not for you"),
        (Chat.say("never asked"), " ", 2, "empty"),
    ] {
        let server = Server::play([response]);
        let mut command = with_model(&world, &server, &["run", "--json", "--max-turns", "1", request]);
        let last = events(&output(&mut command).exits(code).says(message)).pop().unwrap();
        assert_eq!((&last["type"], &last["exit_code"]), (&json!("error"), &json!(code)));
    }
}

#[test]
fn the_request_can_come_from_stdin() {
    let (world, server) = (World::new(), Server::play([Chat.say("ok")]));
    world.write("request.txt", "\u{feff}第一行\nsecond");
    let file = std::fs::File::open(world.path("request.txt")).unwrap();
    output(with_model(&world, &server, &["run", "-"]).stdin(file)).ok();
    assert_eq!(server.body(0)["messages"][1]["content"], "第一行\nsecond");
}

#[test]
fn half_an_answer_stays_out_of_a_pipe() {
    let server = Server::play([Response::events(Chat.content("half an ans", &[])).then(Chat.finish(true))]);
    let world = World::new();
    output(&mut with_model(&world, &server, &["run", "hi"])).exits(1).prints("").says("half an ans");
}
