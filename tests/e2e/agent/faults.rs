//! Servers that fail, stall, and say so in many ways.

use std::time::Duration;

use serde_json::{Value, json};
use wasm_skill::agent::{AgentError, ProviderError};

use super::Bench;
use super::server::{Response, Server};
use super::turns::Protocol::{self, Anthropic, Chat, Responses};
use super::turns::{PROTOCOLS, delta, finish_reason};

fn error(status: u16, message: &str) -> Response {
    Response::status(status, json!({"error": {"message": message}}))
}

/// How `response` is judged.
async fn verdict(protocol: Protocol, response: Response) -> ProviderError {
    let mut bench = Bench::with(protocol, [response], |settings| settings.max_retries = Some(0));
    match bench.send("go").await {
        Err(AgentError::Provider(error)) => error,
        other => panic!("{other:?}"),
    }
}

#[tokio::test]
async fn a_turn_that_is_not_finished_is_asked_for_again_and_its_call_runs_once() {
    for protocol in PROTOCOLS {
        let call = [("echo", json!({"n": 1}))];
        let unfinished = || Response::events(protocol.content("I will", &call));
        let script = [unfinished(), unfinished().then_break(), protocol.call(&call), protocol.say("done")];
        let mut bench = Bench::new(protocol, script);
        assert_eq!(bench.send("go").await.unwrap(), "done");
        assert_eq!((bench.echoed().len(), bench.field("retry", "attempt")), (1, vec![json!(1), json!(2)]));
        assert_eq!(bench.server.body(0), bench.server.body(2));
    }
}

#[tokio::test]
async fn a_failure_after_a_call_does_not_run_it_again() {
    let busy = error(529, "overloaded").header("retry-after", "0");
    let mut bench = Bench::new(Anthropic, [Anthropic.call(&[("echo", json!({}))]), busy, Anthropic.say("done")]);
    bench.send("go").await.unwrap();
    assert_eq!((bench.echoed().len(), bench.results(2).len()), (1, 1));
}

#[tokio::test]
async fn a_break_after_the_finish_loses_only_the_usage() {
    let turn = Response::events([delta(json!({"content": "done"})), finish_reason("stop").remove(0)]).then_break();
    assert_eq!(Bench::new(Chat, [turn]).send("go").await.unwrap(), "done");
}

#[tokio::test]
async fn a_stall_before_or_within_the_stream_times_out() {
    for stall in [Response::silence(), Response::events(Chat.content("I", &[])).then_stall()] {
        let mut bench = Bench::with(Chat, [stall], |settings| {
            settings.stall_timeout = Some(Duration::from_millis(300));
            settings.max_retries = Some(0);
        });
        let error = bench.send("go").await.unwrap_err();
        assert!(matches!(error, AgentError::Provider(ProviderError::Temporary { .. })));
        assert!(error.to_string().contains("--stall-timeout"), "{error}");
    }
}

#[tokio::test]
async fn retries_are_bounded() {
    let mut bench = Bench::new(Chat, vec![error(500, "cannot parse").header("retry-after", "0"); 9]);
    assert!(bench.send("go").await.unwrap_err().to_string().contains("500: cannot parse"));
    assert_eq!(bench.server.requests().len(), 5);
}

#[tokio::test]
async fn the_delay_that_a_server_asks_for_is_used() {
    let gemini = json!([{"error": {"code": 429, "message": "quota", "details": [{}, {"retryDelay": "0.25s"}]}}]);
    let script = [
        error(429, "slow down").header("retry-after", "1"),
        error(503, "busy").header("retry-after", "Wed, 21 Oct 2015 07:28:00 GMT"),
        error(429, "slow down").header("retry-after-ms", "20").header("retry-after", "1"),
        Response::status(429, gemini),
        Chat.say("done"),
    ];
    let mut bench = Bench::new(Chat, script);
    bench.send("go").await.unwrap();
    assert_eq!(bench.field("retry", "delay_ms"), [1000, 0, 20, 250]);
    assert!(bench.field("retry", "reason")[3].as_str().unwrap().ends_with("429: quota"));
}

#[tokio::test]
async fn what_waiting_would_not_mend_is_not_retried() {
    let quota = json!({"error": {"message": "check your plan", "code": "insufficient_quota"}});
    for (protocol, response, expected) in [
        (Chat, Response::status(429, quota), "check your plan"),
        (Anthropic, error(429, "spend cap reached"), "spend cap"),
        (Chat, error(429, "daily limit").header("retry-after", "7200"), "alone for 2h"),
        (Chat, error(401, "bad key"), "--api-key-env"),
        (Chat, Response::status(404, "<html>no</html>"), "--base-url"),
        (Chat, Response::status(200, "<html>Welcome</html>"), "did not answer with a stream"),
        (Chat, error(400, "\"auto\" tool choice requires --enable-auto-tool-choice"), "tool calls turned off"),
        (Chat, error(400, "Function tools with reasoning_effort: use /v1/responses"), "--provider openai-responses"),
        (
            Chat,
            Response::events([json!({"error": {"type": "invalid_request_error", "message": "bad role"}})]),
            "bad role",
        ),
    ] {
        let mut bench = Bench::new(protocol, [response]);
        let error = bench.send("go").await.unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
        assert_eq!(bench.server.requests().len(), 1, "{error}");
    }
}

#[tokio::test]
async fn an_error_inside_a_stream_fails_the_turn() {
    for (protocol, frame) in [
        (Chat, json!({"error": {"code": 502, "message": "it broke"}})),
        (Chat, json!({"error": "it broke"})),
        (Chat, json!({"object": "error", "message": "it broke", "code": 500})),
        (Anthropic, json!({"type": "error", "error": {"type": "overloaded_error", "message": "it broke"}})),
        (Anthropic, json!({"error": {"code": 500, "message": "it broke", "type": "server_error"}})),
        (Responses, json!({"type": "error", "code": "server_error", "message": "it broke"})),
        (Responses, json!({"type": "response.failed", "response": {"error": {"message": "it broke"}}})),
    ] {
        let turn = Response::events(protocol.content("half", &[])).then([frame]).then(protocol.finish(false));
        let error = verdict(protocol, turn).await;
        assert!(matches!(&error, ProviderError::Temporary { message, .. } if message.ends_with("it broke")), "{error}");
    }
}

#[tokio::test]
async fn a_full_context_is_known_in_every_wording() {
    for message in [
        "prompt is too long: 201000 tokens > 200000 maximum",
        "Your input exceeds the context window of this model.",
        "The input token count (9) exceeds the maximum number of tokens allowed (8).",
        "This model's maximum context length is 65536 tokens.",
        "Range of input length should be [1, 30720]",
        "The prompt (length 9000) is longer than the maximum model length of 8192.",
        "prompt too long; exceeded max context length by 12 tokens",
        "The number of tokens to keep from the initial prompt is greater than the context length",
        "The input (9 tokens) is longer than the model's context length (8 tokens).",
        "This model's maximum prompt length is 8 but the request contains 9 tokens",
        "Your request exceeded model token limit: 8",
        "Input is too long for requested model.",
        "input length and `max_tokens` exceed context limit: 9 + 1 > 8",
    ] {
        assert!(matches!(verdict(Chat, error(400, message)).await, ProviderError::Overflow { .. }), "{message}");
    }
    let llama = json!({"error": {"type": "exceed_context_size_error", "message": "too big", "n_ctx": 4096}});
    let error = verdict(Anthropic, Response::status(400, llama)).await;
    assert!(matches!(error, ProviderError::Overflow { context_window: Some(4096), .. }));
}

#[tokio::test]
async fn a_redirect_is_not_followed() {
    let elsewhere = Server::play([Anthropic.say("hello")]);
    let error = verdict(Anthropic, Response::status(307, "").header("location", &elsewhere.url)).await;
    assert!(error.to_string().contains("Redirects are not followed") && elsewhere.requests().is_empty());
}

#[tokio::test]
async fn a_server_that_reads_far_less_than_was_sent_gets_one_warning() {
    let turn = |tokens: u64| {
        let usage = json!({"choices": [], "usage": {"prompt_tokens": tokens}});
        Response::events([delta(json!({"content": "ok"})), finish_reason("stop").remove(0), usage])
    };
    let mut bench = Bench::new(Chat, [turn(5000), turn(100), turn(100)]);
    bench.send(&"word ".repeat(3000)).await.unwrap();
    assert_eq!(bench.field("warning", "message"), Vec::<Value>::new());
    bench.send("again").await.unwrap();
    bench.send("again").await.unwrap();
    assert_eq!(bench.field("warning", "message").len(), 1);
}

#[tokio::test]
async fn a_template_that_drops_the_tools_gets_a_warning() {
    let without_tools = Server::answer(|body| {
        let usage = json!({"choices": [], "usage": {"prompt_tokens": body["messages"].to_string().len() / 4}});
        Response::events([delta(json!({"content": "ok"})), finish_reason("stop").remove(0), usage])
    });
    let mut bench = Bench::on(Chat, without_tools, |_| {});
    bench.send("go").await.unwrap();
    assert!(bench.field("warning", "message")[0].as_str().unwrap().contains("drop the tools"));
}
