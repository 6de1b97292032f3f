//! Why something could not be started.

use std::io;

use crate::policy::Refusal;
use crate::policy::Stop;
use crate::sandbox::ArgumentError;
use crate::skill::SkillError;

type Cause = Box<dyn std::error::Error + Send + Sync>;

/// Why the host could not do what was asked.
///
/// A guest that starts and then fails is no error: its [`Outcome`](crate::Outcome) tells how it ended.
/// Each message is whole, so it repeats what its [source](std::error::Error::source) says.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A skill could not be read.
    #[error(transparent)]
    Skill(#[from] SkillError),
    /// The arguments do not fit the function's parameters.
    #[error(transparent)]
    Argument(#[from] ArgumentError),
    /// A setting or an input makes no sense.
    #[error("{0}")]
    Invalid(String),
    /// There is no such skill, function, script or command.
    #[error("{0}")]
    NotFound(String),
    /// The policy does not allow it.
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// It exists, and cannot run in the sandbox.
    #[error("{0}")]
    Unsupported(String),
    /// A limit was passed outside any guest, or the call was cancelled before it started.
    #[error(transparent)]
    Stopped(#[from] Stop),
    /// Too many calls of this client are waiting. Nothing ran, and trying again later may work.
    #[error("{0}")]
    Busy(String),
    /// The operating system reported a failure.
    #[error("cannot {action}: {cause}")]
    #[non_exhaustive]
    Io {
        /// What the host was doing.
        action: String,
        /// What went wrong.
        #[source]
        cause: io::Error,
    },
    /// A server could not be reached, or broke off. Trying again may help.
    #[error("{message}")]
    #[non_exhaustive]
    Network {
        /// What failed and why, for a person.
        message: String,
        /// What went wrong.
        #[source]
        cause: Cause,
    },
    /// One of the user's own programs failed at the host's work, such as pip, npm or an MCP server.
    #[error("{message}")]
    #[non_exhaustive]
    Program {
        /// What failed and why, for a person.
        message: String,
        /// What the program said.
        #[source]
        cause: Cause,
    },
    /// The host itself failed.
    #[error("{0}")]
    Host(String),
}

impl Error {
    /// The status that the `wasm-skill` command exits with for this error.
    pub fn exit_code(&self) -> u8 {
        match self {
            Self::Skill(_) | Self::Argument(_) | Self::Invalid(_) => 2,
            Self::Io { .. } | Self::Network { .. } | Self::Program { .. } | Self::Host(_) | Self::Busy(_) => 125,
            Self::Refused(_) | Self::Unsupported(_) => 126,
            Self::NotFound(_) => 127,
            Self::Stopped(stop) => stop.exit_code(),
        }
    }

    /// `action` completes "cannot ...".
    pub(crate) fn network(action: impl std::fmt::Display, cause: impl Into<Cause>) -> Self {
        let cause = cause.into();
        Self::Network { message: format!("cannot {action}: {cause}"), cause }
    }

    /// `action` completes "cannot ...".
    pub(crate) fn program(action: impl std::fmt::Display, cause: impl Into<Cause>) -> Self {
        let cause = cause.into();
        Self::Program { message: format!("cannot {action}: {cause}"), cause }
    }

    /// For `map_err`: `action` completes "cannot ...".
    pub(crate) fn io(action: impl std::fmt::Display) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { action: action.to_string(), cause }
    }
}

#[cfg(any(feature = "agent", feature = "mcp"))]
pub(crate) fn root_cause(mut error: &dyn std::error::Error) -> String {
    while let Some(source) = error.source() {
        error = source;
    }
    error.to_string()
}
