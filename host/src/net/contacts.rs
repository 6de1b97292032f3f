//! What a call reached outside the sandbox.

use std::collections::BTreeSet;

use parking_lot::Mutex;

/// A guest can make any number of requests, and the record must stay small.
const MAX_ENTRIES: usize = 1000;

/// The hosts that a call contacted and the host programs that it started.
#[derive(Default)]
pub(crate) struct Contacts {
    hosts: Mutex<BTreeSet<String>>,
    programs: Mutex<Vec<Vec<String>>>,
    confined: Mutex<Vec<Vec<String>>>,
}

impl Contacts {
    pub(super) fn note_host(&self, endpoint: String) {
        let mut hosts = self.hosts.lock();
        if hosts.len() < MAX_ENTRIES {
            hosts.insert(endpoint);
        }
    }

    /// Returns whether the call had not started this program before. A program's first start is always kept.
    pub fn note_program(&self, command: Vec<String>) -> bool {
        note(&mut self.programs.lock(), command)
    }

    pub fn note_confined(&self, command: Vec<String>) {
        note(&mut self.confined.lock(), command);
    }

    /// Each `host:port` for which a request was let through, whether or not it answered.
    pub fn hosts(&self) -> Vec<String> {
        self.hosts.lock().iter().cloned().collect()
    }

    /// Each program's real path and then its arguments, in the order in which they started.
    pub fn programs(&self) -> Vec<Vec<String>> {
        self.programs.lock().clone()
    }

    /// Likewise, of those that ran confined.
    pub fn confined(&self) -> Vec<Vec<String>> {
        self.confined.lock().clone()
    }
}

fn note(commands: &mut Vec<Vec<String>>, command: Vec<String>) -> bool {
    let is_new = commands.iter().all(|earlier| earlier.first() != command.first());
    if is_new || commands.len() < MAX_ENTRIES {
        commands.push(command);
    }
    is_new
}
