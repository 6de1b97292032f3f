//! Running guests: the engine, the capabilities that guests import, and the limits on them.

mod call;
mod cancel;
mod component;
mod engine;
mod feed;
mod guest;
pub(crate) mod interface;
mod outcome;
mod preview1;
mod process;
mod program;
mod record;
mod run;
pub(crate) mod stdio;

pub(crate) use call::{Call, Launcher};
pub use cancel::Cancel;
pub(crate) use cancel::unless_cancelled;
pub(crate) use component::{Allowance, Component, MAX_COMPONENT_BYTES};
pub(crate) use engine::flatten::sections;
pub(crate) use engine::{Compiled, Engine, Image};
pub use interface::{ArgumentError, Function};
pub use outcome::{Ending, Outcome};
pub(crate) use process::{Channel, Descriptors, Process};
pub(crate) use program::{Program, need_for};
pub use record::{CallRecord, Verdict};
pub use stdio::Io;

use crate::Error;

/// Runs slow host work without holding up other guests.
pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Error> + Send + 'static,
) -> Result<T, Error> {
    tokio::task::spawn_blocking(work).await.map_err(|error| Error::Host(format!("a host task failed: {error}")))?
}
