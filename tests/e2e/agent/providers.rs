//! What real providers do that a simple client gets wrong.

use serde_json::{Value, json};
use wasm_skill::agent::{AgentError, Effort};
use wasm_skill::{Tool, ToolDefinition, ToolOutput};

use super::server::{Response, Server};
use super::turns::Protocol::{Anthropic, Chat};
use super::turns::{PROTOCOLS, delta, finish_reason, fragment, stop_reason};
use super::{Bench, with_model};
use crate::support::{Output, World};

fn refusal(message: &str) -> Response {
    Response::status(400, json!({"error": {"message": message}}))
}

#[tokio::test]
async fn content_in_parts_is_all_kept_and_reasoning_stays_out() {
    let thinking = json!({"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]});
    let pieces = [json!([thinking, {"type": "text", "text": "Do "}, "not "]), json!("delete it.")];
    let turn = Response::events(pieces.map(|content| delta(json!({"content": content})))).then(finish_reason("stop"));
    let mut bench = Bench::new(Chat, [turn]);
    assert_eq!(bench.send("go").await.unwrap(), "Do not delete it.");
    assert_eq!(bench.field("reasoning", "text"), ["Hm."]);
}

#[tokio::test]
async fn whole_calls_at_one_index_without_ids_are_separate() {
    let pieces = [r#"{"n":1}"#, r#"{"n":1}"#, "", r#"{"n":"#, r#"{"m":2}"#, "}", ""];
    let frames = pieces.map(|it| fragment(json!({"index": 0, "function": {"name": "echo", "arguments": it}})));
    let mut bench = Bench::new(Chat, [Response::events(frames).then(finish_reason("tool_calls")), Chat.say("done")]);
    bench.send("go").await.unwrap();
    assert_eq!(bench.echoed(), [json!({"n": 1}), json!({"n": 1}), json!({"n": {"m": 2}})]);
}

#[tokio::test]
async fn a_call_as_text_is_no_answer_but_an_answer_may_explain_one() {
    for text in [
        "<tool_call>\n{\"name\": \"echo\", \"arguments\": {}}\n</tool_call>",
        "I will look.\n<function=echo>\n<parameter=n>1</parameter>",
        "```json\n{\"name\": \"echo\", \"parameters\": {}}\n```",
        "[TOOL_CALLS]echo[ARGS]{}",
    ] {
        let mut bench = Bench::new(Chat, vec![Chat.say(text); 3]);
        assert!(matches!(bench.send("go").await, Err(AgentError::CallAsText)), "{text}");
        assert!(bench.server.body(2).to_string().contains("as a real tool call") && bench.echoed().is_empty());
    }
    for text in
        ["Qwen writes `<tool_call>{\"name\": \"echo\"}`.", "The <tool_call> tag starts one.", "{\"name\": \"echo\"}"]
    {
        assert_eq!(Bench::new(Chat, [Chat.say(text)]).send("go").await.unwrap(), text);
    }
}

#[tokio::test]
async fn an_empty_or_malformed_turn_is_tried_again_and_its_calls_do_not_run() {
    let call = [("echo", json!({}))];
    let malformed = [
        (Chat, Response::events(finish_reason("function_call_filter: MALFORMED_FUNCTION_CALL"))),
        (Anthropic, Response::events(Anthropic.content("", &call)).then(stop_reason("schema_enforcement_failed"))),
    ];
    for (protocol, turn) in PROTOCOLS.map(|protocol| (protocol, protocol.say(""))).into_iter().chain(malformed) {
        let mut bench = Bench::new(protocol, [turn, protocol.say("done")]);
        assert_eq!(bench.send("go").await.unwrap(), "done");
        assert!(bench.echoed().is_empty() && bench.server.body(0) == bench.server.body(1));
    }
}

#[tokio::test]
async fn hints_and_causes_decide_whether_to_try_again() {
    let quota = json!({"error": {"code": "insufficient_quota", "message": "See error-code#token-limit"}});
    let raw = json!({"error": {"message": "Provider returned error", "metadata": {"raw": "{\"error\":{\"message\":\"why\"}}"}}});
    let policy = Response::events([json!({"error": {"code": "cyber_policy", "message": "Not allowed"}})]);
    for (protocol, response, requests, cause) in [
        (Chat, Response::status(429, quota), 2, ""),
        (Anthropic, Response::status(429, "rate_limit_error"), 2, ""),
        (Chat, refusal("odd").header("x-should-retry", "true"), 2, ""),
        (Chat, Response::status(503, "down").header("x-should-retry", "false"), 1, "down"),
        (Chat, Response::status(400, raw), 1, "Provider returned error: why"),
        (Chat, policy, 1, "Not allowed"),
    ] {
        let mut bench = Bench::new(protocol, [response, protocol.say("done")]);
        let error = bench.send("go").await.err().map(|error| error.to_string()).unwrap_or_default();
        assert!(error.contains(cause) && bench.server.requests().len() == requests, "{error}");
    }
    let limited = Response::status(429, "Please try again in 1ms.");
    let mut bench = Bench::new(Chat, vec![limited; 9].into_iter().chain([Chat.say("done")]));
    bench.send("go").await.unwrap();
    assert_eq!(bench.field("retry", "delay_ms"), [1; 9]);
}

#[tokio::test]
async fn a_refusal_s_details_reach_the_user() {
    let details = json!({"type": "refusal", "category": "cyber", "explanation": "It could do harm."});
    let end = json!({"type": "message_delta", "delta": {"stop_reason": "refusal", "stop_details": details}});
    let mut bench = Bench::new(Anthropic, [Response::events([end])]);
    assert!(matches!(bench.send("go").await, Err(AgentError::Refused)));
    assert_eq!(bench.field("warning", "message"), ["the provider stopped the turn: cyber: It could do harm."]);
}

#[tokio::test]
async fn thinking_is_asked_for_in_the_way_that_the_model_takes() {
    let older = |body: &Value| match body["thinking"]["type"] == "adaptive" {
        true => refusal("adaptive thinking is not supported on this model"),
        false => Anthropic.say("done"),
    };
    let mut bench = Bench::on(Anthropic, Server::answer(older), |settings| settings.effort = Some(Effort::High));
    bench.send("go").await.unwrap();
    bench.send("again").await.unwrap();
    assert_eq!(bench.server.body(0)["output_config"]["effort"], "high");
    assert_eq!(bench.server.body(2)["thinking"], json!({"type": "enabled", "budget_tokens": 12_000}));
    assert_eq!((bench.server.requests().len(), bench.field("warning", "message").len()), (3, 1));

    let server =
        Server::play([refusal("Unsupported value: 'reasoning_effort' does not support 'none'"), Chat.say("done")]);
    let world = World::new();
    let run = |server: &Server| {
        let flags = ["run", "--provider", "openai", "--thinking", "off", "--header", "api-key: ${KEY}", "go"];
        Output::from(with_model(&world, server, &flags).env("KEY", "a-key-of-some-length").output().unwrap())
    };
    run(&server).prints("done\n").says("minimal");
    assert_eq!(server.requests()[1].headers["api-key"], "a-key-of-some-length");
    let server = Server::play([refusal("a-key-of-some-length: tools with reasoning_effort need /v1/responses")]);
    run(&server).exits(125).says("--provider openai-responses").never_shows("--thinking").never_shows("a-key");
}

struct Odd(String, Value);

impl Tool for Odd {
    fn definition(&self) -> ToolDefinition {
        ToolDefinition::new(&self.0, "Odd.", self.1.clone())
    }

    async fn call(&self, _: Value) -> ToolOutput {
        ToolOutput::ok("")
    }
}

#[tokio::test]
async fn no_odd_schema_and_no_number_of_tools_fails_the_request() {
    let strict = Server::answer(|body| {
        let tools = body["tools"].as_array().unwrap();
        let schemas = || tools.iter().map(|tool| &tool["function"]["parameters"]);
        assert!(tools.len() <= 128 && schemas().all(|schema| schema["type"] == "object" && schema["oneOf"].is_null()));
        match schemas().position(|schema| schema["properties"]["x"]["type"] == "text") {
            Some(index) => refusal(&format!("tools[{index}].function.parameters: invalid schema")),
            None => Chat.say("done"),
        }
    });
    let mut bench = Bench::on(Chat, strict, |_| {});
    let either =
        json!({"oneOf": [{"properties": {"a": {"type": "array"}}, "required": ["a"]}, {"properties": {"b": {}}}]});
    let schemas = [either, json!({"type": "object", "properties": {"x": {"type": "text"}}})];
    let schemas = schemas.into_iter().chain(vec![json!({"type": "object"}); 200]).enumerate();
    let tools =
        schemas.fold(bench.place.tools(), |tools, (n, schema)| tools.with_tool(Odd(format!("t{n}"), schema)).unwrap());
    bench.conversation = bench.agent.start(tools);
    assert_eq!(bench.send("go").await.unwrap(), "done");
    let merged = &bench.server.body(1)["tools"][10]["function"]["parameters"];
    assert_eq!(
        (&merged["properties"], &merged["required"]),
        (&json!({"a": {"type": "array", "items": {}}, "b": {}}), &json!([]))
    );
    assert_eq!(bench.field("warning", "message").len(), 2);
}
