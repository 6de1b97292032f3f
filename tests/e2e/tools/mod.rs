//! The model's tools, through the library.

mod bounds;
mod files;
mod running;
mod searching;
mod skills;

use serde_json::{Value, json};
use wasm_skill::{Policy, Tool, ToolDefinition, ToolNameError, ToolOutput, Tools};

use crate::support::World;

fn tools_with(world: &World, policy: Policy) -> Tools {
    Tools::new(world.host().session(policy).build().unwrap())
}

async fn ok(tools: &Tools, name: &str, arguments: Value) -> String {
    let output = tools.call(name, arguments).await;
    assert!(!output.is_error, "{name}: {}", output.text);
    output.text
}

async fn fails(tools: &Tools, name: &str, arguments: Value, message: &str) {
    let output = tools.call(name, arguments).await;
    assert!(output.is_error && output.text.contains(message), "{name} should fail with {message:?}: {output:?}");
}

fn names(tools: &Tools) -> Vec<String> {
    tools.definitions().into_iter().map(|definition| definition.name).collect()
}

/// Prints the numbers up to its argument.
struct Count(&'static str);

impl Tool for Count {
    fn definition(&self) -> ToolDefinition {
        ToolDefinition::new(self.0, "Counts.", json!({"type": "object"})).read_only()
    }

    async fn call(&self, arguments: Value) -> ToolOutput {
        ToolOutput::ok((1..=arguments["to"].as_u64().unwrap()).map(|n| format!("{n}\n")).collect::<String>())
    }
}

#[tokio::test]
async fn an_embedder_s_tool_is_offered_called_and_cut_like_the_others() {
    let world = World::new();
    let tools = Tools::new(world.session()).with_tool(Count("count")).unwrap();
    assert_eq!(
        names(&tools),
        ["activate_skill", "call", "bash", "read", "write", "edit", "glob", "grep", "fetch", "count"]
    );
    assert_eq!(ok(&tools, "count", json!({"to": 2})).await, "1\n2\n");

    let cut = ok(&tools, "count", json!({"to": 100_000})).await;
    assert!(cut.len() < 31_000 && cut.starts_with("1\n") && cut.ends_with("\n100000\n"));
    assert!(cut.contains("\n4621\n\n[") && cut.contains("`read` path=\"output:1\" offset=4622.]"));
    let next = ok(&tools, "read", json!({"path": "output:1", "offset": 4622, "limit": 2})).await;
    assert_eq!(next, "4622\n4623\n\n[Cut here, of 100000 lines. Read on with offset=4624.]");

    assert!(matches!(tools.clone().with_tool(Count("read")), Err(ToolNameError::Taken(_))));
    assert!(matches!(tools.with_tool(Count("a.b")), Err(ToolNameError::Invalid(_))));
}

#[test]
fn only_tools_that_read_may_run_together() {
    let world = World::new();
    let tools = Tools::new(world.session()).with_tool(Count("count")).unwrap();
    assert!(!tools.conflicts("read", "grep") && !tools.conflicts("glob", "count"));
    for other in ["write", "edit", "bash", "call", "activate_skill", "unknown"] {
        assert!(tools.conflicts("read", other) && tools.conflicts(other, other));
    }
}

#[tokio::test]
async fn a_wrong_call_says_what_would_be_right() {
    let world = World::new();
    let tools = Tools::new(world.skill("pdf", &[]).session());
    fails(&tools, "pdf", json!({}), "Pass its name to `activate_skill`").await;
    fails(&tools, "shell", json!({}), "The tools are activate_skill, call, bash").await;
    fails(&tools, "write", json!({"path": "a"}), "`content` is missing").await;
    fails(&tools, "write", json!({"path": "a", "content": "", "append": true}), "Unknown argument").await;
    assert!(!world.has("work/a"));
}
