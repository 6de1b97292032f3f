//! Running calls: together, in order, paused and cancelled; and providers of the embedder's own.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde_json::{Value, json};
use tokio::sync::Barrier;
use wasm_skill::agent::{Agent, Delta, Message, Provider, ProviderError, Reply, Request, Settings, ToolCall};
use wasm_skill::{Tool, ToolDefinition, ToolOutput};

use super::server::Response;
use super::turns::PROTOCOLS;
use super::turns::Protocol::Chat;
use super::{Bench, Place};

/// Returns only once two calls are running.
struct Meet(Arc<Barrier>);

impl Tool for Meet {
    fn definition(&self) -> ToolDefinition {
        ToolDefinition::new("meet", "Waits for another call.", json!({"type": "object"})).read_only()
    }

    async fn call(&self, arguments: Value) -> ToolOutput {
        self.0.wait().await;
        ToolOutput::ok(arguments["n"].to_string())
    }
}

#[tokio::test]
async fn calls_that_cannot_conflict_run_together_and_answer_in_order() {
    let calls = [("meet", json!({"n": 1})), ("meet", json!({"n": 2}))];
    let mut bench = Bench::new(Chat, [Chat.call(&calls), Chat.say("done")]);
    bench.conversation = bench.agent.start(bench.place.tools().with_tool(Meet(Arc::new(Barrier::new(2)))).unwrap());
    bench.send("go").await.unwrap();
    assert_eq!(bench.field("tool_result", "text"), ["2", "1"]);
    assert_eq!(bench.results(1), ["1", "2"]);
}

#[tokio::test]
async fn calls_that_could_conflict_run_one_after_another() {
    let write = |content: &str| ("write", json!({"path": "a.txt", "content": content}));
    let read = || ("read", json!({"path": "a.txt"}));
    let mut bench = Bench::new(Chat, [Chat.call(&[write("first"), read(), write("second"), read()]), Chat.say("done")]);
    bench.send("go").await.unwrap();
    let results = bench.results(1);
    assert!(results[1].contains("first") && results[3].contains("second"), "{results:?}");
    let events = bench.events.lock().unwrap();
    let steps = events.iter().filter_map(|event| event["type"].as_str()?.strip_prefix("tool_"));
    assert!(steps.eq(["call", "result"].repeat(4)));
}

#[tokio::test]
async fn a_tool_that_keeps_failing_is_paused_and_later_tried_again() {
    let mut script = vec![Chat.call(&[("echo", json!({"fail": true}))]); 6];
    script.extend([Chat.call(&[("echo", json!({}))]), Chat.say("done")]);
    let mut bench = Bench::new(Chat, script);
    bench.send("go").await.unwrap();
    let results = bench.results(7);
    assert!(!results[2].contains("paused") && results[3].contains("is paused"));
    assert!(results[4..6].iter().all(|result| result.starts_with("Not run")));
    assert_eq!((&*results[6], bench.echoed().len()), ("{}", 5));
}

#[tokio::test]
async fn cancelling_a_call_keeps_finished_results_and_answers_the_rest() {
    for protocol in PROTOCOLS {
        let calls = [json!({"n": 1}), json!({"hang": true}), json!({"n": 3})].map(|arguments| ("echo", arguments));
        let mut bench = Bench::new(protocol, [protocol.call(&calls), protocol.say("fine")]);
        bench.cancel_when("go", |_, echoed| echoed.len() == 2).await;
        assert_eq!(bench.send("never mind").await.unwrap(), "fine");
        let results = bench.results(1);
        assert!(results[0] == r#"{"n":1}"# && results[1..].iter().all(|result| result.starts_with("Cancelled")));
        assert_eq!((results.len(), bench.echoed().len()), (3, 2));
    }
}

#[tokio::test]
async fn cancelling_a_stream_runs_nothing_and_keeps_its_text_between_the_requests() {
    for protocol in PROTOCOLS {
        let stalled = Response::events(protocol.content("I will", &[("echo", json!({}))])).then_stall();
        let mut bench = Bench::new(protocol, [stalled, protocol.say("fine")]);
        bench.cancel_when("go", |events, _| !events.is_empty()).await;
        bench.send("never mind").await.unwrap();
        let body = bench.server.body(1);
        let roles = protocol.history(&body).iter().map(|message| &message["role"]).filter(|role| *role != "system");
        assert!(roles.eq(["user", "assistant", "user"]) && bench.echoed().is_empty());
        assert!(body.to_string().contains("I will\\n\\n(Stopped"), "{body}");
    }
}

/// Calls `echo`, then repeats its result.
struct Parrot;

impl Provider for Parrot {
    async fn complete(
        &self,
        request: Request<'_>,
        on_delta: &(dyn Fn(Delta) + Send + Sync),
    ) -> Result<Reply, ProviderError> {
        let Some(Message::Tool(result)) = request.messages.last() else {
            return Ok(Reply::new("", vec![ToolCall::new("echo", r#"{"n":1}"#)]));
        };
        on_delta(Delta::Text(result.text.clone()));
        Ok(Reply::new(&result.text, Vec::new()))
    }
}

/// Is busy once.
struct Busy(AtomicBool);

impl Provider for Busy {
    async fn complete(&self, _: Request<'_>, _: &(dyn Fn(Delta) + Send + Sync)) -> Result<Reply, ProviderError> {
        match self.0.swap(false, Ordering::Relaxed) {
            true => Err(ProviderError::retry_after("busy", Duration::from_millis(1))),
            false => Ok(Reply::new("free", Vec::new())),
        }
    }
}

#[tokio::test]
async fn an_embedder_s_provider_is_tried_again() {
    let place = Place::new();
    let mut conversation = Agent::with_provider(Busy(true.into()), Settings::default()).start(place.tools());
    assert_eq!(conversation.send("go", |_| {}).await.unwrap(), "free");
}

#[tokio::test]
async fn an_embedder_s_provider_drives_the_loop_on_another_task() {
    let place = Place::new();
    let mut conversation = Agent::with_provider(Parrot, Settings::default()).start(place.tools());
    let answer = tokio::spawn(async move { conversation.send("go", |_| {}).await }).await.unwrap();
    assert_eq!(answer.unwrap(), r#"{"n":1}"#);
}
