//! What a session knows of the paths that a grant of a folder above them does not open.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use super::marks::{Marks, key};
use super::outline::Outline;
use super::survey::Survey;
use super::{git_settings, shapes};
use crate::files::Result;
use crate::policy::Access;
use crate::policy::Budget;
use crate::storage::real_path;

pub(crate) struct Protection {
    workspace: PathBuf,
    skill_roots: Vec<PathBuf>,
    /// wasm-skill's own folders, which no grant opens, and their keys.
    pub(super) own_folders: Vec<PathBuf>,
    own_keys: Vec<String>,
    /// Known without a look at the disk.
    pub(super) fixed: Marks,
    /// What leads here from elsewhere, as it was when a guest first opened a file.
    pub(super) surroundings: OnceLock<Marks>,
    /// Of the last survey, by root.
    outlines: Mutex<HashMap<PathBuf, Arc<Outline>>>,
}

impl Protection {
    pub fn new<'a>(
        workspace: &Path,
        own_folders: &[PathBuf],
        skill_roots: &[PathBuf],
        skill_folders: impl Iterator<Item = &'a Path>,
    ) -> Self {
        let own_folders: Vec<_> = own_folders.iter().flat_map(|folder| [folder.clone(), real_path(folder)]).collect();
        let mut fixed = Marks::default();
        for root in skill_roots {
            fixed.mark(root, Access::Read);
            fixed.mark(&real_path(root), Access::Read);
        }
        for folder in skill_folders {
            fixed.mark(folder, Access::Read);
        }
        for folder in &own_folders {
            fixed.mark(folder, Access::None);
        }
        Self {
            workspace: workspace.into(),
            skill_roots: skill_roots.into(),
            own_keys: own_folders.iter().map(|folder| key(folder)).collect(),
            own_folders,
            fixed,
            surroundings: OnceLock::new(),
            outlines: Mutex::default(),
        }
    }

    pub(super) fn key_is_own_state(&self, key: &str) -> bool {
        self.own_keys.iter().any(|own| key.starts_with(own))
    }

    /// What is protected in the folders of one call, as they are now.
    pub(super) fn survey(&self, writable: &[PathBuf], readable: &[&Path], budget: &Budget) -> Result<Marks> {
        if self.surroundings.get().is_none() {
            // Two calls may both do this. Neither waits for the other.
            let _ = self.surroundings.set(self.survey_surroundings(budget)?);
        }
        let mut survey = Survey::new(writable, &self.own_folders, budget);
        for root in writable {
            let earlier = self.outlines.lock().get(root).cloned();
            let outline = survey.search(root, Access::Write, earlier.as_deref())?;
            self.outlines.lock().insert(root.clone(), Arc::new(outline));
        }
        for folder in readable {
            survey.glance(folder)?;
        }
        survey.finish()
    }

    fn survey_surroundings(&self, budget: &Budget) -> Result<Marks> {
        let mut survey = Survey::new(std::slice::from_ref(&self.workspace), &self.own_folders, budget);
        for root in &self.skill_roots {
            survey.follow(root, Access::Read);
            survey.search(&real_path(root), Access::Read, None)?;
        }
        for entry in std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()) {
            // `.` stands for whatever folder the user is in, and protecting it would leave nothing to write.
            if entry.file_name().is_some() {
                let folder = self.workspace.join(entry);
                survey.follow(&folder, Access::Read);
                survey.marks.mark_firmly(&real_path(&folder));
                survey.links_in(&folder)?;
            }
        }
        for above in self.workspace.ancestors().skip(1) {
            survey.work_tree(above);
        }
        if shapes::is_in_what_runs(&self.workspace) {
            survey.marks.mark_firmly(&self.workspace);
        }
        if let Some(home) = std::env::home_dir().map(|home| real_path(&home)) {
            survey.glance(&home)?;
            survey.git_settings(git_settings::files_of_user(&home), &self.workspace);
        }
        survey.finish()
    }
}
