//! Reads the errors of many servers, and decides what each calls for.

use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use regex::Regex;
use reqwest::header::HeaderMap;
use serde_json::Value;

use super::ProviderError;
use super::endpoint::Endpoint;
use super::wire::{list, text};

const MAX_MESSAGE_CHARS: usize = 600;

/// No two servers share a code for a full context, so their words are all there is to go by.
static OVERFLOW: LazyLock<Regex> = LazyLock::new(|| {
    let limit =
        "(context (length|window|size|limit)|model (token limit|length)|max(imum)? (allowed )?(input |prompt )?length)";
    let wordings = [
        &format!("(exceed|(longer|greater|larger|more) than)[^.]{{0,40}}{limit}|{limit}[^.]{{0,12}}exceed"),
        "(prompt|input|conversation|messages?) (is |are )?too long",
        "maximum (context|prompt) length|configured context size|context (length of only|overflow)|exceed_context_size",
        "(input|prompt) token count|range of input length|reduce the length of the messages|request_too_large",
        "`inputs` tokens \\+ `max_new_tokens`|too many (input tokens|images)|too much media",
    ];
    Regex::new(&wordings.join("|").replace(' ', "[ _]")).expect("the pattern is valid")
});
/// As in "Please try again in 1.5s".
static DELAY: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?:again|retry) (?:in|after) (?:([0-9]+)m)?([0-9.]+) ?(ms|s)").expect("the pattern is valid")
});

const RATE_LIMITS: &[&str] = &["rate limit", "rate_limit", "per minute", "throttl", "overloaded", "too many requests"];
const OUT_OF_CREDIT: &[&str] = &[
    "insufficient_quota",
    "billing_",
    "insufficient balance",
    "credit balance",
    "spend cap",
    "spend limit",
    "usage limit",
];
/// DashScope's limit for each minute comes as `insufficient_quota`.
const ONLY_THROTTLED: &[&str] = &["#token-limit", "allocated quota", "allocationquota"];
const POLICY: &[&str] = &[
    "content_filter",
    "content_policy",
    "content policy",
    "cyber_policy",
    "data_inspection_failed",
    "invalid_prompt",
    "policy_violation",
    "prohibited_content",
    "usage polic",
    "flagged",
];
/// Kinds of error inside a stream, where there is no status, that would only happen again.
const FINAL_KINDS: &[&str] = &["invalid_", "authentication_error", "permission_error", "not_found", "badrequest"];

/// A request that failed.
pub(super) struct Failure {
    pub error: ProviderError,
    /// All that the server said, unless the request's content cannot be at fault.
    pub words: String,
    pub status: Option<u16>,
}

impl From<ProviderError> for Failure {
    fn from(error: ProviderError) -> Self {
        Self { error, words: String::new(), status: None }
    }
}

/// The error that a frame of a stream reports, if it reports one.
pub(super) fn in_frame(endpoint: &Endpoint, frame: &Value) -> Option<Failure> {
    let error = error_object(frame)?;
    let status = [&error["code"], &error["status"]].into_iter().find_map(Value::as_u64);
    let status = status.and_then(|code| u16::try_from(code).ok()).filter(|code| (400..600).contains(code));
    Some(classify(
        endpoint,
        format!("the server reported an error: {}", message(error)),
        status,
        error,
        &HeaderMap::new(),
    ))
}

/// The error in a response whose status is not a success.
pub(super) fn in_response(endpoint: &Endpoint, status: u16, headers: &HeaderMap, body: &[u8]) -> Failure {
    let body = serde_json::from_slice(body).unwrap_or_else(|_| Value::from(String::from_utf8_lossy(body)));
    let error = error_object(&body).unwrap_or(&body);
    classify(
        endpoint,
        format!("{} answered {status}: {}", endpoint.shown(), message(error)),
        Some(status),
        error,
        headers,
    )
}

/// The error for a successful response that held no event.
pub(super) fn not_a_stream(endpoint: &Endpoint, body: &[u8]) -> Failure {
    serde_json::from_slice(body).ok().and_then(|body| in_frame(endpoint, &body)).unwrap_or_else(|| {
        let (url, start) = (endpoint.shown(), message(&String::from_utf8_lossy(body).into()));
        ProviderError::Fatal(format!(
            "{url} did not answer with a stream of events; check --base-url. It sent: {start}"
        ))
        .into()
    })
}

fn error_object(body: &Value) -> Option<&Value> {
    let body = list(body).first().unwrap_or(body);
    [&body["error"], &body["response"]["error"], &body["choices"][0]["error"]]
        .into_iter()
        .find(|error| error.is_object() || !text(error).is_empty())
        .or((body["object"] == "error" || body["type"] == "error").then_some(body))
}

/// With the cause that OpenRouter passes on from the provider behind it.
fn message(error: &Value) -> String {
    let own = |error: &Value| {
        let whole = error["message"].as_str().or(error.as_str()).map_or_else(|| error.to_string(), str::to_owned);
        whole.trim().chars().take(MAX_MESSAGE_CHARS).collect::<String>()
    };
    let raw = &error["metadata"]["raw"];
    if raw.is_null() {
        return own(error);
    }
    let raw = serde_json::from_str(text(raw)).unwrap_or_else(|_| raw.clone());
    format!("{}: {}", own(error), own(error_object(&raw).unwrap_or(&raw)))
}

fn classify(endpoint: &Endpoint, message: String, status: Option<u16>, error: &Value, headers: &HeaderMap) -> Failure {
    let words = error.to_string().to_lowercase();
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| words.contains(phrase));
    // A limit on tokens per minute can sound like a full context.
    let is_rate_limit = matches!(status, Some(429 | 503 | 529)) || says(RATE_LIMITS);
    if status == Some(413) || (!is_rate_limit && OVERFLOW.is_match(&words)) {
        return ProviderError::overflow(message, error["n_ctx"].as_u64()).into();
    } else if says(POLICY) {
        return ProviderError::Fatal(message).into();
    }
    let retry_after = delay_in_headers(headers).or_else(|| delay_in_body(error, &words));
    let is_throttled = retry_after.is_some() || says(ONLY_THROTTLED) || endpoint.preset.name == "qwen";
    let is_temporary = match headers.get("x-should-retry").map(|hint| hint.as_bytes()) {
        Some(b"true") => true,
        Some(b"false") => false,
        _ if says(OUT_OF_CREDIT) && !is_throttled => false,
        _ => status.map_or(!says(FINAL_KINDS), |status| matches!(status, 408 | 409 | 429 | 500 | 502..)),
    };
    let error = match (is_temporary, remedy(endpoint, status, &words)) {
        (true, _) => ProviderError::Temporary { message, retry_after, is_rate_limit },
        (false, Some(remedy)) => ProviderError::Fatal(format!("{message}\n{remedy}")),
        (false, None) => ProviderError::Fatal(message),
    };
    Failure { error, words: if is_rate_limit { String::new() } else { words }, status }
}

/// None advises a setting that is already in force.
fn remedy(endpoint: &Endpoint, status: Option<u16>, words: &str) -> Option<&'static str> {
    let provider = endpoint.preset.name;
    Some(match status {
        _ if words.contains("enable-auto-tool-choice") => {
            "This server has tool calls turned off for the model. Choose another model or server."
        }
        _ if words.contains("/v1/responses") && provider != "openai-responses" => match endpoint.has_thinking_off {
            true => "Use --provider openai-responses.",
            false => "Use --provider openai-responses, or --thinking off.",
        },
        _ if words.contains("max_completion_tokens") && endpoint.preset.max_tokens_field == "max_tokens" => {
            "Use --provider openai, which sends that field, or leave --max-tokens out."
        }
        Some(300..=399) => "Redirects are not followed, since they could pass the key on. Correct --base-url.",
        Some(401) if endpoint.has_own_key => "Check the key.",
        Some(401) => "Check the key. --api-key-env names the variable that holds it.",
        Some(404) => "Check --model, and --base-url, which usually ends in /v1.",
        _ => return None,
    })
}

fn delay_in_headers(headers: &HeaderMap) -> Option<Duration> {
    let header = |name| headers.get(name)?.to_str().ok();
    header("retry-after-ms").and_then(seconds).map(|delay| delay / 1000).or_else(|| {
        let value = header("retry-after")?;
        let until = |date: SystemTime| date.duration_since(SystemTime::now()).unwrap_or_default();
        seconds(value).or_else(|| httpdate::parse_http_date(value).ok().map(until))
    })
}

fn delay_in_body(error: &Value, words: &str) -> Option<Duration> {
    list(&error["details"]).iter().find_map(|detail| seconds(text(&detail["retryDelay"]))).or_else(|| {
        let found = DELAY.captures(words)?;
        let minutes = found.get(1).and_then(|minutes| seconds(minutes.as_str())).unwrap_or_default();
        Some(minutes.saturating_mul(60).saturating_add(seconds(&found[2])? / if &found[3] == "ms" { 1000 } else { 1 }))
    })
}

fn seconds(value: &str) -> Option<Duration> {
    Duration::try_from_secs_f64(value.trim().trim_end_matches('s').parse().ok()?).ok()
}
