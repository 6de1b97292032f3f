//! Runs the calls of one turn: together where they cannot conflict, and otherwise in the model's order.

use std::time::Instant;

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use serde_json::Value;

use super::breaker::{self, Breaker};
use super::event::Observer;
use super::history::{History, Record};
use super::{AgentEvent, StopReason, ToolCall, ToolResult};
use crate::tools::{ToolOutput, Tools};

const MAX_CONCURRENT: usize = 8;

/// What a request's calls share.
pub(super) struct Runner<'a> {
    tools: &'a Tools,
    observer: Observer<'a>,
    breaker: Breaker,
}

struct Call {
    id: String,
    name: String,
    arguments: Value,
    /// Why it must not run.
    objection: Option<String>,
}

impl<'a> Runner<'a> {
    pub(super) fn new(tools: &'a Tools, observer: Observer<'a>) -> Self {
        Self { tools, observer, breaker: Breaker::default() }
    }

    /// Records one result for each call.
    pub(super) async fn run(&mut self, calls: Vec<ToolCall>, stop: StopReason, turn: u32, history: &mut History) {
        let calls: Vec<_> = calls.into_iter().map(|call| Self::examine(call, stop)).collect();
        let mut waiting = calls.iter().peekable();
        let mut running: Vec<&Call> = Vec::new();
        let mut results = FuturesUnordered::new();
        let tools = self.tools;
        loop {
            let may_start = |call: &&Call| {
                running.len() < MAX_CONCURRENT && !running.iter().any(|other| tools.conflicts(&call.name, &other.name))
            };
            if let Some(call) = waiting.next_if(may_start) {
                let Call { id, name, arguments, objection } = call;
                (self.observer)(AgentEvent::ToolCall {
                    id: id.clone(),
                    name: name.clone(),
                    arguments: arguments.clone(),
                });
                match objection.clone().or_else(|| self.breaker.refusal(&breaker::target(name, arguments), turn)) {
                    Some(objection) => self.report(call, ToolOutput::error(objection), 0, history),
                    None => {
                        running.push(call);
                        results.push(async move {
                            let start = Instant::now();
                            (call, tools.call(name, arguments.clone()).await, start.elapsed())
                        });
                    }
                }
            } else if let Some((call, mut output, elapsed)) = results.next().await {
                running.retain(|other| other.id != call.id);
                self.count(call, &mut output, turn);
                self.report(call, output, elapsed.as_millis() as u64, history);
                history.track_skills(tools);
            } else {
                return;
            }
        }
    }

    fn examine(call: ToolCall, stop: StopReason) -> Call {
        let parsed = call.parse();
        let objection = match (stop, &parsed) {
            (StopReason::Length, _) => Some(
                "Not run: your reply was cut off at the output limit. Make the call again, in smaller steps.".into(),
            ),
            (StopReason::Paused | StopReason::Refused, _) => Some("Not run: the turn was not finished.".into()),
            (StopReason::Complete, Err(error)) => {
                Some(format!("Not run: the arguments are not one JSON object: {error}."))
            }
            (StopReason::Complete, Ok(_)) => None,
        };
        Call { id: call.id, name: call.name, arguments: parsed.unwrap_or(Value::String(call.arguments)), objection }
    }

    fn count(&mut self, call: &Call, output: &mut ToolOutput, turn: u32) {
        if !output.is_error && !output.changed.is_empty() {
            self.breaker.reset();
        }
        let target = breaker::target(&call.name, &call.arguments);
        if let Some(notice) = self.breaker.record(&target, turn, output.is_error) {
            output.text = format!("{}\n\n{notice}", output.text);
            (self.observer)(AgentEvent::Warning { message: format!("`{target}` keeps failing, and is paused") });
        }
    }

    fn report(&self, call: &Call, output: ToolOutput, elapsed_ms: u64, history: &mut History) {
        let ToolOutput { text, is_error, changed, pictures, .. } = output;
        // Some servers reject an empty result.
        let text = if text.trim().is_empty() { "(no output)".into() } else { text };
        let (id, name) = (call.id.clone(), call.name.clone());
        history.record(Record::Result(ToolResult { id: id.clone(), text: text.clone(), is_error, pictures }));
        (self.observer)(AgentEvent::ToolResult { id, name, text, is_error, changed, elapsed_ms });
    }
}
