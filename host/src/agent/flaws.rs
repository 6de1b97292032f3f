//! Turns that a server reports as finished, and that are neither an answer nor a call.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::{AgentError, Reply, StopReason};
use crate::tools::ToolDefinition;

/// How models begin a call when the server does not turn it into one.
static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
    let starts =
        r"<(?:\w+:)?(?:tool_call|function_call|tool_use)s?>|<function[=>]|<invoke name|\[TOOL_(?:CALLS|REQUEST)\]";
    Regex::new(&format!(r"{starts}|<[|｜](?:tool[_▁]call|python_tag|DSML)|to=functions\."))
        .expect("the pattern is valid")
});
static CODE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?s)```.*?```|`[^`\n]*`").expect("the pattern is valid"));
/// How far after the markup the tool's name may stand.
const REACH: usize = 160;

#[derive(Clone, Copy)]
pub(super) enum Flaw {
    Empty,
    CallAsText,
}

impl Flaw {
    pub fn of(reply: &Reply, tools: &[ToolDefinition]) -> Option<Self> {
        match reply.text.trim() {
            _ if reply.stop != StopReason::Complete || !reply.calls.is_empty() => None,
            "" => Some(Self::Empty),
            text if text.starts_with("<think>")
                && text.split_once("</think>").is_some_and(|(_, rest)| rest.is_empty()) =>
            {
                Some(Self::Empty)
            }
            text => is_call(text, tools).then_some(Self::CallAsText),
        }
    }

    pub fn error(self) -> AgentError {
        match self {
            Self::Empty => AgentError::NoAnswer,
            Self::CallAsText => AgentError::CallAsText,
        }
    }

    /// What the model is told when asking again has not helped.
    pub fn reminder(self) -> &'static str {
        match self {
            Self::Empty => "Note: your last turn was empty. Go on with the work, or give your answer.",
            Self::CallAsText => "Note: you wrote a tool call as text, so it did not run. Make it as a real tool call.",
        }
    }
}

/// An answer may well explain such markup, but then it has other words, and the markup is in code or names no tool.
fn is_call(text: &str, tools: &[ToolDefinition]) -> bool {
    let fenced = text.strip_prefix("```").and_then(|rest| rest.split_once('\n')?.1.strip_suffix("```"));
    let text = fenced.filter(|inner| !inner.contains("```")).unwrap_or(text);
    let is_tool = |name: &str| tools.iter().any(|tool| tool.name == name);
    if let Ok(value) = serde_json::from_str::<Value>(text) {
        let call = value.get("tool_calls").unwrap_or(&value);
        let call = call.get(0).unwrap_or(call);
        let call = call.get("function").filter(|inner| inner.is_object()).unwrap_or(call);
        let has_arguments = ["arguments", "parameters", "input"].iter().any(|field| call.get(field).is_some());
        return has_arguments && call["name"].as_str().is_some_and(is_tool);
    }
    let prose = CODE.replace_all(text, " ");
    MARKUP.find_iter(&prose).any(|markup| {
        let after = &prose[markup.end()..prose.floor_char_boundary(markup.end() + REACH)];
        let mut words = after.split(|c: char| !c.is_ascii_alphanumeric() && !"_-".contains(c));
        prose[..markup.start()].trim().is_empty()
            || after.contains("\"name\"")
            || (after.contains(['{', '<']) && words.any(is_tool))
    })
}
