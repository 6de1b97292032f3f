//! Calls that are undone together.

use std::fs::File;
use std::io;
use std::sync::Arc;

use bytesize::ByteSize;
use parking_lot::Mutex;

use super::retention::MAX_BYTES;
use super::{FileName, Journal, new_id};
use crate::storage::create_private_file;

/// Stands for the call in the name of the empty file that a live run keeps locked.
const PIN: &str = "run";

/// While this lives, the calls of its session form one [`Checkpoint`](crate::Checkpoint).
#[must_use = "the run ends when this is dropped"]
pub struct Run(pub(crate) Arc<RunState>);

impl Run {
    pub(crate) fn new(action: &str) -> Self {
        Self(Arc::new(RunState::new(&new_id(), action)))
    }

    /// The id that undoes the whole run.
    pub fn id(&self) -> &str {
        &self.0.id
    }
}

pub(crate) struct RunState {
    pub id: String,
    pub action: String,
    kept: Mutex<u64>,
    pin: Mutex<Option<File>>,
}

impl RunState {
    pub(super) fn new(id: &str, action: &str) -> Self {
        Self { id: id.into(), action: action.into(), kept: Mutex::default(), pin: Mutex::default() }
    }

    /// Keeps every process from evicting the run's originals, also between its calls.
    pub(super) fn pin(&self, journal: &Journal, first: &FileName) -> io::Result<()> {
        let mut pin = self.pin.lock();
        if pin.is_none() {
            let file = create_private_file(&journal.path(&FileName { call: PIN.into(), ..first.clone() }))?;
            file.lock()?;
            *pin = Some(file);
        }
        Ok(())
    }

    /// Counts `bytes` more originals, unless the journal could then keep its bound only by evicting some of them.
    pub(super) fn make_room(&self, bytes: u64, write_limit: u64) -> io::Result<()> {
        let (mut kept, limit) = (self.kept.lock(), MAX_BYTES.max(write_limit));
        if kept.saturating_add(bytes) > limit {
            let cause = format!("one run keeps at most {} of originals, so go on in a new request", ByteSize(limit));
            return Err(io::Error::new(io::ErrorKind::QuotaExceeded, cause));
        }
        *kept += bytes;
        Ok(())
    }
}

impl FileName {
    pub(super) fn is_pin(&self) -> bool {
        self.call == PIN
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_that_fills_the_journal_is_refused_more() {
        let run = Run::new("a request");
        run.0.make_room(MAX_BYTES - 1, 0).unwrap();
        assert_eq!(run.0.make_room(2, 0).unwrap_err().kind(), io::ErrorKind::QuotaExceeded);
        run.0.make_room(2, 2 * MAX_BYTES).unwrap();
    }
}
