//! The provider for servers that speak one of the three protocols.

use std::fmt;
use std::time::Duration;

use parking_lot::Mutex;
use reqwest::header::{ACCEPT, AUTHORIZATION, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Client, Response, redirect};
use serde_json::Value;

use super::concessions::Concessions;
use super::endpoint::Endpoint;
use super::failure::Failure;
use super::presets::PRESETS;
use super::sse::EventParser;
use super::wire::{Origin, Protocol};
use super::{Delta, OnDelta, Provider, ProviderError, Request, failure};
use crate::agent::{AgentError, Reply, Settings};
use crate::error::root_cause;

const DEFAULT_STALL_TIMEOUT: Duration = Duration::from_secs(300);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);
const MAX_ERROR_BYTES: usize = 64 << 10;
const MAX_STREAM_BYTES: usize = 256 << 20;

/// Streams turns over OpenAI Chat Completions, OpenAI Responses or Anthropic Messages.
pub struct HttpProvider {
    endpoint: Endpoint,
    client: Client,
    /// The key, and the values of the settings' headers.
    secrets: Vec<String>,
    concessions: Mutex<Concessions>,
    stall_timeout: Duration,
}

impl HttpProvider {
    /// A provider whose key, if it needs one, comes from the environment. Nothing is sent yet.
    pub fn new(settings: &Settings) -> Result<Self, AgentError> {
        let endpoint = Endpoint::new(settings)?;
        let key = endpoint.key(settings, |name| std::env::var(name).ok())?;
        Self::build(settings, endpoint, key.as_deref())
    }

    /// A provider with the given key, or with none. No key is read from the environment.
    pub fn with_key(settings: &Settings, key: Option<&str>) -> Result<Self, AgentError> {
        Self::build(settings, Endpoint::new(settings)?, key)
    }

    /// The values that [`Settings::provider`] can have.
    #[doc(hidden)]
    pub fn names() -> impl Iterator<Item = &'static str> {
        PRESETS.iter().map(|preset| preset.name)
    }

    fn build(settings: &Settings, endpoint: Endpoint, key: Option<&str>) -> Result<Self, AgentError> {
        let key = key.map(str::trim);
        let stall_timeout = settings.stall_timeout.unwrap_or(DEFAULT_STALL_TIMEOUT);
        let (mut headers, mut secrets) =
            (headers(endpoint.preset.protocol, key)?, Vec::from_iter(key.map(String::from)));
        for (name, value) in settings.headers.iter().flatten() {
            let invalid = |problem: &str| AgentError::Settings(format!("the header {name:?}: {problem}"));
            let text = crate::storage::expand_variables(value).map_err(|problem| invalid(&problem))?;
            let parsed = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(text.trim()).ok());
            let (name, mut value) = parsed.ok_or_else(|| invalid("it has a character that HTTP forbids"))?;
            if ["content-length", "content-type", "transfer-encoding"].contains(&name.as_str()) {
                return Err(invalid("it describes the request's body, which wasm-skill writes; leave it out"));
            }
            value.set_sensitive(true);
            headers.insert(name, value);
            secrets.extend(text.split_whitespace().map(String::from));
        }
        let mut builder = crate::tls::client_builder()
            .default_headers(headers)
            // On a redirect to another host, reqwest drops Authorization but keeps x-api-key.
            .redirect(redirect::Policy::none())
            .connect_timeout(CONNECT_TIMEOUT)
            .read_timeout(stall_timeout);
        if endpoint.is_loopback() {
            builder = builder.no_proxy();
            if endpoint.url.scheme() == "http" {
                // A local model should work on a system with no root certificates.
                builder = builder.tls_certs_only([]);
            }
        }
        let client = builder
            .build()
            .map_err(|error| AgentError::Settings(format!("cannot set up HTTP: {}", root_cause(&error))))?;
        let mut concessions = Concessions::default();
        concessions.pictures = (settings.vision == Some(false)).then_some(0);
        Ok(Self { endpoint, client, secrets, concessions: Mutex::new(concessions), stall_timeout })
    }

    /// Only what a server has then accepted is conceded for good.
    async fn negotiate(&self, request: Request<'_>, on_delta: OnDelta<'_>) -> Result<Reply, ProviderError> {
        let earlier = self.concessions.lock().clone();
        let (mut concessions, mut first_error) = (earlier.clone(), None);
        loop {
            let (tools, messages) = concessions.apply(request, self.endpoint.preset.protocol);
            let lesser = Request { tools: &tools, messages: &messages, ..request };
            let Failure { error, words, status } = match self.exchange(lesser, concessions.thinking, on_delta).await {
                Ok(reply) => {
                    let news = concessions.news(&earlier, self.endpoint.thinking.get(concessions.thinking));
                    news.into_iter().for_each(|message| on_delta(Delta::Warning(message)));
                    if concessions != earlier {
                        *self.concessions.lock() = concessions;
                    }
                    return Ok(reply);
                }
                Err(failure) => failure,
            };
            let is_of_request = !words.is_empty() && matches!(status, Some(400 | 404 | 415 | 422));
            if !concessions.concede(&words, is_of_request, request, self.endpoint.thinking.len()) {
                // What the server said of the user's own request tells more than what it said of a lesser one.
                return Err(first_error.filter(|_| is_of_request).unwrap_or(error));
            }
            first_error.get_or_insert(error);
        }
    }

    async fn exchange(&self, request: Request<'_>, thinking: usize, on_delta: OnDelta<'_>) -> Result<Reply, Failure> {
        let Endpoint { preset, url, model, .. } = &self.endpoint;
        let origin = Origin::new(url.as_str(), model, request);
        let body = self.endpoint.complete_body(preset.protocol.encode(request, &origin), thinking);
        let response = self.client.post(url.clone()).json(&body).send().await.map_err(|error| self.broken(&error))?;
        if !response.status().is_success() {
            return Err(self.rejection(response).await);
        }
        let mut reply = self.read_stream(response, on_delta).await?;
        origin.stamp(&mut reply);
        Ok(reply)
    }

    async fn rejection(&self, mut response: Response) -> Failure {
        let mut body = Vec::new();
        while body.len() < MAX_ERROR_BYTES
            && let Ok(Some(chunk)) = response.chunk().await
        {
            body.extend(chunk);
        }
        failure::in_response(&self.endpoint, response.status().as_u16(), response.headers(), &body)
    }

    async fn read_stream(&self, mut response: Response, on_delta: OnDelta<'_>) -> Result<Reply, Failure> {
        let mut decoder = self.endpoint.preset.protocol.decoder();
        let mut parser = EventParser::default();
        let (mut received, mut any_event) = (0, false);
        let mut cause = Failure::from(ProviderError::temporary("the stream ended before the turn was finished"));
        let mut has_begun = false;
        'stream: loop {
            // A break in the connection is no failure if it comes after the finish, so the decoder gets the last word.
            let chunk = response.chunk().await.unwrap_or_else(|error| {
                cause = self.broken(&error).into();
                None
            });
            let events = match &chunk {
                Some(chunk) => parser.feed(chunk)?,
                None => parser.finish().into_iter().collect(),
            };
            for event in events {
                any_event = true;
                if event == "[DONE]" {
                    break 'stream;
                }
                let frame: Value = match serde_json::from_str(&event) {
                    Ok(frame) => frame,
                    Err(_) if chunk.is_none() => break 'stream,
                    Err(error) => {
                        return Err(ProviderError::temporary(format!("the server sent broken JSON: {error}")).into());
                    }
                };
                if let Some(failure) = failure::in_frame(&self.endpoint, &frame) {
                    // A server that has begun the turn has accepted the request.
                    return Err(if has_begun { failure.error.into() } else { failure });
                }
                has_begun = true;
                if decoder.frame(&frame, on_delta)? {
                    break 'stream;
                }
            }
            let Some(chunk) = chunk else { break };
            received += chunk.len();
            if received > MAX_STREAM_BYTES {
                return Err(ProviderError::Fatal("the server sent more than 256 MiB for one turn".into()).into());
            }
        }
        if !any_event && !parser.stray().is_empty() {
            cause = failure::not_a_stream(&self.endpoint, parser.stray());
        }
        decoder.finish().ok_or(cause)
    }

    fn broken(&self, error: &reqwest::Error) -> ProviderError {
        let (url, cause) = (self.endpoint.shown(), root_cause(error));
        if error.is_connect() && self.endpoint.is_loopback() {
            ProviderError::Fatal(format!("cannot reach {url}: {cause}. Start the server, or correct --base-url."))
        } else if error.is_connect() {
            ProviderError::temporary(format!("cannot reach {url}: {cause}"))
        } else if error.is_timeout() {
            let limit = humantime::format_duration(self.stall_timeout);
            ProviderError::temporary(format!(
                "{url} sent nothing for {limit}; a slow model needs a longer --stall-timeout"
            ))
        } else {
            ProviderError::temporary(format!("the connection to {url} broke: {cause}"))
        }
    }

    /// Some servers quote the key in their errors, which end up in logs.
    fn without_key(&self, mut error: ProviderError) -> ProviderError {
        let (ProviderError::Temporary { message, .. }
        | ProviderError::Overflow { message, .. }
        | ProviderError::Fatal(message)) = &mut error;
        // Local servers take any word as a key, and hiding a word would garble the message.
        for key in self.secrets.iter().filter(|key| key.len() >= 12) {
            *message = message.replace(key, "[key]");
        }
        error
    }
}

impl Provider for HttpProvider {
    async fn complete(
        &self,
        request: Request<'_>,
        on_delta: &(dyn Fn(Delta) + Send + Sync),
    ) -> Result<Reply, ProviderError> {
        self.negotiate(request, on_delta).await.map_err(|error| self.without_key(error))
    }
}

impl fmt::Debug for HttpProvider {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "HttpProvider({} at {})", self.endpoint.model, self.endpoint.shown())
    }
}

fn headers(protocol: Protocol, key: Option<&str>) -> Result<HeaderMap, AgentError> {
    let mut headers = HeaderMap::new();
    headers.insert(ACCEPT, HeaderValue::from_static("text/event-stream"));
    if protocol == Protocol::Anthropic {
        headers.insert("anthropic-version", HeaderValue::from_static("2023-06-01"));
    }
    if let Some(key) = key {
        let (name, value) = match protocol {
            Protocol::Anthropic => (HeaderName::from_static("x-api-key"), key.to_owned()),
            _ => (AUTHORIZATION, format!("Bearer {key}")),
        };
        let mut value = HeaderValue::try_from(value)
            .map_err(|_| AgentError::Settings("the key holds a line break or another control character".into()))?;
        value.set_sensitive(true);
        headers.insert(name, value);
    }
    Ok(headers)
}
