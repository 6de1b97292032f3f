//! The one filesystem that guests and the model's file tools see.
//!
//! `view` says what is mounted where and `rules` how far each real path may be used. `walk` turns a guest path into a
//! real one, and every operation starts there. It ends in a `backend`: for the user's files that is the `journal`'s
//! transaction, or the `preview` of a dry run. `ledger` hears of each change.

mod attributes;
mod backend;
mod borrowed;
pub(crate) mod client;
#[cfg(target_os = "linux")]
mod confined;
mod create;
mod data;
mod diff;
mod effects;
mod error;
mod find;
pub(crate) mod journal;
mod ledger;
mod leftovers;
mod link;
mod list;
pub(crate) mod locks;
mod native;
mod office;
mod open;
mod open_file;
pub(crate) mod pace;
pub(crate) mod path;
pub(crate) mod preview;
mod remove;
mod rename;
mod rules;
mod scratch;
mod stat;
mod state;
#[cfg(all(test, unix))]
mod tests;
mod tree_lock;
mod view;
mod walk;
mod whole;

use std::path::Path;
use std::sync::Arc;

use parking_lot::RwLock;

use self::backend::Operation;
pub(crate) use self::client::{ClientHome, Space};
#[cfg(target_os = "linux")]
pub(crate) use self::confined::Surroundings;
pub use self::data::SkillData;
pub(crate) use self::data::{DATA, DATA_VARIABLES, DataFolder, DataStore};
pub use self::diff::{Comparison, Diff};
pub use self::effects::{Change, ChangeKind, Effects, Leftover};
pub(crate) use self::error::FileError;
use self::journal::{Author, Label, Series};
pub(crate) use self::ledger::{Closing, Ledger};
pub(crate) use self::open::{Handle, Open};
pub(crate) use self::open_file::OpenFile;
pub(crate) use self::rules::Protection;
use self::scratch::TMP;
pub(crate) use self::scratch::{HOME, Scratch};
pub(crate) use self::stat::{Device, Kind, Moment, Stat};
pub(crate) use self::view::{Layout, View};
use self::walk::{Entry, Halt, Place};
use crate::Error;
use crate::policy::Budget;

type Result<T, E = FileError> = std::result::Result<T, E>;

/// The files of one call. Paths are guest paths, and relative ones start at the workspace.
pub(crate) struct Files {
    view: RwLock<Arc<View>>,
    workspace: String,
    lender: Option<borrowed::Lender>,
    pub ledger: Arc<Ledger>,
}

impl Files {
    pub fn new(view: View, ledger: Arc<Ledger>) -> Self {
        let lender = view.own_folder.clone().map(borrowed::Lender::new);
        Self { workspace: view.workspace.clone(), lender, view: RwLock::new(Arc::new(view)), ledger }
    }

    /// For the host's own work: nothing but an empty `/tmp` and `$HOME`, which are deleted afterwards.
    pub fn bare(&self, budget: Arc<Budget>) -> Self {
        let label = Label {
            journal: self.ledger.label.journal.clone(),
            workspace: TMP.into(),
            call: String::new(),
            action: String::new(),
            run: None,
            // It reaches none of the user's files, so there is nothing to journal or to distrust.
            author: Author::Restore(Series::Done),
            client: None,
            is_of_replica: false,
        };
        Self::new(self.view().bare(), Arc::new(Ledger::new(budget, label, None)))
    }

    /// The workspace's guest path.
    pub fn workspace(&self) -> &str {
        &self.workspace
    }

    /// Shows a folder of the host's own, such as installed packages, for the rest of the call. No rule applies in it.
    pub fn mount_read_only(&self, folder: &Path, guest_path: &str) -> Result<(), Error> {
        Arc::make_mut(&mut self.view.write()).mount_internal(folder, guest_path)
    }

    /// The real folders and files in which this call's guests can write.
    pub fn writable_roots(&self) -> Vec<std::path::PathBuf> {
        self.view().writable_roots()
    }

    /// The guest paths at which something is mounted.
    pub fn top_folders(&self) -> impl Iterator<Item = String> + use<> {
        self.view().top_folders().into_iter()
    }

    fn walk(&self, path: &str, follow: bool) -> Result<Place<'_>, Halt> {
        self.view().walk(self.ledger.backend(), path, follow)
    }

    /// Carries out an operation whose result is at `entry`.
    fn perform(&self, entry: &Entry, operation: &Operation) -> Result<()> {
        self.ledger.changing(&entry.into(), || entry.backend.perform(operation))?;
        if let Operation::Rename { from, .. } = operation {
            self.ledger.moved(from, entry);
        }
        Ok(())
    }

    fn view(&self) -> Arc<View> {
        self.view.read().clone()
    }
}
