//! The providers known by name: where they are, and how their requests differ.

use serde_json::Value;

use super::wire::Protocol;
use super::{quirks, thinking};

pub(super) struct Preset {
    pub(super) name: &'static str,
    pub(super) protocol: Protocol,
    pub(super) base_url: Option<&'static str>,
    /// The provider's own variable, for those that need a key.
    pub(super) key_variable: Option<&'static str>,
    pub(super) max_tokens_field: &'static str,
    pub(super) thinking: thinking::Ways,
    /// Changes a body in the way that this provider alone needs.
    pub(super) adapt: fn(&mut Value),
}

pub(super) const COMPATIBLE: Preset = Preset {
    name: "openai-compatible",
    protocol: Protocol::ChatCompletions,
    base_url: None,
    key_variable: None,
    max_tokens_field: "max_tokens",
    thinking: thinking::chat_template,
    adapt: |_| {},
};

const fn hosted(name: &'static str, base_url: &'static str, key_variable: &'static str) -> Preset {
    Preset { key_variable: Some(key_variable), ..local(name, base_url) }
}

const fn local(name: &'static str, base_url: &'static str) -> Preset {
    Preset { name, base_url: Some(base_url), ..COMPATIBLE }
}

pub(super) const PRESETS: &[Preset] = &[
    COMPATIBLE,
    Preset {
        max_tokens_field: "max_completion_tokens",
        thinking: thinking::reasoning_effort,
        ..hosted("openai", "https://api.openai.com/v1", "OPENAI_API_KEY")
    },
    Preset {
        protocol: Protocol::Responses,
        max_tokens_field: "max_output_tokens",
        thinking: thinking::responses,
        ..hosted("openai-responses", "https://api.openai.com/v1", "OPENAI_API_KEY")
    },
    Preset {
        protocol: Protocol::Anthropic,
        thinking: thinking::anthropic,
        ..hosted("anthropic", "https://api.anthropic.com", "ANTHROPIC_API_KEY")
    },
    Preset {
        thinking: thinking::deepseek,
        adapt: quirks::require_reasoning,
        ..hosted("deepseek", "https://api.deepseek.com", "DEEPSEEK_API_KEY")
    },
    Preset {
        thinking: thinking::qwen,
        ..hosted("qwen", "https://dashscope.aliyuncs.com/compatible-mode/v1", "DASHSCOPE_API_KEY")
    },
    hosted("gitee", "https://ai.gitee.com/v1", "GITEE_AI_API_KEY"),
    Preset {
        thinking: thinking::reasoning_effort,
        adapt: quirks::simplify_schemas,
        ..hosted("gemini", "https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY")
    },
    Preset {
        thinking: thinking::openrouter,
        ..hosted("openrouter", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY")
    },
    Preset { thinking: thinking::reasoning_effort, ..local("ollama", "http://localhost:11434/v1") },
    local("vllm", "http://localhost:8000/v1"),
    local("llama-cpp", "http://localhost:8080/v1"),
];
