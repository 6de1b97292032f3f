//! Telling blocking work that nobody waits for it any more.

use tokio_util::sync::{CancellationToken, DropGuard};

use crate::Error;

#[derive(Clone, Default)]
pub struct Cancel(CancellationToken);

impl Cancel {
    /// Cancels when it is dropped.
    pub fn guard(&self) -> DropGuard {
        self.0.clone().drop_guard()
    }

    pub fn check(&self) -> Result<(), Error> {
        if self.0.is_cancelled() { Err(Error::Host("the installation was cancelled".into())) } else { Ok(()) }
    }
}
