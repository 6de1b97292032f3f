//! A conversation that replicas share, in its client's folder.
//!
//! Beside its `/tmp`, its `$HOME` and its kept results lies `conversation.json`, whose time is that of its last use.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use crate::files::client::lasting_homes;
use crate::files::{ClientHome, Space};
use crate::storage::{check_version, open_private, remove_guest_folder, write_atomically};

const VERSION: u32 = 1;
const FILE: &str = "conversation.json";
/// The name of the conversation of a client's requests that name no session.
pub(in crate::mcp) const WITHOUT_SESSION: &str = "without-session";
const LIFETIME: Duration = Duration::from_secs(24 * 60 * 60);
const MAX_CANCELLED: usize = 64;
const CANCEL_POLL: Duration = Duration::from_millis(250);

#[derive(Default, Serialize, Deserialize)]
struct State {
    version: u32,
    /// The names of the active skills, the latest last.
    active: Vec<String>,
    /// The ids of the latest requests that the client has cancelled, as JSON.
    cancelled: Vec<String>,
}

#[derive(Clone)]
pub(in crate::mcp) struct Stored {
    home: Arc<ClientHome>,
    name: String,
    folder: PathBuf,
}

impl Stored {
    /// `name` must be a plain file name.
    pub fn new(home: Arc<ClientHome>, name: &str) -> io::Result<Self> {
        Ok(Self { folder: home.folder()?.join(name), home, name: name.into() })
    }

    pub fn space(&self) -> Space {
        Space::new(self.home.clone(), self.name.clone())
    }

    /// Does no harm if another replica has just done the same.
    pub fn begin(&self) -> io::Result<()> {
        self.change(|_| {})
    }

    /// Notes a use. False if it has ended, or never began.
    pub fn touch(&self) -> io::Result<bool> {
        match File::options().write(true).open(self.folder.join(FILE)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
            file => file?.set_modified(SystemTime::now()).map(|()| true),
        }
    }

    pub fn end(&self) -> io::Result<()> {
        remove_guest_folder(&self.folder)
    }

    pub fn active(&self) -> io::Result<Vec<String>> {
        Ok(self.read()?.unwrap_or_default().active)
    }

    pub fn activate(&self, skill: String) -> io::Result<()> {
        self.change(|state| {
            state.active.retain(|earlier| *earlier != skill);
            state.active.push(skill);
        })
    }

    pub fn cancel(&self, request: String) -> io::Result<()> {
        self.change(|state| {
            state.cancelled.push(request);
            state.cancelled.drain(..state.cancelled.len().saturating_sub(MAX_CANCELLED));
        })
    }

    /// Waits until any replica has been told to cancel this request, or to end the session.
    pub async fn cancelled(&self, request: String) {
        loop {
            tokio::time::sleep(CANCEL_POLL).await;
            if self.read().is_ok_and(|state| state.is_none_or(|state| state.cancelled.contains(&request))) {
                return;
            }
        }
    }

    fn read(&self) -> io::Result<Option<State>> {
        let json = match fs::read(self.folder.join(FILE)) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            json => json?,
        };
        check_version(&json, VERSION)?;
        Ok(serde_json::from_slice(&json)?)
    }

    fn change(&self, change: impl FnOnce(&mut State)) -> io::Result<()> {
        let lock = open_private(&self.folder.join("lock"), File::options().write(true).create(true))?;
        lock.lock()?;
        let mut state = State { version: VERSION, ..self.read()?.unwrap_or_default() };
        change(&mut state);
        write_atomically(&self.folder.join(FILE), &serde_json::to_vec(&state)?)
    }
}

/// Ends the conversations of all clients that have not been used for a day.
pub(in crate::mcp) fn end_old(state_dir: &Path) {
    folders_in(&lasting_homes(state_dir)).for_each(|home| end_idle(&home, LIFETIME));
}

/// Another replica may be at it too, so a failure means nothing.
pub(in crate::mcp) fn end_idle(home: &Path, lifetime: Duration) {
    for folder in folders_in(home) {
        let used = folder.join(FILE).metadata().or_else(|_| folder.metadata()).and_then(|found| found.modified());
        if !used.is_ok_and(|time| time.elapsed().is_ok_and(|idle| idle > lifetime.max(least_lifetime(&folder)))) {
            continue;
        }
        if folder.ends_with(WITHOUT_SESSION) {
            // Its client cannot know that it ended, so the numbers of its results must go on.
            folders_in(&folder).for_each(|inside| drop(remove_guest_folder(&inside)));
            let _ = fs::remove_file(folder.join(FILE));
        } else {
            let _ = remove_guest_folder(&folder);
        }
    }
}

fn least_lifetime(folder: &Path) -> Duration {
    if folder.ends_with(WITHOUT_SESSION) { LIFETIME } else { Duration::ZERO }
}

pub(in crate::mcp) fn folders_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir())).map(|entry| entry.path())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Shares;

    #[test]
    fn an_idle_conversation_ends_and_no_number_of_a_result_comes_back() {
        let state = tempfile::tempdir().unwrap();
        let home = Arc::new(ClientHome::lasting(Shares::default(), state.path(), "client"));
        let [fresh, old, without] =
            ["fresh", "old", WITHOUT_SESSION].map(|name| Stored::new(home.clone(), name).unwrap());
        for (stored, days) in [(&fresh, 0), (&old, 2), (&without, 2)] {
            stored.activate("skill".into()).unwrap();
            assert_eq!(stored.space().keep_result("text").unwrap(), 1);
            File::open(stored.folder.join(FILE)).unwrap().set_modified(SystemTime::now() - LIFETIME * days).unwrap();
        }
        end_old(state.path());
        assert_eq!([&fresh, &old, &without].map(|stored| stored.touch().unwrap()), [true, false, false]);
        assert!(without.space().result(1).is_err() && without.space().keep_result("new").unwrap() == 2);

        fs::write(fresh.folder.join(FILE), r#"{"version": 2}"#).unwrap();
        assert_eq!(fresh.active().unwrap_err().kind(), ErrorKind::Unsupported);
    }
}
