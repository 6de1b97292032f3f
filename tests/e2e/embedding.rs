//! The Rust examples, run as they are but for their `main`.

#[expect(dead_code)]
#[path = "../../host/examples/call_skill.rs"]
mod call_skill;
#[expect(dead_code)]
#[path = "../../host/examples/install_skill.rs"]
mod install_skill;
#[expect(dead_code)]
#[path = "../../host/examples/own_loop.rs"]
mod own_loop;
#[expect(dead_code)]
#[path = "../../host/examples/web_service.rs"]
mod web_service;

use serde_json::{Value, json};
use wasm_skill::{Host, Tools};

use crate::agent::server::{Response, Server};
use crate::mcp::pdf_text;
use crate::mcp::web::exchange;
use crate::support::{World, repository};

fn host(world: &World) -> Host {
    world.host_builder().skill_root(repository().join("skills")).concurrent_calls(2).build().unwrap()
}

fn convert(content: &str) -> Value {
    json!({"skill": "convert-to-pdf", "function": "convert", "arguments": {"content": content, "filename": "a.pdf"}})
}

#[tokio::test]
async fn one_skill_is_called() {
    let world = World::new();
    let result = call_skill::convert(&host(&world), &world.path("work"), "One call").await.unwrap();
    assert_eq!(result["path"], world.at("work/hello.pdf"));
    assert_eq!(pdf_text(&world, "work/hello.pdf"), "One call");
}

#[tokio::test]
async fn a_skill_is_installed_verified_and_called() {
    let (world, source) = (World::new(), repository().join("skills/convert-to-pdf"));
    let host = world.host_builder().concurrent_calls(1);
    install_skill::install_and_call(host, source.to_str().unwrap(), &world.path("work")).await.unwrap();
    assert_eq!(pdf_text(&world, "work/hello.pdf"), "Hello world");
    assert!(world.read("work/wasm-skill.lock").contains("[skills.convert-to-pdf]"));
}

#[tokio::test]
async fn the_tools_work_in_another_loop() {
    let say = |message: Value| Response::status(200, json!({"choices": [{"message": message}]}));
    let call = |name: &str, arguments: Value| {
        say(json!({"tool_calls": [{"id": name, "function": {"name": name, "arguments": arguments.to_string()}}]}))
    };
    let model = Server::play([
        call("activate_skill", json!({"name": "convert-to-pdf"})),
        call("call", convert("Own loop")),
        say(json!({"content": "Done."})),
    ]);
    let world = World::new();
    let tools = Tools::new(host(&world).session(world.policy()).build().unwrap());
    assert_eq!(own_loop::converse(&tools, &model.url, "scripted", "key", "Make a PDF").await.unwrap(), "Done.");
    assert!(model.body(1)["messages"][3]["content"].as_str().unwrap().contains("<skill_functions>"));
    assert_eq!(pdf_text(&world, "work/a.pdf"), "Own loop");
}

#[test]
fn each_user_of_the_service_has_a_workspace_and_the_custom_tool() {
    let world = World::new();
    let (host, mut users) = (host(&world), web_service::Users::default());
    let [one, two] = ["one", "two"].map(|name| users.add(&host, &world.path("users"), name).unwrap());
    assert!(users.add(&host, &world.path("users"), "..").is_err());
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let address = listener.local_addr().unwrap().to_string();
    runtime.spawn(axum::serve(listener, users.router()).into_future());

    let post = |token: &str, tool: &str, arguments: Value| {
        let headers = [("authorization", format!("Bearer {token}")), ("content-type", "application/json".into())];
        exchange(&address, &format!("POST /tools/{tool}"), &headers, &arguments.to_string())
    };
    let call =
        |token: &str, tool: &str, arguments: Value| post(token, tool, arguments).text().parse::<Value>().unwrap();
    assert_eq!(post("unknown", "account", json!({})).status, 401);
    assert_eq!(call(&two, "account", json!({"user": "one"}))["text"], r#"{"user":"two"}"#);

    assert!(call(&one, "call", convert("Mine"))["text"].as_str().unwrap().contains("/workspace/a.pdf"));
    assert_eq!(pdf_text(&world, "users/one/a.pdf"), "Mine");
    call(&one, "write", json!({"path": "note", "content": "private"}));
    assert_eq!(call(&one, "read", json!({"path": "/workspace/note"}))["is_error"], false);
    for path in ["/workspace/note", "../one/note", &world.at("users/one/note")] {
        assert_eq!(call(&two, "read", json!({"path": path}))["is_error"], true);
    }
}
