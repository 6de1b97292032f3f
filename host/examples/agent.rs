//! Runs one request through the agent, with the skills in `./skills` and a tool of this program's own.
//!
//!     cargo run --example agent -- http://localhost:8080/v1 MODEL "turn Hello World into a PDF"

use std::error::Error;
use std::time::SystemTime;

use serde_json::{Value, json};
use wasm_skill::agent::{Agent, AgentEvent, Settings};
use wasm_skill::{Host, Policy};
use wasm_skill::{Tool, ToolDefinition, ToolOutput, Tools};

struct Clock;

impl Tool for Clock {
    fn definition(&self) -> ToolDefinition {
        ToolDefinition::new("clock", "Tells the time in UTC.", json!({"type": "object", "properties": {}})).read_only()
    }

    async fn call(&self, _: Value) -> ToolOutput {
        ToolOutput::ok(humantime::format_rfc3339_seconds(SystemTime::now()).to_string())
    }
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [base_url, model, request] = &arguments[..] else {
        return Err("usage: agent BASE_URL MODEL REQUEST".into());
    };
    let mut settings = Settings::default();
    settings.base_url = Some(base_url.clone());
    settings.model = Some(model.clone());
    let agent = Agent::new(settings)?;

    let host = Host::builder().skill_root("skills").build()?;
    let session = host.session(Policy::implied(".")?).build()?;
    let mut conversation = agent.start(Tools::new(session).with_tool(Clock)?);

    // Debug formatting escapes any control characters that the model writes.
    let show = |event| {
        if let AgentEvent::ToolResult { name, changed, elapsed_ms, .. } = event {
            eprintln!("{name:?} took {elapsed_ms} ms and changed {changed:?}");
        }
    };
    println!("{:?}", conversation.send(request, show).await?);
    Ok(())
}
