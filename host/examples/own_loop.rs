//! Puts the tool set into an agent loop of your own, here for any Chat Completions server.
//!
//! `cargo run --example own_loop -- http://localhost:11434/v1 MODEL "Turn Hello world into a PDF"`, with the key in
//! `MODEL_API_KEY` if the server wants one.

use std::error::Error;

use serde_json::{Value, json};
use wasm_skill::{Host, Policy, ToolDefinition, Tools};

const MAX_TURNS: usize = 20;

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let [_, base_url, model, request] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: own_loop BASE_URL MODEL REQUEST".into());
    };
    let host = Host::builder().default_skill_roots(".").build()?;
    let tools = Tools::new(host.session(Policy::implied(".")?).build()?);
    let key = std::env::var("MODEL_API_KEY").unwrap_or_default();
    // A model's answer can hold control characters, which must not reach the terminal.
    let answer = converse(&tools, base_url, model, &key, request).await?;
    println!("{}", answer.replace(|c: char| c.is_control() && c != '\n', " "));
    Ok(())
}

/// Lets the model use the tools until it has an answer.
pub async fn converse(
    tools: &Tools,
    url: &str,
    model: &str,
    key: &str,
    request: &str,
) -> Result<String, Box<dyn Error>> {
    #[expect(deprecated, reason = "it is the provider that wasm-skill builds; your client may bring its own")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let client = reqwest::Client::new();
    let offered: Vec<_> = tools.definitions().into_iter().map(function).collect();
    let mut messages =
        vec![json!({"role": "system", "content": tools.instructions()}), json!({"role": "user", "content": request})];

    for _ in 0..MAX_TURNS {
        let body = json!({"model": model, "messages": messages, "tools": offered});
        let response = client.post(format!("{url}/chat/completions")).bearer_auth(key).json(&body).send().await?;
        let reply = response.error_for_status()?.json::<Value>().await?["choices"][0]["message"].clone();
        let Some(calls) = reply["tool_calls"].as_array().filter(|calls| !calls.is_empty()) else {
            return Ok(reply["content"].as_str().ok_or("the model gave no answer")?.into());
        };
        messages.push(reply.clone());
        for call in calls {
            // The built-in tools take their arguments as an object or as JSON text. A failure is an output too.
            let name = call["function"]["name"].as_str().unwrap_or_default();
            let output = tools.call(name, call["function"]["arguments"].clone()).await;
            messages.push(json!({"role": "tool", "tool_call_id": call["id"], "content": output.text}));
        }
    }
    Err(format!("there is no answer after {MAX_TURNS} turns").into())
}

fn function(tool: ToolDefinition) -> Value {
    json!({
        "type": "function",
        "function": {"name": tool.name, "description": tool.description, "parameters": tool.input_schema},
    })
}
