//! Rough sizes in tokens, for when the provider has not counted.

use super::{Message, Request};

/// Four bytes of English, or a little more than one Chinese character.
pub(super) const BYTES_PER_TOKEN: usize = 4;
/// What a chat template puts around each message.
const MESSAGE_OVERHEAD: u64 = 4;
/// Anthropic's figure. Others count fewer tokens.
const PIXELS_PER_TOKEN: u64 = 750;

pub(super) fn in_text(text: &str) -> u64 {
    (text.len() / BYTES_PER_TOKEN) as u64
}

/// Without their pictures, which servers count in very different ways.
pub(super) fn in_messages(messages: &[Message]) -> u64 {
    let content = |message: &Message| match message {
        Message::User(text) => in_text(text),
        Message::Tool(result) => in_text(&result.text),
        Message::Picture(_) => 0,
        Message::Assistant(reply) => {
            in_text(&reply.text) + reply.calls.iter().map(|call| in_text(&call.arguments)).sum::<u64>()
        }
    };
    messages.iter().map(|message| content(message) + MESSAGE_OVERHEAD).sum()
}

pub(super) fn in_pictures(messages: &[Message]) -> u64 {
    let sizes = messages.iter().flat_map(Message::pictures).map(|picture| picture.size());
    sizes.map(|(width, height)| u64::from(width) * u64::from(height) / PIXELS_PER_TOKEN).sum()
}

pub(super) fn in_request(request: Request<'_>) -> u64 {
    let tools = request.tools.iter().map(|tool| in_text(&tool.description) + in_text(&tool.input_schema.to_string()));
    in_text(request.system) + tools.sum::<u64>() + in_messages(request.messages)
}

/// The provider's latest count, plus an estimate of what has come since.
pub(super) fn in_context(request: Request<'_>) -> u64 {
    let counted = request.messages.iter().enumerate().rev().find_map(|(position, message)| match message {
        Message::Assistant(reply) if reply.usage.input_tokens > 0 => {
            let later = &request.messages[position + 1..];
            let since = in_messages(later) + in_pictures(later);
            Some(reply.usage.input_tokens.saturating_add(reply.usage.output_tokens).saturating_add(since))
        }
        _ => None,
    });
    counted.unwrap_or_else(|| in_request(request) + in_pictures(request.messages))
}
