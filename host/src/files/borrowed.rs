//! Instructions write `scripts/x.py` and mean the skill's file, though commands run in the workspace.

use std::collections::HashSet;
use std::io::ErrorKind;
use std::path::Path;

use parking_lot::Mutex;

use super::find::Intent;
use super::walk::Place;
use super::{Files, Kind, Result, path};

/// Templates and the like are left out: a script that copies one into the workspace first asks whether it is there.
const FOLDERS: [&str; 3] = ["scripts/", "bin/", "references/"];
const EXTENSIONS: [&str; 9] = [".py", ".sh", ".bash", ".js", ".mjs", ".cjs", ".ts", ".mts", ".wasm"];

/// The calling skill's scripts, which also show in the workspace where that has nothing.
pub(super) struct Lender {
    /// The skill's guest path.
    folder: String,
    /// Paths of the skill that the call has changed in the workspace. There it means the workspace from then on.
    claimed: Mutex<HashSet<String>>,
}

impl Lender {
    pub fn new(folder: String) -> Self {
        Self { folder, claimed: Mutex::default() }
    }
}

impl Files {
    /// The skill's file that `path` stands for, should the workspace have none.
    pub fn borrowed(&self, path: &str) -> Option<String> {
        let (lender, inside) = self.lender.as_ref().zip(self.in_workspace(path))?;
        let is_claimed = |claimed: &String| Path::new(&inside).starts_with(claimed);
        if !is_lent(&inside) || lender.claimed.lock().iter().any(is_claimed) {
            return None;
        }
        let own = path::join(&lender.folder, &inside);
        self.stat_in_place(&own, true).is_ok_and(|stat| stat.kind == Kind::File).then_some(own)
    }

    /// Whether `path` is borrowed, or leads into the skill's folder.
    pub(super) fn is_skill_s_file(&self, path: &str) -> bool {
        let Some(lender) = &self.lender else { return false };
        match (self.stat_in_place(path, true), self.find(path, true, Intent::Probe)) {
            (Ok(stat), Ok(Place::Entry(entry))) => {
                stat.kind == Kind::File && Path::new(&entry.guest).starts_with(&lender.folder)
            }
            _ => self.borrowed(path).is_some(),
        }
    }

    /// `look` at `path`, or else at the file that it borrows.
    pub(super) fn or_borrowed<T>(&self, path: &str, look: impl Fn(&str, bool) -> Result<T>) -> Result<T> {
        match look(path, false) {
            Err(error) if error.is(ErrorKind::NotFound) => {
                self.borrowed(path).map_or(Err(error), |own| look(&own, true))
            }
            result => result,
        }
    }

    /// Notes that the call makes or changes `path`.
    pub(super) fn claim(&self, path: &str, is_folder: bool) {
        if let Some((lender, inside)) = self.lender.as_ref().zip(self.in_workspace(path))
            && (is_folder || is_lent(&inside))
            && self.stat_in_place(&path::join(&lender.folder, &inside), false).is_ok()
        {
            lender.claimed.lock().insert(inside);
        }
    }

    fn in_workspace(&self, path: &str) -> Option<String> {
        let whole = path::tidy(&path::join(&self.workspace, path));
        Some(whole.strip_prefix(&self.workspace)?.strip_prefix('/')?.to_owned())
    }
}

fn is_lent(inside: &str) -> bool {
    let is_script = EXTENSIONS.iter().any(|extension| inside.ends_with(extension));
    let is_material = inside.starts_with("assets/") || inside.starts_with("templates/");
    FOLDERS.iter().any(|folder| inside.starts_with(folder)) || (is_script && !is_material)
}
