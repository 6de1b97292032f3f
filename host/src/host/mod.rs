//! The library's front door: a [`Host`] for the process, and a [`Session`] for each conversation.

mod abridge;
mod activation;
mod audit;
mod authority;
mod builder;
mod calls;
mod clients;
mod data;
mod doctor;
mod grants;
mod intercept;
mod log;
mod preview;
mod runs;
mod runtimes;
mod session;
mod undo;
mod warm_up;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

pub use self::activation::Activation;
#[cfg(feature = "mcp")]
pub(crate) use self::activation::read_in;
pub use self::builder::HostBuilder;
#[cfg(feature = "mcp")]
pub(crate) use self::clients::Client;
pub use self::doctor::{Diagnosis, Finding, FindingKind, ScriptDiagnosis, ScriptStatus};
pub use self::intercept::{SkillsRun, is_unfinished_command};
pub use self::preview::Applied;
pub use self::session::{Session, SessionBuilder};
use crate::Error;
use crate::files::DataStore;
use crate::files::journal::Journal;
use crate::files::preview::Previews;
use crate::languages::Shared;
use crate::net::Network;
use crate::policy::{GrantStore, Policy};
use crate::programs::Programs;
use crate::skill::Catalog;

/// Finds skills and runs them. Build one and clone it: clones share the engine and compiled code.
///
/// Its async methods need a Tokio runtime with the time and I/O drivers on.
#[derive(Clone)]
pub struct Host(Arc<Inner>, Roots);

/// Where skills are looked for.
type Roots = Arc<[PathBuf]>;

struct Inner {
    data: DataStore,
    state_dir: PathBuf,
    /// The folders that no guest may see.
    own_dirs: Vec<PathBuf>,
    shared: Arc<Shared>,
    grants: GrantStore,
    programs: Arc<Programs>,
    journal: Arc<Journal>,
    previews: Previews,
    log: log::Log,
    /// By a skill's folder and stamp.
    digests: Mutex<HashMap<(PathBuf, u64), String>>,
    network: Arc<Network>,
    clients: clients::Clients,
}

impl Host {
    /// Starts with no skill roots, and the user's own state and cache folders.
    pub fn builder() -> HostBuilder {
        HostBuilder::default()
    }

    /// Reads the front matter of every skill under the roots, as they are now. No Wasm is touched.
    pub fn discover(&self) -> Catalog {
        Catalog::discover(&self.1)
    }

    /// Begins a conversation under `policy`.
    pub fn session(&self, policy: Policy) -> SessionBuilder {
        SessionBuilder::new(self.clone(), policy)
    }

    /// The folder that holds settings and state.
    pub fn state_dir(&self) -> &Path {
        &self.0.state_dir
    }

    /// The workspaces and write grants in which a guest has changed something, in order. No program is run from there.
    ///
    /// # Errors
    /// [`Error::Io`] if the record cannot be read.
    pub fn written_folders(&self) -> Result<Vec<PathBuf>, Error> {
        self.0.programs.written_roots()
    }

    /// Trusts the programs in one of the [written folders](Host::written_folders) again, until a guest next writes
    /// there. Returns whether it was one. Call this only when the user has checked what is there.
    ///
    /// # Errors
    /// [`Error::Io`] if the record cannot be changed.
    pub fn forget_writes(&self, folder: &Path) -> Result<bool, Error> {
        self.0.programs.forget(folder)
    }

    /// What finds and starts native programs.
    pub(crate) fn programs(&self) -> &Arc<Programs> {
        &self.0.programs
    }

    pub(crate) fn shared(&self) -> &Arc<Shared> {
        &self.0.shared
    }
}
