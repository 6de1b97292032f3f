//! Which model to use and how, and the user's file that says so.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

use super::AgentError;

const VERSION: i64 = 1;
const MAX_FILE_BYTES: u64 = 1 << 20;

/// The agent's settings. Each one that is `None` takes its default.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct Settings {
    /// One of [`HttpProvider::names`](super::HttpProvider::names). Default: `openai-compatible`.
    pub provider: Option<String>,
    /// The server's address, such as `http://localhost:8080/v1`. Default: the provider's.
    pub base_url: Option<String>,
    /// What follows the base URL in a request. Default: the protocol's.
    pub request_path: Option<String>,
    /// The model's name. There is no default.
    pub model: Option<String>,
    /// The environment variable that holds the key. Default: the provider's.
    pub api_key_env: Option<String>,
    /// Turns reasoning on or off. Default: the server decides.
    #[serde(deserialize_with = "switch_or_effort")]
    pub thinking: Option<bool>,
    /// How much to reason, unless `thinking` is off. In a file it is the value of `thinking`.
    #[serde(skip)]
    pub effort: Option<Effort>,
    /// Whether the model takes pictures. Default: it gets them until it refuses one.
    pub vision: Option<bool>,
    /// More headers for each request. `${NAME}` in a value is that environment variable.
    pub headers: Option<BTreeMap<String, String>>,
    /// Merged into each request's body. A `null` removes a field.
    pub extra_body: Option<Map<String, Value>>,
    /// The most tokens in one turn. Default: the server decides, or 16,000 where it must be told.
    pub max_tokens: Option<u64>,
    /// How long the server may stay silent. Default: five minutes.
    #[serde(deserialize_with = "duration")]
    pub stall_timeout: Option<Duration>,
    /// Replaces the opening of the system prompt. The catalog of skills still follows it.
    pub system_prompt: Option<String>,
    /// The most turns of the model for one request. Default: 50.
    pub max_turns: Option<u32>,
    /// How often a failed turn is tried again. Default: 4.
    pub max_retries: Option<u32>,
    /// The model's context in tokens, to compact before it is full. Default: compact when the server says so.
    pub context_window: Option<u64>,
}

/// How much a model is to reason. One that lacks a level gets the nearest that it has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
#[expect(missing_docs)]
pub enum Effort {
    Minimal,
    Low,
    Medium,
    High,
    Xhigh,
    Max,
}

impl std::str::FromStr for Effort {
    type Err = AgentError;

    fn from_str(name: &str) -> Result<Self, AgentError> {
        let problem = |_| AgentError::Settings("give on, off, minimal, low, medium, high, xhigh or max".into());
        serde_json::from_value(name.to_lowercase().into()).map_err(problem)
    }
}

#[derive(Deserialize)]
struct Versioned {
    version: Option<i64>,
    #[serde(default)]
    agent: Value,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SettingsFile {
    #[serde(rename = "version")]
    _version: Option<i64>,
    #[serde(default)]
    agent: Settings,
}

impl Settings {
    /// Reads the `[agent]` table of a settings file. A file that does not exist sets nothing.
    pub fn load(path: &Path) -> Result<Self, AgentError> {
        let invalid = |problem: String| AgentError::Settings(format!("{}: {problem}", path.display()));
        let mut bytes = Vec::new();
        match std::fs::File::open(path).and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Self::default()),
            Err(error) => Err(invalid(error.to_string())),
            Ok(length) if length as u64 > MAX_FILE_BYTES => Err(invalid("it is larger than 1 MiB".into())),
            Ok(_) => Self::parse(&bytes).map_err(invalid),
        }
    }

    fn parse(bytes: &[u8]) -> Result<Self, String> {
        let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
        if malformed {
            return Err("it is not UTF-8 text; save it as UTF-8".into());
        }
        let describe = |error: toml::de::Error| error.to_string().trim_end().to_owned();
        // The version comes first, so that a newer file is not refused for its new keys.
        let Versioned { version, agent } = toml::from_str(&text).map_err(describe)?;
        let effort = agent["thinking"].as_str().and_then(|name| name.parse().ok());
        match version {
            None | Some(VERSION) => {
                Self { effort, ..toml::from_str::<SettingsFile>(&text).map_err(describe)?.agent }.without_zeros()
            }
            Some(other) => {
                Err(format!("it has version {other}, and this wasm-skill reads version {VERSION}; upgrade it"))
            }
        }
    }

    /// People write 0 for "no limit", which would make every request fail.
    fn without_zeros(self) -> Result<Self, String> {
        let zeros = [
            ("max-tokens", self.max_tokens == Some(0)),
            ("max-turns", self.max_turns == Some(0)),
            ("context-window", self.context_window == Some(0)),
            ("stall-timeout", self.stall_timeout == Some(Duration::ZERO)),
        ];
        match zeros.iter().find(|(_, is_zero)| *is_zero) {
            Some((key, _)) => Err(format!("`{key}` must be more than 0; leave it out to get the default")),
            None => Ok(self),
        }
    }

    /// These settings, with `fallback` filling the gaps.
    ///
    /// If the two name different servers, nothing about the fallback's server is taken: a key meant for one server
    /// must not reach another.
    #[must_use]
    pub fn or(self, fallback: Self) -> Self {
        let differs = |ours: &Option<String>, theirs| ours.is_some() && ours != theirs;
        let other_server = (fallback.provider.is_some() || fallback.base_url.is_some())
            && (differs(&self.provider, &fallback.provider) || differs(&self.base_url, &fallback.base_url));
        let server = if other_server { Self::default() } else { fallback.clone() };
        Self {
            provider: self.provider.or(server.provider),
            base_url: self.base_url.or(server.base_url),
            request_path: self.request_path.or(server.request_path),
            api_key_env: self.api_key_env.or(server.api_key_env),
            extra_body: self.extra_body.or(server.extra_body),
            headers: self.headers.or(server.headers),
            effort: self.effort.or(fallback.effort.filter(|_| self.thinking.is_none())),
            vision: self.vision.or(fallback.vision),
            model: self.model.or(fallback.model),
            thinking: self.thinking.or(fallback.thinking.filter(|_| self.effort.is_none())),
            max_tokens: self.max_tokens.or(fallback.max_tokens),
            stall_timeout: self.stall_timeout.or(fallback.stall_timeout),
            system_prompt: self.system_prompt.or(fallback.system_prompt),
            max_turns: self.max_turns.or(fallback.max_turns),
            max_retries: self.max_retries.or(fallback.max_retries),
            context_window: self.context_window.or(fallback.context_window),
        }
    }
}

fn switch_or_effort<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<bool>, D::Error> {
    match Value::deserialize(deserializer)? {
        Value::Null => Ok(None),
        Value::Bool(on) => Ok(Some(on)),
        word if word == "on" || word == "off" => Ok(Some(word == "on")),
        word => {
            word.as_str().unwrap_or_default().parse::<Effort>().map(|_| Some(true)).map_err(serde::de::Error::custom)
        }
    }
}

fn duration<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Duration>, D::Error> {
    humantime::parse_duration(&String::deserialize(deserializer)?).map(Some).map_err(serde::de::Error::custom)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn parse(text: &str) -> Result<Settings, String> {
        Settings::parse(text.as_bytes())
    }

    #[test]
    fn reads_a_file_saved_on_windows() {
        let text =
            "\u{feff}version = 1\r\n[agent]\r\nmodel = \"m\"\r\nstall-timeout = \"90s\"\r\nextra-body.a.b = 1\r\n";
        let settings = parse(text).unwrap();
        assert_eq!(settings.model.as_deref(), Some("m"));
        assert_eq!(settings.stall_timeout, Some(Duration::from_secs(90)));
        assert_eq!(Value::from(settings.extra_body.clone().unwrap()), json!({"a": {"b": 1}}));
        let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(Settings::parse(&utf16).unwrap(), settings);
    }

    #[test]
    fn an_unknown_key_is_named_with_the_known_ones() {
        let error = parse("[agent]\nbase_url = 'x'").unwrap_err();
        assert!(error.contains("line 2") && error.contains("`base_url`") && error.contains("`base-url`"), "{error}");
        assert!(parse("model = 'x'").unwrap_err().contains("`agent`"));
    }

    #[test]
    fn thinking_is_a_switch_or_an_effort() {
        let read = |value: &str| parse(&format!("[agent]\nthinking = {value}")).map(|it| (it.thinking, it.effort));
        assert_eq!((read("false"), read("'on'")), (Ok((Some(false), None)), Ok((Some(true), None))));
        assert_eq!(read("'high'"), Ok((Some(true), Some(Effort::High))));
        assert!(read("'lots'").unwrap_err().contains("medium"));
    }

    #[test]
    fn a_limit_of_zero_is_refused() {
        assert!(parse("[agent]\nmax-turns = 0").unwrap_err().contains("`max-turns` must be more than 0"));
        assert_eq!(parse("[agent]\nmax-retries = 0").unwrap().max_retries, Some(0));
    }

    #[test]
    fn a_newer_version_is_refused_before_its_keys_are() {
        assert!(parse("version = 2\nnew-key = 1").unwrap_err().contains("has version 2"));
    }

    #[test]
    fn a_key_does_not_follow_to_another_server() {
        let file = parse("[agent]\nprovider = 'deepseek'\napi-key-env = 'KEY'\nmodel = 'm'").unwrap();
        let elsewhere = parse("[agent]\nbase-url = 'http://localhost:1'").unwrap().or(file.clone());
        assert_eq!((elsewhere.provider, elsewhere.api_key_env, elsewhere.model), (None, None, Some("m".into())));
        let same = parse("[agent]\nprovider = 'deepseek'\nmodel = 'n'").unwrap().or(file);
        assert_eq!((same.api_key_env, same.model), (Some("KEY".into()), Some("n".into())));
    }
}
