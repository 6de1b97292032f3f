//! Compaction, and skills that the user picks.

use serde_json::{Value, json};
use wasm_skill::agent::{AgentError, ProviderError};

use super::reasoning::thinking;
use super::server::{Response, Server};
use super::turns::PROTOCOLS;
use super::turns::Protocol::{Anthropic, Chat};
use super::{BODY, Bench};

fn overflow() -> Response {
    Response::status(400, json!({"error": {"message": "prompt is too long"}}))
}

pub fn activate(name: &str) -> (&'static str, Value) {
    ("activate_skill", json!({"name": name}))
}

#[tokio::test]
async fn an_overflow_is_compacted_to_summary_skills_newest_results_and_request() {
    for protocol in PROTOCOLS {
        let script = [
            protocol.call(&[activate("notes"), ("echo", json!({"old": "x", "repeat": 500}))]),
            protocol.call(&[("echo", json!({"newest": 1}))]),
            overflow(),
            protocol.say("THE SUMMARY"),
            protocol.say("done"),
        ];
        let mut bench = Bench::new(protocol, script);
        assert_eq!(bench.send("sort my notes").await.unwrap(), "done");
        let asking = bench.server.body(3);
        assert!(asking.get("tools").is_none() && bench.results(3).is_empty() && asking.to_string().contains("old"));
        let after = bench.server.body(4);
        let kept = protocol.history(&after).last().unwrap().to_string();
        assert!(["THE SUMMARY", BODY, "newest", "sort my notes"].iter().all(|part| kept.contains(part)), "{kept}");
        assert!(!kept.contains("old\\") && bench.results(4).is_empty());
        assert_eq!((bench.field("text", "text"), bench.echoed().len()), (vec![json!("done")], 2));
    }
}

#[tokio::test]
async fn compaction_drops_signed_thinking() {
    let turn = Response::events(thinking(7, "private")).then(Anthropic.content("", &[activate("notes")]));
    let script = [turn.then(Anthropic.finish(false)), overflow(), Anthropic.say("summary"), Anthropic.say("done")];
    let mut bench = Bench::new(Anthropic, script);
    bench.send("go").await.unwrap();
    let signed = |number| bench.server.body(number).to_string().contains("signature");
    assert_eq!([1, 2, 3].map(signed), [true, false, false]);
}

#[tokio::test]
async fn a_long_task_stays_inside_a_known_window_and_keeps_its_skill() {
    const WINDOW: usize = 8000;
    let mut turns = 0;
    let server = Server::answer(move |body| {
        if body.to_string().len() / 4 > WINDOW {
            return Response::status(400, "the window was passed");
        }
        turns += usize::from(body.get("tools").is_some());
        match turns {
            _ if body.get("tools").is_none() => Chat.say("summary"),
            1 => Chat.call(&[activate("notes")]),
            30 => Chat.say("done"),
            _ => Chat.call(&[("echo", json!({"words": "many ".repeat(20), "repeat": 30}))]),
        }
    });
    let mut bench = Bench::on(Chat, server, |settings| settings.context_window = Some(WINDOW as u64));
    assert_eq!(bench.send("go").await.unwrap(), "done");
    assert!((2..10).contains(&bench.field("compacted", "tokens_after").len()));
    assert_eq!(bench.server.requests().pop().unwrap().body.to_string().matches(BODY).count(), 1);
}

#[tokio::test]
async fn a_log_too_long_to_summarise_is_halved() {
    let big = Chat.call(&[("echo", json!({"repeat": 1000}))]);
    let mut bench = Bench::new(Chat, [big, overflow(), overflow(), Chat.say("summary"), Chat.say("done")]);
    bench.send("go").await.unwrap();
    let [first, second] = [2, 3].map(|number| bench.server.body(number).to_string().len());
    assert!(second < first * 2 / 3);
}

#[tokio::test]
async fn a_failed_compaction_loses_nothing_and_a_hopeless_one_ends() {
    let script =
        [Chat.say("one"), overflow(), Response::status(400, "no"), overflow(), Chat.say("summary"), overflow()];
    let mut bench = Bench::new(Chat, script);
    bench.send("remember the milk").await.unwrap();
    bench.send("two").await.unwrap_err();
    let error = bench.send("three").await.unwrap_err();
    assert!(bench.server.body(3).to_string().contains("remember the milk"));
    assert!(matches!(error, AgentError::Provider(ProviderError::Overflow { .. })), "{error}");
}

#[tokio::test]
async fn only_the_user_can_pick_a_hidden_skill_and_it_is_sent_once() {
    let mut bench =
        Bench::new(Chat, [Chat.call(&[activate("deploy")]), Chat.say("no"), Chat.say("yes"), Chat.say("yes")]);
    bench.place.write_skill("deploy", "disable-model-invocation: true\n", "SHIP IT");
    bench.restart();
    bench.send("go").await.unwrap();
    assert!(
        !bench.server.body(0).to_string().contains("deploy") && !bench.server.body(1).to_string().contains("SHIP IT")
    );
    for _ in 0..2 {
        bench.conversation.activate("deploy").await.unwrap();
        bench.send("go").await.unwrap();
    }
    assert_eq!(bench.server.body(3).to_string().matches("SHIP IT").count(), 1);
    assert!(matches!(bench.conversation.activate("absent").await, Err(AgentError::Activation(_))));
}
