//! Why a file operation failed.

use std::io;

use crate::Error;
use crate::policy::Refusal;
use crate::policy::Stop;

#[derive(Debug, thiserror::Error)]
pub(crate) enum FileError {
    #[error(transparent)]
    Io(#[from] io::Error),
    /// A read beyond every grant. The guest is told that nothing is there, whether or not something is.
    #[error(transparent)]
    Outside(Refusal),
    #[error(transparent)]
    Refused(Refusal),
    #[error("too many levels of symbolic links")]
    Loop,
    /// The journal could not keep what the change would lose, so the change did not happen.
    #[error("its original cannot be kept for undo: {0}")]
    Unkept(io::Error),
    /// Nothing happened. See [`pace`](super::pace).
    #[error("it needs a thread that may block")]
    Slow,
    /// Ends the call.
    #[error(transparent)]
    Stopped(#[from] Stop),
}

impl FileError {
    pub fn is(&self, kind: io::ErrorKind) -> bool {
        matches!(self, Self::Io(error) if error.kind() == kind)
    }

    /// The error for a person, who tried to `verb` `path`.
    pub fn about(self, verb: &str, path: &str) -> Error {
        match self {
            Self::Outside(refusal) | Self::Refused(refusal) => refusal.into(),
            Self::Stopped(stop) => stop.into(),
            _ if self.is(io::ErrorKind::NotFound) => Error::NotFound(format!("{path}: no such file or folder")),
            other => Error::Invalid(format!("cannot {verb} {path}: {other}")),
        }
    }
}

impl From<FileError> for io::Error {
    fn from(error: FileError) -> Self {
        match error {
            FileError::Io(error) => error,
            other => Self::other(other),
        }
    }
}

impl From<io::ErrorKind> for FileError {
    fn from(kind: io::ErrorKind) -> Self {
        Self::Io(kind.into())
    }
}
