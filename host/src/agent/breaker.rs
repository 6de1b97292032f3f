//! Pauses what keeps failing, so that the model looks for another way.
//!
//! Time is counted in turns of the model: one that is stuck does not wait, however long a pause is.

use std::collections::HashMap;

use serde_json::Value;

/// Turns in a row in which a target must fail before it is paused.
const THRESHOLD: u32 = 4;
const FIRST_PAUSE: u32 = 2;
const LONGEST_PAUSE: u32 = 16;

/// What a call is aimed at. One broken function or script must not pause `call` or `bash` as a whole.
pub(super) fn target(tool: &str, arguments: &Value) -> String {
    let field = |name: &str| arguments[name].as_str().unwrap_or_default();
    let parts: Vec<&str> = match tool {
        "call" => vec![field("skill"), field("function")],
        "bash" => field("command").rsplit("&&").next().unwrap_or_default().split_whitespace().take(2).collect(),
        "activate_skill" => vec![field("name")],
        "read" | "write" | "edit" => vec![field("path")],
        "fetch" => field("url").split('/').skip(2).take(1).collect(),
        _ => Vec::new(),
    };
    format!("{tool} {}", parts.join(" ")).trim_end().to_owned()
}

#[derive(Default)]
struct Failing {
    turns: u32,
    last_turn: Option<u32>,
    paused_until: u32,
}

/// Lives for one request. The user's next one starts afresh, since they may have mended the cause.
#[derive(Default)]
pub(super) struct Breaker {
    failing: HashMap<String, Failing>,
}

impl Breaker {
    /// What to tell the model in place of running the target, if it is paused.
    pub(super) fn refusal(&self, target: &str, turn: u32) -> Option<String> {
        let failing = self.failing.get(target).filter(|failing| failing.last_turn != Some(turn))?;
        let left = failing.paused_until.checked_sub(turn)?;
        Some(format!("Not run. {}", notice(target, failing.turns, left)))
    }

    /// Counts a result, and returns a notice if that pauses the target.
    pub(super) fn record(&mut self, target: &str, turn: u32, failed: bool) -> Option<String> {
        if !failed {
            self.failing.remove(target);
            return None;
        }
        let failing = self.failing.entry(target.to_owned()).or_default();
        if failing.last_turn.replace(turn) == Some(turn) {
            return None;
        }
        failing.turns += 1;
        let pause = FIRST_PAUSE.saturating_mul(2u32.saturating_pow(failing.turns.checked_sub(THRESHOLD)?));
        failing.paused_until = turn.saturating_add(pause.min(LONGEST_PAUSE));
        Some(notice(target, failing.turns, failing.paused_until - turn))
    }

    /// A change to the files may be the fix, as when a test fails until the code is right.
    pub(super) fn reset(&mut self) {
        self.failing.clear();
    }
}

fn notice(target: &str, failures: u32, turns_left: u32) -> String {
    let until = match turns_left {
        0 => "your next turn".to_owned(),
        turns => format!("{turns} more of your turns have passed"),
    };
    format!(
        "`{target}` has failed {failures} times in a row and is paused until {until}. Try another way, or tell the user."
    )
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn pauses_grow_until_a_success() {
        let mut breaker = Breaker::default();
        let mut ran = Vec::new();
        for turn in 1..=14 {
            if breaker.refusal("t", turn).is_none() {
                ran.push(turn);
                breaker.record("t", turn, turn < 12);
            }
        }
        assert_eq!(ran, [1, 2, 3, 4, 7, 12, 13, 14]);
    }

    #[test]
    fn many_failures_in_one_turn_count_once() {
        let mut breaker = Breaker::default();
        assert!((0..10).all(|_| breaker.record("t", 1, true).is_none()));
        assert_eq!(breaker.refusal("t", 2), None);
    }

    #[test]
    fn a_target_is_narrower_than_its_tool() {
        assert_eq!(target("bash", &json!({"command": "cd x && python a.py --flag"})), "bash python a.py");
        assert_eq!(target("call", &json!({"skill": "s", "function": "f"})), "call s f");
        assert_eq!(target("fetch", &json!({"url": "https://example.com/a"})), "fetch example.com");
        assert_eq!(target("custom", &json!({"path": "p"})), "custom");
    }
}
