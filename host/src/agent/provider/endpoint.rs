//! Turns settings into the address, key and fixed fields of a request.

use serde_json::{Value, json};
use url::Url;

use super::presets::{COMPATIBLE, PRESETS, Preset};
use super::thinking::Thinking;
use super::wire::{Protocol, merge};
use crate::agent::{AgentError, Settings};

/// Read when the provider has no variable of its own, or that one is not set.
const GENERAL_KEY_VARIABLE: &str = "WASM_SKILL_API_KEY";
const ANTHROPIC_MAX_TOKENS: u64 = 16_000;

pub(super) struct Endpoint {
    pub(super) preset: &'static Preset,
    pub(super) url: Url,
    pub(super) model: String,
    /// The ways to ask for the thinking that the settings want, best first.
    pub(super) thinking: Vec<Value>,
    pub(super) has_thinking_off: bool,
    /// Whether the settings say where the key is.
    pub(super) has_own_key: bool,
    /// Merge patches for each body, in order.
    patches: Vec<Value>,
}

impl Endpoint {
    pub(super) fn new(settings: &Settings) -> Result<Self, AgentError> {
        let name = settings.provider.as_deref().unwrap_or(COMPATIBLE.name);
        let preset = PRESETS.iter().find(|preset| preset.name == name).ok_or_else(|| {
            let names: Vec<_> = PRESETS.iter().map(|preset| preset.name).collect();
            AgentError::Settings(format!("there is no provider `{name}`; choose one of {}", names.join(", ")))
        })?;
        let model = settings.model.clone().filter(|model| !model.is_empty()).ok_or(AgentError::NoModel)?;
        let base_url = settings.base_url.as_deref().or(preset.base_url).ok_or(AgentError::NoModel)?;
        let url = request_url(base_url, settings.request_path.as_deref(), preset.protocol)?;

        let required = (preset.protocol == Protocol::Anthropic).then_some(ANTHROPIC_MAX_TOKENS);
        let max_tokens = settings.max_tokens.or(required);
        let patches = [
            max_tokens.map(|tokens| json!({preset.max_tokens_field: tokens})),
            settings.extra_body.clone().map(Value::Object),
        ];
        let wish = match (settings.thinking, settings.effort) {
            (Some(false), _) => Some(Thinking::Off),
            (on, effort) => effort.map(Thinking::At).or(on.map(|_| Thinking::On)),
        };
        Ok(Self {
            preset,
            url,
            model,
            thinking: wish.map(|wish| (preset.thinking)(wish, max_tokens.unwrap_or(u64::MAX))).unwrap_or_default(),
            has_thinking_off: wish == Some(Thinking::Off),
            has_own_key: settings.api_key_env.is_some() || settings.headers.is_some(),
            patches: patches.into_iter().flatten().collect(),
        })
    }

    /// Adds the settings' fields to those that carry the conversation, with this way to ask for thinking.
    pub(super) fn complete_body(&self, mut body: Value, way: usize) -> Value {
        (self.preset.adapt)(&mut body);
        body["model"] = json!(self.model);
        self.thinking.get(way).into_iter().chain(&self.patches).for_each(|patch| merge(&mut body, patch));
        body["stream"] = json!(true);
        body
    }

    /// The key, from the variable that the settings or the provider name.
    pub(super) fn key(
        &self,
        settings: &Settings,
        variable: impl Fn(&str) -> Option<String>,
    ) -> Result<Option<String>, AgentError> {
        let read = |name: &str| variable(name).filter(|key| !key.trim().is_empty());
        if let Some(name) = &settings.api_key_env {
            // The name is not repeated, because people put the key itself here by mistake.
            let unset = "the variable that api-key-env names is not set; give the variable's name, and export the key";
            return read(name).map(Some).ok_or_else(|| AgentError::Settings(unset.into()));
        }
        match (self.preset.key_variable.and_then(read).or_else(|| read(GENERAL_KEY_VARIABLE)), self.preset.key_variable)
        {
            (None, Some(name)) if settings.base_url.is_none() => Err(AgentError::Settings(format!(
                "{} needs a key: set {name}, or name another variable with --api-key-env",
                self.preset.name
            ))),
            (key, _) => Ok(key),
        }
    }

    pub(super) fn is_loopback(&self) -> bool {
        crate::tls::is_loopback(&self.url)
    }

    /// The address for messages, without the parts that may hold a secret.
    pub(super) fn shown(&self) -> String {
        format!("{}{}", self.url.origin().ascii_serialization(), self.url.path())
    }
}

fn request_url(base_url: &str, path: Option<&str>, protocol: Protocol) -> Result<Url, AgentError> {
    let mut url =
        Url::parse(base_url).ok().filter(|url| matches!(url.scheme(), "http" | "https")).ok_or_else(|| {
            AgentError::Settings(format!(
                "the base URL `{base_url}` is not an address that starts with http:// or https://"
            ))
        })?;
    let base = url.path().trim_end_matches('/').to_owned();
    let path = path.unwrap_or(match protocol {
        Protocol::ChatCompletions => "chat/completions",
        Protocol::Responses => "responses",
        Protocol::Anthropic if base.ends_with("/v1") => "messages",
        Protocol::Anthropic => "v1/messages",
    });
    let (path, query) = path.split_once('?').map_or((path, None), |(path, query)| (path, Some(query)));
    let path = format!("/{}", path.trim_start_matches('/'));
    // People often paste the whole address as the base.
    url.set_path(&if base.ends_with(&path) { base } else { base + &path });
    if query.is_some() {
        url.set_query(query);
    }
    Ok(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn settings(provider: &str) -> Settings {
        Settings { provider: Some(provider.into()), model: Some("m".into()), ..Settings::default() }
    }

    #[test]
    fn addresses_join_as_people_write_them() {
        for (base, path, protocol, expected) in [
            ("http://h/v1/", None, Protocol::ChatCompletions, "http://h/v1/chat/completions"),
            ("http://h/v1/chat/completions", None, Protocol::ChatCompletions, "http://h/v1/chat/completions"),
            ("http://h/v1?v=1", None, Protocol::Responses, "http://h/v1/responses?v=1"),
            ("http://h", None, Protocol::Anthropic, "http://h/v1/messages"),
            ("http://h/v1", None, Protocol::Anthropic, "http://h/v1/messages"),
            ("http://h/a", Some("/b?v=2"), Protocol::ChatCompletions, "http://h/a/b?v=2"),
        ] {
            assert_eq!(request_url(base, path, protocol).unwrap().as_str(), expected);
        }
        assert!(request_url("localhost:8080", None, Protocol::Responses).is_err());
    }

    #[test]
    fn every_named_provider_has_an_address() {
        for preset in &PRESETS[1..] {
            let endpoint = Endpoint::new(&settings(preset.name)).unwrap();
            assert_eq!(endpoint.url.scheme() == "https", preset.key_variable.is_some(), "{}", preset.name);
        }
    }

    #[test]
    fn a_hosted_provider_without_a_key_names_its_variable() {
        let settings = settings("deepseek");
        let error = Endpoint::new(&settings).unwrap().key(&settings, |_| None).unwrap_err();
        assert!(error.to_string().contains("DEEPSEEK_API_KEY"));
    }
}
