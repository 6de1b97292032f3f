//! How a call ended.

use std::time::Duration;

use serde_json::Value;

use crate::files::Effects;
use crate::policy::Stop;

/// What came of a call that started.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// How it ended.
    pub ending: Ending,
    /// What it wrote to stdout, if that was captured.
    pub stdout: Vec<u8>,
    /// What it wrote to stderr, if that was captured.
    pub stderr: Vec<u8>,
    /// What it did to files.
    pub effects: Effects,
    /// The time that counted against its limit.
    pub time: Duration,
    /// The most guest memory that it held at once, in bytes.
    pub memory: u64,
}

impl Outcome {
    /// Whether the function returned a value or the script exited with 0.
    pub fn success(&self) -> bool {
        self.exit_code() == 0
    }

    /// The status that the `wasm-skill` command exits with for this outcome.
    pub fn exit_code(&self) -> u8 {
        self.ending.exit_code()
    }
}

/// How a call ended.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Ending {
    /// The function returned this value.
    Returned(Value),
    /// The function returned this error.
    Failed(Value),
    /// The guest exited with this status.
    Exited(u8),
    /// The host stopped it.
    Stopped(Stop),
}

impl Ending {
    pub(crate) fn exit_code(&self) -> u8 {
        match self {
            Self::Returned(_) => 0,
            Self::Failed(_) => 1,
            Self::Exited(status) => *status,
            Self::Stopped(stop) => stop.exit_code(),
        }
    }
}
