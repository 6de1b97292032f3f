//! How much a model is to reason, in each provider's fields.
//!
//! Models of one provider differ in what they accept, and no list of them stays true. So each function gives the ways
//! to ask, best first, and the next is tried when the server refuses one.

use serde_json::{Value, json};

use crate::agent::Effort;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Thinking {
    Off,
    On,
    At(Effort),
}

/// From the wish and the most tokens in a turn.
pub(super) type Ways = fn(Thinking, u64) -> Vec<Value>;

impl Thinking {
    /// The names of efforts, from the nearest to the farthest.
    fn efforts(self) -> impl Iterator<Item = &'static str> {
        let names = match self {
            Self::Off => "none minimal low",
            Self::At(Effort::Minimal) => "minimal low",
            Self::At(Effort::Low) => "low",
            Self::On | Self::At(Effort::Medium) => "medium",
            Self::At(Effort::High) => "high",
            Self::At(Effort::Xhigh) => "xhigh high",
            Self::At(Effort::Max) => "max xhigh high",
        };
        names.split(' ')
    }

    fn budget(self) -> u64 {
        match self {
            Self::Off | Self::At(Effort::Minimal) => 1024,
            Self::At(Effort::Low) => 2048,
            Self::On | Self::At(Effort::Medium) => 8192,
            Self::At(Effort::High) => 16_384,
            Self::At(Effort::Xhigh | Effort::Max) => 32_768,
        }
    }

    /// `switch`, first with an effort if one was named.
    fn beside(self, switch: Value) -> Vec<Value> {
        let with_effort = |effort: &str| {
            let mut both = switch.clone();
            both["reasoning_effort"] = effort.into();
            both
        };
        let efforts = self.efforts().filter(|_| matches!(self, Self::At(_)));
        efforts.map(with_effort).chain([switch.clone()]).collect()
    }
}

pub(super) fn chat_template(wish: Thinking, _: u64) -> Vec<Value> {
    wish.beside(json!({"chat_template_kwargs": {"enable_thinking": wish != Thinking::Off}}))
}

pub(super) fn reasoning_effort(wish: Thinking, _: u64) -> Vec<Value> {
    wish.efforts().map(|effort| json!({"reasoning_effort": effort})).collect()
}

pub(super) fn responses(wish: Thinking, _: u64) -> Vec<Value> {
    // Summaries need a verified organisation.
    let summed_up = wish.efforts().filter(|_| wish != Thinking::Off).map(|it| json!({"effort": it, "summary": "auto"}));
    summed_up.chain(wish.efforts().map(|it| json!({"effort": it}))).map(|it| json!({"reasoning": it})).collect()
}

pub(super) fn anthropic(wish: Thinking, max_tokens: u64) -> Vec<Value> {
    // Without `display`, newer models stream no reasoning.
    let adaptive = json!({"type": "adaptive", "display": "summarized"});
    let at = |effort: &str| json!({"thinking": adaptive, "output_config": {"effort": effort}});
    // The budget is a part of the turn's tokens, and the answer needs some.
    let budget = wish.budget().min(max_tokens / 4 * 3).max(1024);
    let budgeted = json!({"thinking": {"type": "enabled", "budget_tokens": budget}});
    match wish {
        Thinking::Off => vec![json!({"thinking": {"type": "disabled"}}), json!({"output_config": {"effort": "low"}})],
        Thinking::On => vec![json!({"thinking": adaptive}), budgeted],
        Thinking::At(_) => wish.efforts().filter(|it| *it != "minimal").map(at).chain([budgeted]).collect(),
    }
}

pub(super) fn deepseek(wish: Thinking, _: u64) -> Vec<Value> {
    wish.beside(json!({"thinking": {"type": if wish == Thinking::Off { "disabled" } else { "enabled" }}}))
}

pub(super) fn qwen(wish: Thinking, _: u64) -> Vec<Value> {
    let budgeted =
        matches!(wish, Thinking::At(_)).then(|| json!({"enable_thinking": true, "thinking_budget": wish.budget()}));
    budgeted.into_iter().chain([json!({"enable_thinking": wish != Thinking::Off})]).collect()
}

pub(super) fn openrouter(wish: Thinking, _: u64) -> Vec<Value> {
    let switch = (!matches!(wish, Thinking::At(_))).then(|| json!({"enabled": wish == Thinking::On}));
    let efforts = wish.efforts().filter(|it| *it != "none").map(|effort| json!({"effort": effort}));
    switch.into_iter().chain(efforts).map(|it| json!({"reasoning": it})).collect()
}
