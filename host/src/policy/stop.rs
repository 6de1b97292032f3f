//! Why a call did not run to its end.

use std::time::Duration;

use bytesize::ByteSize;

/// Why the host stopped a call. Each limit holds the bound that was passed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Stop {
    /// It ran out of time.
    #[error("stopped at the time limit of {}; raise it with --timeout", humantime::format_duration(*.0))]
    Time(Duration),
    /// It asked for too much memory.
    #[error("stopped at the memory limit of {}; raise it with --max-memory", ByteSize(*.0))]
    Memory(u64),
    /// It printed too much.
    #[error("stopped at the output limit of {}; raise it with --max-output", ByteSize(*.0))]
    Output(u64),
    /// It wrote too much to files.
    #[error("stopped at the write limit of {}; raise it with --max-write", ByteSize(*.0))]
    Written(u64),
    /// It held too many files open.
    #[error("stopped at the limit of {0} open files; raise it with --max-open-files")]
    OpenFiles(u64),
    /// Its children nested too deeply.
    #[error("stopped at the depth limit of {0} nested programs; raise it with --max-depth")]
    Depth(u32),
    /// A confined program had too many processes and threads.
    #[error("stopped at the limit of {0} processes and threads; have the program use fewer")]
    Processes(u64),
    /// It needed too many children at once.
    #[error("stopped at the limit of {0} children at once; have the script wait for some before it starts more")]
    Children(u64),
    /// The calls of its client, or of all clients, passed a [share](crate::Shares). It may work later.
    #[error("stopped, as {0}")]
    Crowded(String),
    /// The guest crashed.
    #[error("the guest trapped: {0}")]
    Trap(String),
    /// Its caller used a [`Cancel`](crate::Cancel).
    #[error("cancelled")]
    Cancelled,
}

impl Stop {
    pub(crate) fn exit_code(&self) -> u8 {
        match self {
            Self::Time(_) => 124,
            Self::Output(_) | Self::Written(_) | Self::OpenFiles(_) | Self::Depth(_) => 126,
            Self::Processes(_) | Self::Children(_) => 126,
            Self::Cancelled => 130,
            Self::Trap(_) => 134,
            Self::Memory(_) | Self::Crowded(_) => 137,
        }
    }
}
