//! Messages for whoever watches the call. They are not part of its result, and count against the output limit.
//!
//! ```
//! use wasm_skill_sdk::report;
//!
//! let chapters = ["one.md", "two.md"];
//! report::info(format!("found {} chapters", chapters.len()));
//! for (done, chapter) in (1..).zip(chapters) {
//!     report::progress(done, Some(2), chapter);
//! }
//! ```

use std::fmt::Display;

use crate::host::{self, report::Level};

/// Reports a detail that helps to find a fault.
pub fn debug(message: impl Display) {
    log(Level::Debug, "debug", &message.to_string());
}

/// Reports what the skill is doing.
pub fn info(message: impl Display) {
    log(Level::Info, "info", &message.to_string());
}

/// Reports something that may be wrong.
pub fn warn(message: impl Display) {
    log(Level::Warn, "warn", &message.to_string());
}

/// Reports something that is wrong. The call goes on.
pub fn error(message: impl Display) {
    log(Level::Error, "error", &message.to_string());
}

/// Reports that `done` steps are finished, out of `total` if that is known.
pub fn progress(done: u64, total: Option<u64>, message: impl Display) {
    if host::PRESENT {
        host::report::progress(done, total, &message.to_string());
    } else {
        eprintln!("{done}/{}: {message}", total.map_or("?".into(), |total| total.to_string()));
    }
}

fn log(level: Level, label: &str, message: &str) {
    if host::PRESENT {
        host::report::log(level, message);
    } else {
        eprintln!("{label}: {message}");
    }
}
