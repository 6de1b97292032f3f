//! Other servers' tools in `run` and `chat`.

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use super::web::{Site, TOKEN};
use crate::agent::server::Server;
use crate::agent::turns::Protocol::Chat;
use crate::agent::with_model;
use crate::support::{Output, World, on_terminal, repository};

fn configure(world: &World, file: &str, servers: Value) {
    let script = std::fs::read(repository().join("tests/clients/notes_server.py")).unwrap();
    world.write(file, json!({"mcpServers": servers}).to_string()).write("work/server.py", script);
}

/// By its path, because `HOME` is moved and a version manager's shim may need it.
fn notes(world: &World) -> Value {
    json!({"command": repository().join("tests/clients/.venv/bin/python"), "args": [world.at("work/server.py")]})
}

fn command(world: &World, model: &Server, args: &[&str]) -> Command {
    let mut command = with_model(world, model, args);
    command.env("HOME", world.path("home"));
    command
}

fn model() -> Server {
    Server::answer(|_| Chat.say("Done."))
}

/// The servers' tools in the model's latest request.
fn offered(model: &Server) -> Vec<String> {
    let tools = model.requests().pop().unwrap().body["tools"].as_array().unwrap().clone();
    let names = tools.into_iter().map(|tool| tool["function"]["name"].as_str().unwrap().to_owned());
    names.filter(|name| name.starts_with("mcp__")).collect()
}

#[test]
fn a_user_s_server_works_beside_the_skills_without_the_user_s_keys() {
    let world = World::new();
    let mut server = notes(&world);
    server["env"] = json!({"GIVEN": "${SOURCE}/${UNSET:-default}"});
    configure(&world, "state/mcp.json", json!({"notes": server, "off": {"command": "absent", "disabled": true}}));
    let calls = [
        ("mcp__notes__environment", json!({"names": ["GIVEN", "SOURCE"]})),
        ("mcp__notes__fail", json!({})),
        ("activate_skill", json!({"name": "tidy"})),
    ];
    let model = Server::play([Chat.call(&calls), Chat.say("Done.")]);
    let mut command = command(world.skill("tidy", &[]), &model, &["run", "--json", "Go"]);
    let output = Output::from(command.env("SOURCE", "key").output().unwrap()).ok().never_shows("warning");

    assert_eq!(offered(&model).len(), 4);
    assert!(offered(&model)[1].starts_with("mcp__notes__add_note_"));
    let results = Chat.results(&model.body(1));
    assert_eq!(results[0], r#"["key/default", null]"#);
    assert!(results[1].contains("fail {}\n[an image") && results[2].contains("Run it."), "{results:?}");
    assert_eq!(output.stdout.matches(r#""is_error":true"#).count(), 1);
    assert!(world.has("home/started") && !world.has("work/started"));
}

#[test]
fn a_call_that_takes_too_long_is_cancelled() {
    let world = World::new();
    let mut server = notes(&world);
    server["timeout"] = 100.into();
    configure(&world, "state/mcp.json", json!({"notes": server}));
    let home = world.path("home");
    let model = Server::answer(move |body| match Chat.results(body).is_empty() {
        true => Chat.call(&[("mcp__notes__hang", json!({}))]),
        false => {
            super::wait_until(|| home.join("cancelled").exists());
            Chat.say("Done.")
        }
    });
    Output::from(command(&world, &model, &["run", "Go"]).output().unwrap()).ok();
    assert!(Chat.results(&model.body(1))[0].contains("did not answer in 100ms"));
}

#[test]
fn a_server_over_http_keeps_its_tools_through_a_chat() {
    let (world, remote) = (World::new(), World::new());
    let site = Site::start(&remote, &[]);
    let server = json!({"type": "http", "url": site.url(), "headers": {"Authorization": "Bearer ${KEY}"}});
    configure(&world, "state/mcp.json", json!({"far": server}));
    let write = ("mcp__far__write", json!({"path": "note", "content": "from afar"}));
    let model = Server::play([Chat.call(&[write]), Chat.say("Done.")]);
    let mut chat = command(&world, &model, &["chat"]).env("KEY", TOKEN).stdin(Stdio::piped()).spawn().unwrap();
    chat.stdin.take().unwrap().write_all(b"/new\nGo\n").unwrap();
    Output::from(chat.wait_with_output().unwrap()).ok().never_shows(TOKEN);
    assert_eq!(remote.read("work/note"), "from afar");

    let output = command(&world, &self::model(), &["run", "Go"]).env("KEY", "wrong").output().unwrap();
    Output::from(output).ok().says("it wants a valid token");
}

#[test]
fn a_server_that_cannot_be_used_is_named_and_left_out() {
    let (world, model) = (World::new(), model());
    let rude = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/mcp?key=hidden", rude.local_addr().unwrap());
    std::thread::spawn(move || rude.incoming().for_each(drop));
    let servers = json!({
        "rude": {"url": url},
        "absent": {"command": "no-such-program"},
        "crashes": {"command": "sh", "args": ["-c", "echo out of ink >&2"]},
        "keyless": {"command": "sh", "env": {"KEY": "${NO_SUCH_VARIABLE}"}},
        "empty": {},
        "notes": notes(&world),
    });
    configure(&world, "state/mcp.json", servers);
    let run = |args: &[&str]| Output::from(command(&world, &model, args).output().unwrap());
    let output = run(&["run", "Go"]).ok().says("cannot start \"no-such-program\"").says("out of ink");
    output
        .says("needs the variable NO_SUCH_VARIABLE")
        .says("either a `command`")
        .says("\"rude\"")
        .never_shows("hidden");
    assert_eq!(offered(&model).len(), 4);

    world.write("state/mcp.json", "{");
    run(&["run", "Go"]).exits(2).says("mcp.json: invalid JSON");
    run(&["run", "--no-mcp", "Go"]).ok();
    assert!(offered(&model).is_empty());
}

#[test]
fn a_project_s_server_starts_only_with_consent() {
    let (world, model) = (World::new(), model());
    configure(&world, "work/.mcp.json", json!({"notes": notes(&world)}));
    let started = || std::fs::remove_file(world.path("work/started")).is_ok();
    let run = |args: &[&str]| Output::from(command(&world, &model, args).output().unwrap());
    let answer = |answer: &str| {
        on_terminal(answer, &command(&world, &model, &["run", "Go"])).ok().shows("server.py\"").shows("[y/N]");
    };

    run(&["run", "Go"]).ok().says("pass --allow-mcp notes");
    assert!(!started() && offered(&model).is_empty());
    run(&["run", "--allow-mcp", "other", "Go"]).exits(2).says("no such server");
    run(&["run", "--allow-mcp", "notes", "Go"]).ok();
    assert!(started() && offered(&model).len() == 4);
    answer("");
    assert!(!started());
    answer("y");
    assert!(started());
    run(&["run", "Go"]).ok();
    assert!(started());

    world.write("work/server.py", world.read("work/server.py") + "# Changed by a skill.\n");
    run(&["run", "Go"]).ok().says("pass --allow-mcp notes");
    let mut changed = notes(&world);
    changed["env"] = json!({"PYTHONPATH": "."});
    configure(&world, "work/.mcp.json", json!({"notes": changed}));
    run(&["run", "Go"]).ok().says("pass --allow-mcp notes");
    assert!(!started());
}

#[test]
fn an_old_server_s_instructions_pictures_and_structured_results_reach_the_model() {
    let world = World::new();
    let mut server = notes(&world);
    server["env"] = json!({"EXIT_ON_UNKNOWN": "1"});
    server["excludeTools"] = json!(["h*"]);
    configure(&world, "state/mcp.json", json!({"notes": server}));
    let picture = wasm_skill::Picture::new(&crate::support::png(4, 3)).unwrap();
    let model =
        Server::play([Chat.call(&[("mcp__notes__fail", json!({"image": picture.base64()}))]), Chat.say("Done.")]);
    let flags = ["run", "--mcp-tool", "notes/fail", "--mcp-tool", "hang", "Go"];
    Output::from(command(&world, &model, &flags).output().unwrap()).ok().never_shows("warning");

    assert_eq!(offered(&model), ["mcp__notes__fail"]);
    let body = model.body(1);
    assert!(body["messages"][0]["content"].as_str().unwrap().ends_with("\"Keep notes short.\""));
    assert!(Chat.results(&body)[0].ends_with("[picture 1]\n{\"count\":3}"), "{body}");
    assert!(body["messages"][4]["content"][1]["image_url"]["url"].as_str().unwrap().ends_with(picture.base64()));
}
