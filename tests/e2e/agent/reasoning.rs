//! Reasoning is shown, and goes back exactly as and where it is wanted.

use serde_json::{Value, json};

use super::Bench;
use super::server::Response;
use super::turns::Protocol::{self, Anthropic, Chat, Responses};
use super::turns::{block, delta, finish_reason, fragment, item, stop_reason};

/// A turn of `frames` and one call, then two answers.
async fn after(protocol: Protocol, frames: Vec<Value>) -> Bench {
    let turn = Response::events(frames).then(protocol.content("", &[("echo", json!({}))])).then(protocol.finish(false));
    let mut bench = Bench::new(protocol, [turn, protocol.say("done"), protocol.say("again")]);
    bench.send("go").await.unwrap();
    bench.send("more").await.unwrap();
    bench
}

#[tokio::test]
async fn only_the_field_that_the_server_used_goes_back_in_every_later_request() {
    for (used, other) in [("reasoning_content", "reasoning"), ("reasoning", "reasoning_content")] {
        let bench =
            after(Chat, vec![delta(json!({used: "let me ", other: null})), delta(json!({used: "think"}))]).await;
        assert_eq!(bench.field("reasoning", "text"), ["let me ", "think"]);
        for number in [1, 2] {
            let message = &bench.server.body(number)["messages"][2];
            assert_eq!((message.get(used), message.get(other)), (Some(&json!("let me think")), None));
        }
    }
}

#[tokio::test]
async fn reasoning_under_both_names_is_shown_once() {
    let bench = after(Chat, vec![delta(json!({"reasoning": "hm", "reasoning_content": "hm"}))]).await;
    assert_eq!(bench.field("reasoning", "text"), ["hm"]);
}

#[tokio::test]
async fn a_thought_signature_goes_back_on_its_call() {
    let signature = json!({"google": {"thought_signature": "c2ln"}});
    let call = |id: &str| json!({"id": id, "function": {"name": "echo", "arguments": "{}"}});
    let mut signed = call("a");
    signed["extra_content"] = signature.clone();
    let turn = Response::events([signed, call("b")].map(fragment)).then(finish_reason("stop"));
    let mut bench = Bench::new(Chat, [turn, Chat.say("done")]);
    bench.send("go").await.unwrap();
    let calls = &bench.server.body(1)["messages"][2]["tool_calls"];
    assert_eq!((calls[0].get("extra_content"), calls[1].get("extra_content")), (Some(&signature), None));
}

#[tokio::test]
async fn reasoning_details_go_back_merged() {
    let encrypted = |data: &str| json!({"type": "reasoning.encrypted", "index": 0, "data": data});
    let fragments = [
        json!({"type": "reasoning.text", "index": 0, "text": "a", "signature": null}),
        json!({"type": "reasoning.text", "index": 0, "text": "b"}),
        json!({"type": "reasoning.text", "index": 0, "signature": "sig"}),
        encrypted("x"),
        encrypted("y"),
    ];
    let bench = after(Chat, fragments.map(|fragment| delta(json!({"reasoning_details": [fragment]}))).into()).await;
    let whole = json!({"type": "reasoning.text", "index": 0, "text": "ab", "signature": "sig"});
    assert_eq!(
        bench.server.body(1)["messages"][2]["reasoning_details"],
        json!([whole, encrypted("x"), encrypted("y")])
    );
}

/// A signed thinking block, for Anthropic's stream.
pub fn thinking(index: usize, text: &str) -> Vec<Value> {
    let deltas =
        [json!({"type": "thinking_delta", "thinking": text}), json!({"type": "signature_delta", "signature": "sig"})];
    block(index, json!({"type": "thinking", "thinking": ""}), &deltas)
}

#[tokio::test]
async fn thinking_blocks_go_back_whole_and_in_order_even_when_empty() {
    let redacted = json!({"type": "redacted_thinking", "data": "opaque"});
    let call = json!({"type": "tool_use", "id": "a", "name": "echo", "input": {}});
    let frames = [thinking(0, "hm"), block(1, redacted.clone(), &[]), block(2, call.clone(), &[]), thinking(3, "")];
    let turn = Response::events(frames.concat()).then(stop_reason("tool_use"));
    let mut bench = Bench::new(Anthropic, [turn, Anthropic.say("done")]);
    bench.send("go").await.unwrap();
    let signed = |text: &str| json!({"type": "thinking", "thinking": text, "signature": "sig"});
    assert_eq!(bench.server.body(1)["messages"][1]["content"], json!([signed("hm"), redacted, call, signed("")]));
    assert_eq!(bench.field("reasoning", "text"), ["hm"]);
}

#[tokio::test]
async fn encrypted_reasoning_goes_back_before_its_call_and_a_bare_id_does_not() {
    let encrypted = json!({"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "opaque"});
    let summary = json!({"type": "response.reasoning_summary_text.delta", "delta": "hm"});
    let bare = json!({"type": "reasoning", "id": "rs_2", "summary": []});
    let bench = after(Responses, vec![summary, item(encrypted.clone()), item(bare)]).await;
    let body = bench.server.body(1);
    assert_eq!((&body["input"][1], &body["input"][2]["type"]), (&encrypted, &json!("function_call")));
    assert_eq!((&body["store"], &body["include"]), (&json!(false), &json!(["reasoning.encrypted_content"])));
    assert_eq!(bench.field("reasoning", "text"), ["hm"]);
}
