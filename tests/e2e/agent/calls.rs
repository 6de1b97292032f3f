//! Tool calls in all the shapes that servers stream them, and the ways in which a turn ends.

use serde_json::{Value, json};
use wasm_skill::agent::AgentError;

use super::Bench;
use super::server::Response;
use super::turns::Protocol::{Anthropic, Chat};
use super::turns::{PROTOCOLS, block, finish_reason, fragment, stop_reason};

/// The arguments that `echo` was run with, given these fragments.
async fn assembled(fragments: Value) -> Vec<Value> {
    let frames = fragments.as_array().unwrap().iter().cloned().map(fragment);
    let mut bench = Bench::new(Chat, [Response::events(frames).then(finish_reason("tool_calls")), Chat.say("done")]);
    bench.send("go").await.unwrap();
    assert_eq!(bench.results(1).len(), bench.echoed().len());
    bench.echoed()
}

fn start(arguments: &str) -> Value {
    json!({"name": "echo", "arguments": arguments})
}

fn more(arguments: &str) -> Value {
    json!({"arguments": arguments})
}

#[tokio::test]
async fn fragments_find_their_call() {
    let (one, two) = (start("{\"n\":"), start("{\"m\":"));
    let cases = json!({
        "no index": [
            {"id": "a", "function": one}, {"function": more("1}")}, {"id": "b", "function": two}, {"function": more("2}")},
        ],
        "always index 0": [
            {"index": 0, "id": "a", "function": one}, {"index": 0, "function": more("1}")},
            {"index": 0, "id": "b", "function": two}, {"index": 0, "function": more("2}")},
        ],
        "first index 1, interleaved": [
            {"index": 1, "id": "a", "function": one}, {"index": 2, "id": "b", "function": two},
            {"index": 1, "function": more("1}")}, {"index": 2, "function": more("2}")},
        ],
        "empty id on continuation": [
            {"index": 0, "id": "a", "function": one}, {"index": 0, "id": "", "function": more("1}")},
            {"index": 1, "id": "b", "function": two}, {"index": 1, "id": "", "function": more("2}")},
        ],
        "repeated id with an empty name": [
            {"index": 0, "id": "a", "function": one}, {"index": 0, "id": "a", "function": {"name": "", "arguments": "1}"}},
            {"index": 1, "id": "b", "function": two}, {"index": 1, "id": "b", "function": {"name": "", "arguments": "2}"}},
        ],
        "never an id": [
            {"index": 0, "function": one}, {"index": 1, "function": two},
            {"index": 0, "function": more("1}")}, {"index": 1, "function": more("2}")},
        ],
        "one id for all": [
            {"index": 0, "id": "a", "function": one}, {"index": 1, "id": "a", "function": two},
            {"index": 0, "id": "a", "function": more("1}")}, {"index": 1, "id": "a", "function": more("2}")},
        ],
        "neither id nor index": [{"function": one}, {"function": more("1}")}, {"function": start("{\"m\":2}")}],
        "arguments as objects": [
            {"id": "a", "function": {"name": "echo", "arguments": {"n": 1}}},
            {"id": "b", "function": {"name": "echo", "arguments": {"m": 2}}},
        ],
    });
    for (case, fragments) in cases.as_object().unwrap() {
        assert_eq!(assembled(fragments.clone()).await, [json!({"n": 1}), json!({"m": 2})], "{case}");
    }
}

#[tokio::test]
async fn no_arguments_mean_an_empty_object() {
    for protocol in PROTOCOLS {
        let mut bench = Bench::new(protocol, [protocol.call(&[("echo", json!(""))]), protocol.say("done")]);
        bench.send("go").await.unwrap();
        assert_eq!(bench.echoed(), [json!({})]);
        assert_eq!(bench.results(1), ["{}"]);
    }
}

#[tokio::test]
async fn broken_arguments_are_neither_run_nor_replayed() {
    for protocol in PROTOCOLS {
        let calls = [r#"{"n":1}{"n":2}"#, r#"{"n":"#, "[1]"].map(|arguments| ("echo", json!(arguments)));
        let mut bench = Bench::new(protocol, [protocol.call(&calls), protocol.say("sorry")]);
        bench.send("go").await.unwrap();
        assert!(bench.echoed().is_empty());
        assert_eq!(bench.results(1).iter().filter(|result| result.contains("not one JSON object")).count(), 3);
    }
}

#[tokio::test]
async fn a_failed_or_unknown_tool_goes_back_to_the_model() {
    for protocol in PROTOCOLS {
        let calls = [("read", json!({"path": "absent.txt"})), ("no such tool", json!({}))];
        let mut bench = Bench::new(protocol, [protocol.call(&calls), protocol.say("sorry")]);
        assert_eq!(bench.send("go").await.unwrap(), "sorry");
        assert!(bench.results(1)[0].contains("absent.txt") && bench.results(1)[1].contains("no_such_tool"));
    }
}

#[tokio::test]
async fn a_model_that_never_stops_hits_the_turn_limit() {
    for protocol in PROTOCOLS {
        let mut script = vec![protocol.call(&[("echo", json!({}))]); 3];
        script.push(protocol.say("done"));
        let mut bench = Bench::with(protocol, script, |settings| settings.max_turns = Some(3));
        assert!(matches!(bench.send("go").await, Err(AgentError::TurnLimit(3))));
        assert_eq!(bench.send("and now?").await.unwrap(), "done");
        // The server gave all three the same id.
        assert_eq!(bench.results(3).len(), 3);
    }
}

#[tokio::test]
async fn a_tool_call_finish_without_a_call_ends_the_request() {
    let mut bench = Bench::new(Chat, [(); 3].map(|()| Response::events(finish_reason("tool_calls"))));
    assert!(matches!(bench.send("go").await, Err(AgentError::NoAnswer)));
    assert_eq!(bench.server.requests().len(), 3);
}

#[tokio::test]
async fn a_valid_call_in_a_cut_off_turn_is_not_run() {
    for protocol in PROTOCOLS {
        let cut = || Response::events(protocol.content("", &[("echo", json!({"n": 1}))])).then(protocol.finish(true));
        let mut bench = Bench::new(protocol, [cut(), cut()]);
        assert!(matches!(bench.send("go").await, Err(AgentError::CutOff)));
        assert!(bench.echoed().is_empty());
        assert!(bench.results(1)[0].contains("cut off"));
    }
}

#[tokio::test]
async fn a_call_in_a_refused_turn_is_not_run() {
    let filtered =
        json!({"type": "response.incomplete", "response": {"incomplete_details": {"reason": "content_filter"}}});
    for (protocol, end) in
        PROTOCOLS.into_iter().zip([finish_reason("content_filter"), vec![filtered], stop_reason("refusal")])
    {
        let refused = Response::events(protocol.content("", &[("echo", json!({}))])).then(end);
        let mut bench = Bench::new(protocol, [refused, protocol.say("fine")]);
        assert!(matches!(bench.send("go").await, Err(AgentError::Refused)));
        bench.send("something else").await.unwrap();
        assert!(bench.echoed().is_empty() && bench.results(1).len() == 1);
    }
}

#[tokio::test]
async fn a_paused_turn_is_continued() {
    let paused = Response::events(Anthropic.content("one ", &[])).then(stop_reason("pause_turn"));
    let mut bench = Bench::new(Anthropic, [paused, Anthropic.say("two")]);
    assert_eq!(bench.send("go").await.unwrap(), "one two");
    assert_eq!(bench.server.body(1)["messages"][1]["role"], "assistant");
}

#[tokio::test]
async fn an_empty_turn_is_no_answer_and_is_not_replayed() {
    let answers = ["", "", "", "hi"].map(|text| Anthropic.say(text));
    let mut bench = Bench::new(Anthropic, [Anthropic.call(&[("echo", json!({}))])].into_iter().chain(answers));
    assert!(matches!(bench.send("go").await, Err(AgentError::NoAnswer)));
    bench.send("hello?").await.unwrap();
    let body = bench.server.body(2);
    assert_eq!(body["messages"][2]["content"].as_array().unwrap().len(), 1, "no text may follow tool results");
    assert!(!bench.server.body(4)["messages"].to_string().contains(r#""text":"""#));
}

#[tokio::test]
async fn anthropic_pings_new_events_and_a_start_without_input_are_taken() {
    let input = json!({"type": "input_json_delta", "partial_json": "{\"城市\":\"北京\"}"});
    let turn = Response::stream(": keep-alive\n\n")
        .then([json!({"type": "ping"}), json!({"type": "not_invented_yet"})])
        .then(block(0, json!({"type": "tool_use", "id": "a", "name": "echo"}), &[input]))
        .then(stop_reason("tool_use"));
    let mut bench = Bench::new(Anthropic, [turn, Anthropic.say("done")]);
    bench.send("go").await.unwrap();
    assert_eq!(bench.echoed(), [json!({"城市": "北京"})]);
}
