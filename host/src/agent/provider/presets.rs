//! The providers known by name: where they are, and how their requests differ.

use serde_json::{Value, json};

use super::quirks;
use super::wire::Protocol;

pub(super) struct Preset {
    pub(super) name: &'static str,
    pub(super) protocol: Protocol,
    pub(super) base_url: Option<&'static str>,
    /// The provider's own variable, for those that need a key.
    pub(super) key_variable: Option<&'static str>,
    pub(super) max_tokens_field: &'static str,
    /// The fields that turn reasoning on or off.
    pub(super) thinking: fn(bool) -> Value,
    /// Changes a body in the way that this provider alone needs.
    pub(super) adapt: fn(&mut Value),
}

pub(super) const COMPATIBLE: Preset = Preset {
    name: "openai-compatible",
    protocol: Protocol::ChatCompletions,
    base_url: None,
    key_variable: None,
    max_tokens_field: "max_tokens",
    thinking: |on| json!({"chat_template_kwargs": {"enable_thinking": on}}),
    adapt: |_| {},
};

const fn hosted(name: &'static str, base_url: &'static str, key_variable: &'static str) -> Preset {
    Preset { key_variable: Some(key_variable), ..local(name, base_url) }
}

const fn local(name: &'static str, base_url: &'static str) -> Preset {
    Preset { name, base_url: Some(base_url), ..COMPATIBLE }
}

fn reasoning_effort(on: bool) -> Value {
    json!({"reasoning_effort": if on { "medium" } else { "none" }})
}

pub(super) const PRESETS: &[Preset] = &[
    COMPATIBLE,
    Preset {
        max_tokens_field: "max_completion_tokens",
        thinking: reasoning_effort,
        ..hosted("openai", "https://api.openai.com/v1", "OPENAI_API_KEY")
    },
    Preset {
        protocol: Protocol::Responses,
        max_tokens_field: "max_output_tokens",
        thinking: |on| match on {
            true => json!({"reasoning": {"effort": "medium", "summary": "auto"}}),
            false => json!({"reasoning": {"effort": "none"}}),
        },
        ..hosted("openai-responses", "https://api.openai.com/v1", "OPENAI_API_KEY")
    },
    Preset {
        protocol: Protocol::Anthropic,
        thinking: |on| match on {
            // Without `display`, newer models stream no reasoning.
            true => json!({"thinking": {"type": "adaptive", "display": "summarized"}}),
            false => json!({"thinking": {"type": "disabled"}}),
        },
        ..hosted("anthropic", "https://api.anthropic.com", "ANTHROPIC_API_KEY")
    },
    Preset {
        thinking: |on| json!({"thinking": {"type": if on { "enabled" } else { "disabled" }}}),
        adapt: quirks::require_reasoning,
        ..hosted("deepseek", "https://api.deepseek.com", "DEEPSEEK_API_KEY")
    },
    Preset {
        thinking: |on| json!({"enable_thinking": on}),
        ..hosted("qwen", "https://dashscope.aliyuncs.com/compatible-mode/v1", "DASHSCOPE_API_KEY")
    },
    hosted("gitee", "https://ai.gitee.com/v1", "GITEE_AI_API_KEY"),
    Preset {
        thinking: reasoning_effort,
        adapt: quirks::simplify_schemas,
        ..hosted("gemini", "https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY")
    },
    Preset {
        thinking: |on| json!({"reasoning": {"enabled": on}}),
        ..hosted("openrouter", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY")
    },
    Preset { thinking: reasoning_effort, ..local("ollama", "http://localhost:11434/v1") },
    local("vllm", "http://localhost:8000/v1"),
    local("llama-cpp", "http://localhost:8080/v1"),
];
