//! What may be done to fill the cache.

use std::path::PathBuf;
use std::sync::Arc;

use crate::event::Events;
use crate::policy::Refusal;
use crate::programs::{Finder, Programs};
use crate::sandbox::Call;

/// Whether there may be downloads, with whose programs, and who hears of them.
#[derive(Clone)]
pub(crate) struct Downloader {
    pub events: Events,
    pub offline: bool,
    pub programs: Arc<Programs>,
    /// Where no installer is taken from, beside what `programs` knows of.
    pub untrusted: Vec<PathBuf>,
}

impl Downloader {
    pub fn of_call(call: &Call, offline: bool) -> Self {
        let (events, programs) = (call.events.clone(), call.programs.clone());
        Self { events, offline, programs, untrusted: call.untrusted_roots() }
    }

    pub fn finder(&self) -> Finder {
        self.programs.finder(self.untrusted.clone())
    }

    pub fn check_online(&self, what: &str, remedy: &str) -> Result<(), Refusal> {
        if self.offline {
            let reason = format!("it is not in the cache, and --offline forbids downloads; {remedy}");
            return Err(Refusal::new(format!("download {what}"), reason, None));
        }
        Ok(())
    }
}
