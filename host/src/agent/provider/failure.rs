//! Reads the errors of many servers, and decides what each calls for.

use std::time::{Duration, SystemTime};

use reqwest::header::HeaderMap;
use serde_json::Value;

use super::ProviderError;
use super::wire::{Protocol, list, text};

const MAX_MESSAGE_CHARS: usize = 600;

/// No two servers share a code for a full context, so their words are all there is to go by.
const OVERFLOW: &[&str] = &[
    "context_length_exceeded",
    "exceed_context_size_error",
    "exceeds the context window",
    "input token count",
    "maximum context length",
    "prompt is too long",
    "range of input length should be",
    "request_too_large",
];
const OUT_OF_CREDIT: &[&str] = &["insufficient_quota", "billing_error", "insufficient balance"];
/// Kinds of error inside a stream, where there is no status, that would only happen again.
const FINAL_KINDS: &[&str] = &["invalid_", "authentication_error", "permission_error", "not_found", "badrequest"];
const REMEDIES: &[(&str, &str)] = &[
    ("enable-auto-tool-choice", "This server has tool calls turned off for the model. Choose another model or server."),
    ("/v1/responses", "Use --provider openai-responses, or --thinking off."),
    ("max_completion_tokens", "Use --provider openai, which sends that field, or leave --max-tokens out."),
];

/// The error that a frame of a stream reports, if it reports one.
pub(super) fn in_frame(frame: &Value) -> Option<ProviderError> {
    let error = error_object(frame)?;
    let status = [&error["code"], &error["status"]].into_iter().find_map(Value::as_u64);
    let status = status.and_then(|code| u16::try_from(code).ok()).filter(|code| (400..600).contains(code));
    Some(classify(format!("the server reported an error: {}", message(error)), status, error, None))
}

/// The error in a response whose status is not a success.
pub(super) fn in_response(
    protocol: Protocol,
    url: &str,
    status: u16,
    headers: &HeaderMap,
    body: &[u8],
) -> ProviderError {
    let body = serde_json::from_slice(body).unwrap_or_else(|_| Value::from(String::from_utf8_lossy(body)));
    let error = error_object(&body).unwrap_or(&body);
    let summary = format!("{url} answered {status}: {}", message(error));
    match classify(summary, Some(status), error, retry_after(headers)) {
        // Anthropic sends a delay with every rate limit, and none when a spending cap is reached.
        ProviderError::Temporary { message, retry_after: None } if status == 429 && protocol == Protocol::Anthropic => {
            ProviderError::Fatal(message)
        }
        error => error,
    }
}

/// The error for a successful response that held no event.
pub(super) fn not_a_stream(url: &str, body: &[u8]) -> ProviderError {
    serde_json::from_slice(body).ok().and_then(|body| in_frame(&body)).unwrap_or_else(|| {
        let start = message(&String::from_utf8_lossy(body).into());
        ProviderError::Fatal(format!(
            "{url} did not answer with a stream of events; check --base-url. It sent: {start}"
        ))
    })
}

fn error_object(body: &Value) -> Option<&Value> {
    let body = list(body).first().unwrap_or(body);
    [&body["error"], &body["response"]["error"], &body["choices"][0]["error"]]
        .into_iter()
        .find(|error| error.is_object() || !text(error).is_empty())
        .or((body["object"] == "error" || body["type"] == "error").then_some(body))
}

fn message(error: &Value) -> String {
    let whole = error["message"].as_str().or(error.as_str()).map_or_else(|| error.to_string(), str::to_owned);
    whole.trim().chars().take(MAX_MESSAGE_CHARS).collect()
}

fn classify(message: String, status: Option<u16>, error: &Value, retry_after: Option<Duration>) -> ProviderError {
    let whole = error.to_string().to_lowercase();
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| whole.contains(phrase));
    // A limit on tokens per minute can sound like a full context.
    if status == Some(413) || (status != Some(429) && says(OVERFLOW)) {
        return ProviderError::overflow(message, error["n_ctx"].as_u64());
    }
    let temporary = status.map_or(!says(FINAL_KINDS), |status| matches!(status, 408 | 409 | 429 | 500 | 502..));
    if temporary && !says(OUT_OF_CREDIT) {
        let in_body = || list(&error["details"]).iter().find_map(|detail| seconds(text(&detail["retryDelay"])));
        return ProviderError::Temporary { message, retry_after: retry_after.or_else(in_body) };
    }
    let remedy = REMEDIES.iter().find(|(sign, _)| whole.contains(sign)).map(|(_, remedy)| *remedy).or(match status {
        Some(300..=399) => Some("Redirects are not followed, since they could pass the key on. Correct --base-url."),
        Some(401) => Some("Check the key. --api-key-env names the variable that holds it."),
        Some(404) => Some("Check --model, and --base-url, which usually ends in /v1."),
        _ => None,
    });
    ProviderError::Fatal(remedy.map_or(message.clone(), |remedy| format!("{message}\n{remedy}")))
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let header = |name| headers.get(name)?.to_str().ok();
    header("retry-after-ms").and_then(seconds).map(|delay| delay / 1000).or_else(|| {
        let value = header("retry-after")?;
        let until = |date: SystemTime| date.duration_since(SystemTime::now()).unwrap_or_default();
        seconds(value).or_else(|| httpdate::parse_http_date(value).ok().map(until))
    })
}

fn seconds(value: &str) -> Option<Duration> {
    Duration::try_from_secs_f64(value.trim().trim_end_matches('s').parse().ok()?).ok()
}
