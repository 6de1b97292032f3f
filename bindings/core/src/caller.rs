//! The way back from the host to whoever made a request.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Weak};

use futures::future::BoxFuture;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;
use wasm_skill::{ApprovalRequest, Approver, Cancel, Decision, Event, Tool, ToolDefinition, ToolOutput};

use crate::failure::{Failure, Result};
use crate::views;

tokio::task_local! {
    pub static CALLER: Arc<Caller>;
}

type Sink = Arc<dyn Fn(String) + Send + Sync>;

pub struct Caller {
    /// Gone with the last message, as it may keep an event loop alive.
    sink: Mutex<Option<Sink>>,
    questions: Mutex<HashMap<u32, oneshot::Sender<Value>>>,
    next_question: AtomicU32,
    pub calls: Cancel,
    cancelled: CancellationToken,
}

impl Caller {
    pub fn new(sink: Sink) -> Self {
        Self {
            sink: Mutex::new(Some(sink)),
            questions: Mutex::default(),
            next_question: AtomicU32::new(1),
            calls: Cancel::new(),
            cancelled: CancellationToken::new(),
        }
    }

    pub fn tell(&self, event: &Event) {
        self.send(&json!({"type": "event", "event": views::event(event)}));
    }

    pub fn finish(&self, result: Result) {
        let message = match result {
            Ok(value) => Value::from_iter([("type", "result".into()), ("value", value)]),
            Err(failure) => json!({"type": "error", "error": failure.view()}),
        };
        let sink = self.sink.lock().take();
        sink.inspect(|sink| sink(message.to_string()));
    }

    pub fn answer(&self, question: u32, answer: Value) {
        if let Some(waiting) = self.questions.lock().remove(&question) {
            let _ = waiting.send(answer);
        }
    }

    pub fn cancel(&self) {
        self.calls.cancel();
        self.cancelled.cancel();
    }

    /// For work that stops, and is rolled back, when its future is dropped.
    pub async fn unless_cancelled<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        self.cancelled.run_until_cancelled(work).await.ok_or_else(Failure::cancelled)
    }

    /// Not under the lock: a sink may wait for Python's, whose holder may be about to answer.
    fn send(&self, message: &Value) {
        let sink = self.sink.lock().clone();
        sink.inspect(|sink| sink(message.to_string()));
    }

    pub fn is_waiting(&self) -> bool {
        self.sink.lock().is_some()
    }
}

/// Asks the caller of the present request. Null if there is none.
async fn ask(mut question: Value) -> Value {
    let Ok(caller) = CALLER.try_with(Arc::clone) else { return Value::Null };
    let (id, (sender, receiver)) = (caller.next_question.fetch_add(1, Ordering::Relaxed), oneshot::channel());
    caller.questions.lock().insert(id, sender);
    question["id"] = id.into();
    caller.send(&question);
    receiver.await.unwrap_or_default()
}

/// The requests of one session.
#[derive(Default)]
pub struct Audience(Mutex<Vec<Weak<Caller>>>);

impl Audience {
    pub fn join(&self, caller: &Arc<Caller>) {
        let mut callers = self.0.lock();
        callers.retain(|caller| caller.strong_count() > 0);
        callers.push(Arc::downgrade(caller));
    }

    /// They share one listener, so an event from a helper thread can go to any of them. The oldest is the one that
    /// most likely caused slow work.
    pub fn tell(&self, event: &Event) {
        let oldest = || self.0.lock().iter().filter_map(Weak::upgrade).find(|caller| caller.is_waiting());
        if let Some(caller) = CALLER.try_with(Arc::clone).ok().or_else(oldest) {
            caller.tell(event);
        }
    }
}

pub struct AskingApprover;

impl Approver for AskingApprover {
    fn approve(&self, request: ApprovalRequest) -> BoxFuture<'_, Decision> {
        Box::pin(async move {
            match ask(json!({"type": "approval", "request": views::approval_request(&request)})).await.as_str() {
                Some("allow") => Decision::Allow,
                Some("remember") => Decision::Remember,
                _ => Decision::Deny,
            }
        })
    }
}

pub struct AskingTool(pub ToolDefinition);

impl Tool for AskingTool {
    fn definition(&self) -> ToolDefinition {
        self.0.clone()
    }

    async fn call(&self, arguments: Value) -> ToolOutput {
        // Many clients hand over a model's arguments unparsed.
        let arguments = match arguments.as_str().map(serde_json::from_str) {
            Some(Ok(parsed)) => parsed,
            Some(Err(error)) => return ToolOutput::error(format!("The arguments are not JSON: {error}.")),
            None => arguments,
        };
        if !arguments.is_object() {
            return ToolOutput::error("The arguments must be a JSON object.");
        }
        let answer = ask(json!({"type": "tool", "name": self.0.name, "arguments": arguments})).await;
        match answer["text"].as_str() {
            Some(text) if answer["isError"] == false => ToolOutput::ok(text),
            text => ToolOutput::error(text.unwrap_or("The tool's answer is not valid text.")),
        }
    }
}
