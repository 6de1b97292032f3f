//! Running guests: the engine, the capabilities that guests import, and the limits on them.

mod budget;
mod call;
mod component;
mod contacts;
mod engine;
pub(crate) mod files;
mod guest;
pub(crate) mod interface;
pub(crate) mod net;
mod outcome;
mod program;
mod record;
mod run;
pub(crate) mod stdio;

pub(crate) use budget::{Budget, Share};
pub(crate) use call::{Call, Launcher, Process};
pub(crate) use component::{Allowance, Component, MAX_COMPONENT_BYTES};
pub(crate) use contacts::Contacts;
pub(crate) use engine::{Compiled, Engine};
pub use files::journal::{Checkpoint, Conflict, Run, Undone};
pub use files::{Comparison, Diff};
pub use interface::{ArgumentError, Function};
pub use net::Resolver;
pub use outcome::{Change, ChangeKind, Effects, Ending, Leftover, Outcome, Stop};
pub(crate) use program::Program;
pub use record::{CallRecord, Verdict};
pub use stdio::Io;

use crate::Error;

/// Runs slow host work without holding up other guests.
pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Error> + Send + 'static,
) -> Result<T, Error> {
    tokio::task::spawn_blocking(work).await.map_err(|error| Error::Host(format!("a host task failed: {error}")))?
}
