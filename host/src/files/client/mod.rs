//! What the host keeps on disk for one client, and the bounds on that and on its workspace.
//!
//! A client has one folder, with a folder for each conversation. For replicas it lies in the state folder and lasts.
//! Otherwise it is temporary.

mod disk;
mod results;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use crate::policy::Shares;
use crate::storage::{SCRATCH_PREFIX, TempFolder, remove_guest_folder};

pub(crate) struct ClientHome {
    shares: Shares,
    lasting: Option<PathBuf>,
    temporary: Mutex<Option<TempFolder>>,
    allowance: Mutex<disk::Allowance>,
}

/// The folder of one of a client's conversations. It is made on first use.
pub(crate) struct Space {
    pub home: Arc<ClientHome>,
    name: String,
}

/// Holds the folders of all clients of replicas.
pub(crate) fn lasting_homes(state_dir: &Path) -> PathBuf {
    state_dir.join("clients-v1")
}

impl ClientHome {
    pub fn temporary(shares: Shares) -> Self {
        Self { shares, lasting: None, temporary: Mutex::default(), allowance: Mutex::default() }
    }

    pub fn lasting(shares: Shares, state_dir: &Path, client: &str) -> Self {
        let name = format!("{SCRATCH_PREFIX}{:.32}", blake3::hash(client.as_bytes()).to_hex());
        Self { lasting: Some(lasting_homes(state_dir).join(name)), ..Self::temporary(shares) }
    }

    pub fn folder(&self) -> io::Result<PathBuf> {
        let mut temporary = self.temporary.lock();
        match self.known_folder(&temporary) {
            Some(folder) => Ok(folder),
            None => Ok(temporary.insert(TempFolder::hidden()?).path().into()),
        }
    }

    fn known_folder(&self, temporary: &Option<TempFolder>) -> Option<PathBuf> {
        self.lasting.clone().or_else(|| Some(temporary.as_ref()?.path().into()))
    }
}

impl Space {
    /// `name` must be a plain file name.
    pub fn new(home: Arc<ClientHome>, name: String) -> Self {
        Self { home, name }
    }

    pub fn folder(&self) -> io::Result<PathBuf> {
        Ok(self.home.folder()?.join(&self.name))
    }
}

impl Drop for Space {
    fn drop(&mut self) {
        if let Some(home) = &*self.home.temporary.lock() {
            let _ = remove_guest_folder(&home.path().join(&self.name));
        }
    }
}
