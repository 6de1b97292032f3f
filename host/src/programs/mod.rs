//! The one place that finds and starts native programs. It takes none from where a guest could have written.
//!
//! `record` remembers where guests have written, `finder` judges paths and looks programs up, and `launch` gives a
//! program its `PATH` and its variables. Clippy forbids `Command::new` everywhere else.

mod chain;
mod finder;
mod launch;
mod masks;
mod record;
mod steering;

use std::path::{Path, PathBuf};

#[cfg(target_os = "linux")]
pub(crate) use self::chain::next_in_chain;
pub(crate) use self::chain::{is_granted_as, is_interpreter};
pub use self::finder::Finder;
pub(crate) use self::finder::is_executable;
use self::record::Record;
pub(crate) use self::record::WriteRoots;
use crate::Error;
use crate::policy::{GrantStore, Policy};
use crate::storage::real_path;

/// What a host knows of the places where guests write.
#[derive(Clone)]
pub struct Programs {
    record: Record,
    grants: GrantStore,
    masks_dir: PathBuf,
}

impl Programs {
    pub(crate) fn new(state_dir: &Path) -> Self {
        Self {
            record: Record::new(state_dir),
            grants: GrantStore::new(state_dir),
            masks_dir: state_dir.join("masks-v1"),
        }
    }

    /// A finder that also passes over `roots`: the real paths that guests have been given just now.
    pub(crate) fn finder(&self, roots: impl IntoIterator<Item = PathBuf>) -> Finder {
        Finder::new(self.clone(), roots)
    }

    /// A finder for work outside any call. It passes over the working directory, which is the usual workspace.
    pub fn finder_here(&self) -> Finder {
        self.finder(usual_workspace())
    }

    /// Watches one call, which may write in the real paths `roots`.
    pub(crate) fn watch(&self, roots: Vec<PathBuf>) -> WriteRoots {
        WriteRoots::new(self.record.clone(), roots)
    }

    /// The workspaces and write grants in which a guest has changed something, in order.
    pub fn written_roots(&self) -> Result<Vec<PathBuf>, Error> {
        self.record.all().map_err(Error::io("list the folders that guests have written in"))
    }

    /// Trusts `root` again, until a guest next writes there. Returns whether it was on record.
    pub fn forget(&self, root: &Path) -> Result<bool, Error> {
        let failed = || Error::io(format!("forget {}", root.display()));
        let absolute = std::path::absolute(root).map_err(failed())?;
        // The root may have become a link since it was recorded.
        let as_named = self.record.remove(&absolute).map_err(failed())?;
        Ok(as_named || self.record.remove(&real_path(&absolute)).map_err(failed())?)
    }
}

/// The working directory, unless it is too wide to be a workspace that nobody named.
pub(crate) fn usual_workspace() -> Option<PathBuf> {
    Policy::implied(".").ok().map(|policy| policy.workspace)
}
