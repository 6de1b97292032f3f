//! Log lines and progress.

use super::Guest;
use super::bindings::wasm_skill::skill0_1_0::report::{self, Level};
use crate::event::{Event, LogLevel};

/// What an event costs beside its text, so that empty ones are bounded too.
const EVENT_BYTES: u64 = 64;

impl report::Host for Guest {
    fn log(&mut self, level: Level, message: String) -> wasmtime::Result<()> {
        self.call.budget.output.spend(EVENT_BYTES + message.len() as u64)?;
        let level = match level {
            Level::Debug => LogLevel::Debug,
            Level::Info => LogLevel::Info,
            Level::Warn => LogLevel::Warn,
            Level::Error => LogLevel::Error,
        };
        self.call.events.emit(&Event::Log { skill: self.call.skill.clone(), level, message });
        Ok(())
    }

    fn progress(&mut self, done: u64, total: Option<u64>, message: String) -> wasmtime::Result<()> {
        self.call.budget.output.spend(EVENT_BYTES + message.len() as u64)?;
        self.call.events.emit(&Event::Progress { skill: self.call.skill.clone(), done, total, message });
        Ok(())
    }
}
