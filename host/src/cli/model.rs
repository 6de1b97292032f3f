//! The flags that choose a model, shared by `run` and `chat`.

use std::time::Duration;

use clap::builder::{BoolishValueParser, PossibleValuesParser};
use clap::value_parser;
use serde_json::{Map, Value};
use wasm_skill::agent::{Agent, AgentError, Effort, HttpProvider, Settings};
use wasm_skill::{Error, Host};

use crate::options::duration;

#[derive(clap::Args)]
#[command(next_help_heading = "Model")]
pub struct Model {
    /// Whose protocol, address and key variable to use [default: openai-compatible]
    #[arg(long, env = "WASM_SKILL_PROVIDER", value_parser = PossibleValuesParser::new(HttpProvider::names()))]
    provider: Option<String>,
    /// The server's address, such as http://localhost:8080/v1
    #[arg(long, env = "WASM_SKILL_BASE_URL", value_name = "URL", hide_env_values = true)]
    base_url: Option<String>,
    /// The model's name
    #[arg(long, env = "WASM_SKILL_MODEL", value_name = "NAME")]
    model: Option<String>,
    /// What follows the base URL [default: the protocol's path]
    #[arg(long, env = "WASM_SKILL_REQUEST_PATH", value_name = "PATH", hide_env_values = true)]
    request_path: Option<String>,
    /// The variable that holds the key [default: the provider's, or WASM_SKILL_API_KEY]
    #[arg(long, env = "WASM_SKILL_API_KEY_ENV", value_name = "NAME", hide_env_values = true)]
    api_key_env: Option<String>,
    /// The model's reasoning: on, off, minimal, low, medium, high, xhigh or max
    #[arg(long, env = "WASM_SKILL_THINKING", value_name = "on|off|EFFORT", value_parser = thinking)]
    thinking: Option<(bool, Option<Effort>)>,
    /// Whether the model takes pictures [default: until it refuses one]
    #[arg(long, env = "WASM_SKILL_VISION", value_name = "on|off", value_parser = BoolishValueParser::new())]
    #[arg(hide_possible_values = true)]
    vision: Option<bool>,
    /// A header for each request, such as 'api-key: ${AZURE_KEY}' (repeatable)
    #[arg(long, env = "WASM_SKILL_HEADER", value_name = "NAME: VALUE", hide_env_values = true)]
    header: Vec<String>,
    /// A JSON object to merge into each request; null removes a field
    #[arg(long, env = "WASM_SKILL_EXTRA_BODY", value_name = "JSON", value_parser = object, hide_env_values = true)]
    extra_body: Option<Map<String, Value>>,
    /// Replace the opening of the system prompt
    #[arg(long, env = "WASM_SKILL_SYSTEM_PROMPT", value_name = "TEXT", hide_env_values = true)]
    system_prompt: Option<String>,
    /// The most tokens in one turn
    #[arg(long, env = "WASM_SKILL_MAX_TOKENS", value_name = "COUNT", value_parser = value_parser!(u64).range(1..))]
    max_tokens: Option<u64>,
    /// The most turns for one request [default: 50]
    #[arg(long, env = "WASM_SKILL_MAX_TURNS", value_name = "COUNT", value_parser = value_parser!(u32).range(1..))]
    max_turns: Option<u32>,
    /// Retries of a failed turn [default: 4, or 9 at a rate limit]
    #[arg(long, env = "WASM_SKILL_MAX_RETRIES", value_name = "COUNT")]
    max_retries: Option<u32>,
    /// How long the server may stay silent [default: 5m]
    #[arg(long, env = "WASM_SKILL_STALL_TIMEOUT", value_name = "TIME", value_parser = duration)]
    stall_timeout: Option<Duration>,
    /// The model's context, to compact the history before it is full
    #[arg(long, env = "WASM_SKILL_CONTEXT_WINDOW", value_name = "TOKENS", value_parser = value_parser!(u64).range(1..))]
    context_window: Option<u64>,
}

impl Model {
    /// The agent that these flags, the environment and the settings file describe.
    pub fn agent(self, host: &Host) -> Result<Agent, Error> {
        let file = host.state_dir().join("settings.toml");
        let agent = Settings::load(&file).and_then(|saved| Agent::new(self.settings()?.or(saved)));
        agent.map_err(|error| {
            Error::Invalid(match error {
                AgentError::NoModel => format!(
                    "{error}. Name a model and where it runs:\n  \
                     --model NAME --base-url http://localhost:8080/v1\n  \
                     --model NAME --provider PROVIDER    ({})\n\
                     or set WASM_SKILL_MODEL and WASM_SKILL_BASE_URL or WASM_SKILL_PROVIDER,\n\
                     or put the same keys under [agent] in {}",
                    HttpProvider::names().skip(1).collect::<Vec<_>>().join(", "),
                    file.display()
                ),
                error => error.to_string(),
            })
        })
    }

    fn settings(self) -> Result<Settings, AgentError> {
        let mut settings = Settings::default();
        // Not a clap parser, whose errors would repeat a key.
        for header in &self.header {
            let usage = || AgentError::Settings("--header takes a name, a colon and a value".into());
            let (name, value) = header.split_once(':').ok_or_else(usage)?;
            settings.headers.get_or_insert_default().insert(name.trim().into(), value.into());
        }
        settings.provider = self.provider;
        settings.base_url = self.base_url;
        settings.model = self.model;
        settings.request_path = self.request_path;
        settings.api_key_env = self.api_key_env;
        settings.thinking = self.thinking.map(|(on, _)| on);
        settings.effort = self.thinking.and_then(|(_, effort)| effort);
        settings.vision = self.vision;
        settings.extra_body = self.extra_body;
        settings.system_prompt = self.system_prompt;
        settings.max_tokens = self.max_tokens;
        settings.max_turns = self.max_turns;
        settings.max_retries = self.max_retries;
        settings.stall_timeout = self.stall_timeout;
        settings.context_window = self.context_window;
        Ok(settings)
    }
}

fn thinking(word: &str) -> Result<(bool, Option<Effort>), AgentError> {
    match &*word.to_lowercase() {
        "on" | "true" | "t" | "yes" | "y" | "1" => Ok((true, None)),
        "off" | "false" | "f" | "no" | "n" | "0" | "none" => Ok((false, None)),
        effort => Ok((true, Some(effort.parse()?))),
    }
}

fn object(text: &str) -> serde_json::Result<Map<String, Value>> {
    serde_json::from_str(text)
}
