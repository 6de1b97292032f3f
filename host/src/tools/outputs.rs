//! The whole text of the results that were cut, which `read` knows as `output:1`, `output:2` and so on.

use std::collections::VecDeque;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::Mutex;

use super::paging::{PAGE_BYTES, Position, head};
use crate::files::Space;

/// How much of a cut output comes from its end, where errors and summaries are.
const TAIL_BYTES: usize = 8_000;
/// Older outputs are dropped to stay under this. The newest is always kept.
const KEPT_BYTES: usize = 32 << 20;
/// The page and the tail of a short error. Claude Code cuts one near 11,000 characters.
const SHORT_ERROR_BYTES: (usize, usize) = (7_000, 4_000);
const PREFIX: &str = "output:";

#[derive(Default)]
pub(super) struct Outputs {
    /// A client's conversation keeps them on disk, within its share. Any other keeps them in `memory`.
    space: Option<Arc<Space>>,
    memory: Mutex<Kept>,
    pub short_errors: AtomicBool,
}

#[derive(Default)]
struct Kept {
    texts: VecDeque<Arc<str>>,
    dropped: u64,
    bytes: usize,
}

impl Outputs {
    pub fn new(space: Option<Arc<Space>>) -> Self {
        Self { space, ..Self::default() }
    }

    /// `text` if it is short, or else its two ends and how to read what lies between.
    pub async fn cut(&self, text: String, is_error: bool) -> String {
        let is_short = is_error && self.short_errors.load(Relaxed);
        let (page, tail) = if is_short { SHORT_ERROR_BYTES } else { (PAGE_BYTES, TAIL_BYTES) };
        if text.len() <= page {
            return text;
        }
        let head = head(&text, page - tail).to_owned();
        let tail = &text[text.ceil_char_boundary(text.len() - tail)..];
        let tail = tail.split_once('\n').map(|(_, lines)| lines).filter(|lines| !lines.is_empty()).unwrap_or(tail);
        let (omitted, next) = (text.len() - head.len() - tail.len(), Position::of(&text, head.len()).as_arguments());
        let tail = tail.to_owned();
        let rest = match self.keep(text).await {
            Ok(number) => format!("For them, `read` path=\"{PREFIX}{number}\" {next}"),
            Err(error) => format!("They cannot be kept: {error}"),
        };
        format!("{head}\n[{omitted} bytes are left out. {rest}.]\n{tail}")
    }

    /// `None` when `path` does not name an output.
    pub async fn get(&self, path: &str) -> Option<Result<Arc<str>, String>> {
        let number: u64 = path.strip_prefix(PREFIX)?.parse().ok()?;
        let text = match self.space.clone() {
            Some(space) => tokio::task::spawn_blocking(move || space.result(number).ok().map(Into::into)).await.ok()?,
            None => {
                let kept = self.memory.lock();
                number.checked_sub(kept.dropped + 1).and_then(|index| kept.texts.get(index as usize).cloned())
            }
        };
        Some(text.ok_or_else(|| format!("{path} is no longer kept. Run the tool again if you need it.")))
    }

    async fn keep(&self, text: String) -> io::Result<u64> {
        if let Some(space) = self.space.clone() {
            return tokio::task::spawn_blocking(move || space.keep_result(&text)).await?;
        }
        let kept = &mut *self.memory.lock();
        kept.bytes += text.len();
        while kept.bytes > KEPT_BYTES
            && let Some(oldest) = kept.texts.pop_front()
        {
            kept.bytes -= oldest.len();
            kept.dropped += 1;
        }
        kept.texts.push_back(text.into());
        Ok(kept.dropped + kept.texts.len() as u64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn old_outputs_make_room_and_keep_their_numbers() {
        let outputs = Outputs::default();
        assert_eq!(outputs.cut("short".into(), false).await, "short");
        assert!(outputs.cut("汉".repeat(KEPT_BYTES / 3), false).await.contains("\"output:1\" offset=1 column=7334"));
        assert!(outputs.cut("b".repeat(PAGE_BYTES + 1), false).await.contains("\"output:2\""));
        assert!(outputs.get("output:1").await.unwrap().is_err());
        assert!(outputs.get("output:2").await.unwrap().unwrap().starts_with('b'));
        assert!(outputs.get("output:notes.txt").await.is_none());
    }
}
