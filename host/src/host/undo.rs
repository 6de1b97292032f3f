//! Seeing and undoing what calls have changed in a session's workspace.

use std::path::Path;
use std::sync::Arc;

use super::Session;
use super::abridge::Abridger;
use crate::Error;
use crate::event::Events;
use crate::sandbox::journal::Journal;
use crate::sandbox::{Checkpoint, Comparison, Run, Undone, blocking};

impl Session {
    /// Makes the calls that begin while the result lives one checkpoint. `action` says what they are for.
    pub fn begin_run(&self, action: &str) -> Run {
        let run = Run::new(Abridger::new(&self.0.policy.grants).text(action));
        *self.0.run.lock() = Arc::downgrade(&run.0);
        run
    }

    /// The calls and runs in this workspace that can be undone, newest first. Those of other sessions count too.
    pub async fn checkpoints(&self) -> Result<Vec<Checkpoint>, Error> {
        self.in_journal(|journal, workspace, _| journal.checkpoints(workspace)).await
    }

    /// How files differ from what they were before the call or run whose id starts with `id`, or before the last one.
    pub async fn changes(&self, id: Option<&str>) -> Result<Comparison, Error> {
        let id = id.map(str::to_owned);
        self.in_journal(move |journal, workspace, _| journal.diffs(workspace, id.as_deref())).await
    }

    /// Restores what the call or run whose id starts with `id` changed, or what the last one did. It first waits for
    /// calls that are writing in this workspace. With nothing to undo, it fails with [`Error::NotFound`].
    ///
    /// A path that has been edited since is left alone. With `force` it is restored too, after a copy is set aside.
    pub async fn undo(&self, id: Option<&str>, force: bool) -> Result<Undone, Error> {
        let id = id.map(str::to_owned);
        self.in_journal(move |journal, workspace, events| journal.undo(workspace, id.as_deref(), force, events)).await
    }

    async fn in_journal<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Journal, &Path, &Events) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let session = self.clone();
        blocking(move || work(&session.host().0.journal, session.workspace(), &session.0.events)).await
    }
}
