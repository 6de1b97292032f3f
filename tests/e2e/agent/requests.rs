//! What is sent, and how usage is counted.

use serde_json::{Value, json};
use wasm_skill::{Tool, ToolDefinition, ToolOutput};

use super::Bench;
use super::server::Response;
use super::turns::Protocol::{self, Anthropic, Chat, Responses};
use super::turns::{PROTOCOLS, finish_reason};

#[tokio::test]
async fn the_default_body_is_minimal_and_streams() {
    for (protocol, path, fields) in [
        (Chat, "/v1/chat/completions", "messages stream_options tools model stream"),
        (Responses, "/v1/responses", "instructions input store include tools model stream"),
        (Anthropic, "/v1/messages", "system messages cache_control tools model max_tokens stream"),
    ] {
        let mut bench = Bench::new(protocol, [protocol.say("你好")]);
        assert_eq!(bench.send("go").await.unwrap(), "你好");
        let request = bench.server.requests().remove(0);
        assert_eq!((&*request.path, &request.body["stream"]), (path, &json!(true)));
        assert!(request.body.as_object().unwrap().keys().eq(fields.split(' ')), "{}", request.body);
        assert!(
            !["\"$schema\"", "\"const\""].iter().any(|keyword| request.body["tools"].to_string().contains(keyword))
        );
    }
}

async fn body_for(provider: &str, protocol: Protocol, thinking: bool) -> Value {
    let mut bench = Bench::with(protocol, [protocol.say("ok")], |settings| {
        settings.provider = Some(provider.into());
        settings.max_tokens = Some(77);
        settings.thinking = Some(thinking);
    });
    bench.send("go").await.unwrap();
    bench.server.body(0)
}

#[tokio::test]
async fn each_provider_gets_its_own_fields() {
    let effort = ("/reasoning_effort", json!(["medium", "none"]));
    let template = ("/chat_template_kwargs/enable_thinking", json!([true, false]));
    for (provider, protocol, limit, (switch, values)) in [
        ("openai", Chat, "max_completion_tokens", effort.clone()),
        ("openai-responses", Responses, "max_output_tokens", ("/reasoning/effort", json!(["medium", "none"]))),
        ("anthropic", Anthropic, "max_tokens", ("/thinking/type", json!(["adaptive", "disabled"]))),
        ("deepseek", Chat, "max_tokens", ("/thinking/type", json!(["enabled", "disabled"]))),
        ("qwen", Chat, "max_tokens", ("/enable_thinking", json!([true, false]))),
        ("openrouter", Chat, "max_tokens", ("/reasoning/enabled", json!([true, false]))),
        ("gemini", Chat, "max_tokens", effort.clone()),
        ("ollama", Chat, "max_tokens", effort),
        ("gitee", Chat, "max_tokens", template.clone()),
        ("vllm", Chat, "max_tokens", template.clone()),
        ("llama-cpp", Chat, "max_tokens", template),
    ] {
        let (on, off) = (body_for(provider, protocol, true).await, body_for(provider, protocol, false).await);
        assert_eq!(json!([on.pointer(switch), off.pointer(switch)]), values, "{provider}");
        let limits: Vec<_> = on.as_object().unwrap().iter().filter(|(field, _)| field.starts_with("max_")).collect();
        assert_eq!(json!(limits), json!([[limit, 77]]), "{provider}");
    }
}

#[tokio::test]
async fn the_extra_body_merges_and_removes() {
    let extra = json!({"chat_template_kwargs": {"a": 1}, "stream_options": null, "stream": false});
    let mut bench = Bench::with(Chat, [Chat.say("ok")], |settings| {
        settings.thinking = Some(false);
        settings.extra_body = extra.as_object().cloned();
    });
    bench.send("go").await.unwrap();
    let body = bench.server.body(0);
    assert_eq!(body["chat_template_kwargs"], json!({"enable_thinking": false, "a": 1}));
    assert_eq!((body.get("stream_options"), &body["stream"]), (None, &json!(true)));
}

#[tokio::test]
async fn each_request_extends_the_last_and_a_skill_arrives_once_as_a_tool_result() {
    for protocol in PROTOCOLS {
        let activate = || protocol.call(&[("activate_skill", json!({"name": "notes"}))]);
        let mut bench = Bench::new(protocol, [activate(), activate(), protocol.say("done"), protocol.say("again")]);
        bench.send("go").await.unwrap();
        bench.send("more").await.unwrap();
        let bodies: Vec<_> = bench.server.requests().into_iter().map(|request| request.body).collect();
        for pair in bodies.windows(2) {
            assert!(protocol.history(&pair[1]).starts_with(protocol.history(&pair[0])));
            assert!(["tools", "system", "instructions"].iter().all(|field| pair[0][field] == pair[1][field]));
        }
        assert!(bodies[0].to_string().contains(super::DESCRIPTION) && !bodies[0].to_string().contains(super::BODY));
        assert!(bench.results(3)[0].contains(super::BODY));
        assert_eq!(bodies[3].to_string().matches(super::BODY).count(), 1);
        assert!(protocol.history(&bodies[3]).iter().skip(1).all(|message| message["role"] != "system"));
    }
}

#[tokio::test]
async fn anthropic_gets_two_cache_marks_on_a_prompt_that_conversations_share() {
    let mut bench = Bench::new(Anthropic, [Anthropic.say("one"), Anthropic.say("two")]);
    bench.send("go").await.unwrap();
    bench.restart();
    bench.send("go").await.unwrap();
    let body = bench.server.body(0);
    assert_eq!(body, bench.server.body(1));
    assert!([&body, &body["system"][0]].iter().all(|part| part["cache_control"] == json!({"type": "ephemeral"})));
    assert_eq!(body.to_string().matches("cache_control").count(), 2);
}

#[tokio::test]
async fn usage_means_the_same_in_every_protocol() {
    let chat = json!({"prompt_tokens": 9000, "completion_tokens": 7, "prompt_tokens_details": {"cached_tokens": 8000}});
    let responses = json!({"input_tokens": 9000, "output_tokens": 7, "input_tokens_details": {"cached_tokens": 8000}});
    let anthropic = json!({"input_tokens": 100, "cache_creation_input_tokens": 900, "cache_read_input_tokens": 8000});
    let endings = [
        vec![finish_reason("stop").remove(0), json!({"choices": [], "usage": chat})],
        vec![json!({"type": "response.completed", "response": {"usage": responses}})],
        vec![
            json!({"type": "message_start", "message": {"usage": anthropic}}),
            json!({"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 7}}),
        ],
    ];
    for (protocol, ending) in PROTOCOLS.into_iter().zip(endings) {
        let mut bench = Bench::new(protocol, vec![Response::events(protocol.content("ok", &[])).then(ending); 2]);
        bench.send("one").await.unwrap();
        bench.send("two").await.unwrap();
        let usage = bench.conversation.usage();
        assert_eq!((usage.input_tokens, usage.cached_tokens, usage.output_tokens), (18000, 16000, 14));
    }
}

#[tokio::test]
async fn after_many_calls_a_third_mark_keeps_the_cache_in_reach() {
    let calls = |count| Anthropic.call(&vec![("echo", json!({})); count]);
    let mut bench = Bench::new(Anthropic, [calls(9), calls(10), Anthropic.say("done")]);
    bench.send("go").await.unwrap();
    let marks = |number| bench.server.body(number).to_string().matches("cache_control").count();
    assert_eq!([0, 1, 2].map(marks), [2, 2, 3]);
    assert!(bench.server.body(2)["messages"][2]["content"][8]["cache_control"].is_object());
}

#[tokio::test]
async fn anthropic_is_asked_to_show_its_thinking() {
    assert_eq!(body_for("anthropic", Anthropic, true).await["thinking"]["display"], "summarized");
}

#[tokio::test]
async fn deepseek_alone_gets_a_reasoning_field_on_turns_that_had_none() {
    for (provider, expected) in [("deepseek", json!("")), ("openai-compatible", Value::Null)] {
        let script = [Chat.call(&[("echo", json!({}))]), Response::status(400, "no"), Chat.say("done")];
        let mut bench = Bench::with(Chat, script, |settings| settings.provider = Some(provider.into()));
        bench.send("go").await.unwrap_err();
        bench.send("again").await.unwrap();
        let body = bench.server.body(2);
        let turns = Chat.history(&body).iter().filter(|message| message["role"] == "assistant");
        assert!(turns.map(|turn| &turn["reasoning_content"]).eq([&expected; 2]), "{body}");
    }
}

struct Fussy(Value);

impl Tool for Fussy {
    fn definition(&self) -> ToolDefinition {
        ToolDefinition::new("fussy", "Has a rich schema.", self.0.clone())
    }

    async fn call(&self, _: Value) -> ToolOutput {
        ToolOutput::ok("")
    }
}

#[tokio::test]
async fn gemini_alone_gets_schemas_without_the_keywords_that_it_rejects() {
    let properties = json!({"const": {"anyOf": [{"const": "a"}]}});
    let rich = json!({"$schema": "x", "type": "object", "properties": properties, "additionalProperties": false});
    let simple = json!({"type": "object", "properties": {"const": {"anyOf": [{"enum": ["a"]}]}}});
    for (provider, expected) in [("gemini", &simple), ("openai", &rich)] {
        let mut bench = Bench::with(Chat, [Chat.say("ok")], |settings| settings.provider = Some(provider.into()));
        bench.conversation = bench.agent.start(bench.place.tools().with_tool(Fussy(rich.clone())).unwrap());
        bench.send("go").await.unwrap();
        let body = bench.server.body(0);
        assert_eq!(&body["tools"].as_array().unwrap().last().unwrap()["function"]["parameters"], expected);
    }
}
