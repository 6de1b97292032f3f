//! The model's `fetch` tool.

use serde_json::json;
use wasm_skill::{Grants, ToolOutput, Tools};

use super::secrets::{IN_QUERY, PLACEHOLDER, VALUE};
use super::{Server, allow};
use crate::support::World;

fn tools(world: &World, server: &Server) -> Tools {
    let host = server.address.to_string();
    let grants = Grants::new().allow_net(&host).unwrap().secret_value("KEY", &host, VALUE).unwrap();
    Tools::new(world.host().session(world.policy().grant(grants)).build().unwrap())
}

async fn fetch(tools: &Tools, url: String) -> ToolOutput {
    tools.call("fetch", json!({"url": url})).await
}

#[tokio::test]
async fn it_follows_the_rules_for_guests() {
    let (world, server, other) = (World::new(), Server::start(), Server::start());
    let tools = tools(&world, &server);
    for url in [other.url("/hello"), server.url(&format!("/redirect/302?{}", other.url("/hello")))] {
        let output = fetch(&tools, url).await;
        assert!(output.is_error && output.text.contains(&allow(&other)), "{output:?}");
    }
    assert!(other.take().is_empty());
    server.got(&["/redirect"]);
    assert_eq!(fetch(&tools, server.url("/hello")).await, ToolOutput::ok("Hello\n"));
    server.got(&["/hello"]);

    let echo = fetch(&tools, server.url(&format!("/echo?key={PLACEHOLDER}"))).await.text;
    server.got(&[IN_QUERY]);
    assert!(echo.contains(PLACEHOLDER) && !echo.contains("hunter2"), "{echo}");
}

#[tokio::test]
async fn it_gives_text_or_says_why_not() {
    let (world, server) = (World::new(), Server::start());
    let tools = tools(&world, &server);
    let page = fetch(&tools, server.url("/redirect/301?/page")).await.text;
    assert_eq!(page, format!("[from {}]\n# Café\nSee more </more>", server.url("/page")));
    let raw = tools.call("fetch", json!({"url": server.url("/page"), "raw": true})).await.text;
    assert!(raw.starts_with("<script>hidden()</script><h1>Café"), "{raw}");
    for (path, reason) in [
        ("/nothing", "[status 404 Not Found]\nNo such page"),
        ("/zeros/1", "binary file"),
        ("/zeros/9", "larger than 8"),
    ] {
        let output = fetch(&tools, server.url(path)).await;
        assert!(output.is_error && output.text.contains(reason), "{output:?}");
    }
}
