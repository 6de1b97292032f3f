//! The files of a confined program: those of its call, with what a native program needs around them.

use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::RwLock;

use super::view::Source;
use super::walk::{Entry, Place};
use super::{Files, Result, path};
use crate::policy::Access;

/// What a program sees beyond its call's files. Paths are absolute.
#[derive(Default)]
pub(crate) struct Surroundings {
    /// Real files and folders to read, each with where it is found. Credentials in them stay hidden.
    pub installed: Vec<(String, PathBuf)>,
    /// Files that the host has made for it, likewise.
    pub made: Vec<(String, PathBuf)>,
    /// Links, with their targets.
    pub links: Vec<(String, String)>,
    /// Empty folders, for the kernel to mount something on.
    pub mount_points: Vec<String>,
    /// Whether git directories may have their history changed.
    pub opens_history: bool,
}

impl Files {
    /// The same files and the same ledger, in `surroundings`. What the call has been granted comes first.
    pub fn surrounded(&self, surroundings: Surroundings) -> Self {
        let mut view = (*self.view()).clone();
        if surroundings.opens_history {
            view.open_history();
        }
        let installed = surroundings.installed.into_iter().map(|(guest, host)| (guest, Source::Installed(host)));
        let made = surroundings.made.into_iter().map(|(guest, host)| (guest, Source::Internal(host)));
        for (guest, source) in installed.chain(made) {
            if !self.is_in_grant(&guest) && !view.mounts.contains_key(&guest) {
                view.mount(&guest, source);
            }
        }
        for (link, target) in surroundings.links {
            if !self.is_in_grant(&link) {
                view.alias(link, &target);
            }
        }
        for folder in surroundings.mount_points {
            view.show_ancestors_of(&path::join(&folder, "any"));
        }
        Self {
            view: RwLock::new(Arc::new(view)),
            workspace: self.workspace.clone(),
            lender: None,
            ledger: self.ledger.clone(),
        }
    }

    /// Whether the tidy path `guest` lies in the workspace, a skill or a granted path.
    pub fn is_in_grant(&self, guest: &str) -> bool {
        let view = self.view();
        let mut above = std::iter::successors(Some(guest), |path| path::parent(path));
        above.find_map(|path| view.mounts.get(path)).is_some_and(|it| matches!(it.source, Source::Granted { .. }))
    }

    /// The paths that have rules of their own, even inside a folder of the system's.
    pub fn ruled_paths(&self) -> Vec<String> {
        let view = self.view();
        let own = view.rules.own_folders().iter().filter(|folder| folder.is_dir());
        let own = own.filter_map(|folder| path::from_host(folder).ok());
        view.mounts.keys().cloned().chain(own).chain([self.workspace.clone()]).collect()
    }

    /// Where `guest` leads if it is another name of a path. A program sees that as a link.
    pub fn alias_of(&self, guest: &str) -> Option<String> {
        self.view().aliases.get(guest).cloned()
    }

    /// Whether something is at `guest`. Unlike [`Files::stat`], it notes no refusal.
    pub fn has(&self, guest: &str) -> bool {
        match self.walk(guest, false) {
            Ok(Place::Entry(entry)) => entry.existing().is_ok(),
            other => other.is_ok(),
        }
    }

    /// Whether `folder` is a work tree of which only parts are granted.
    pub fn is_partial_work_tree(&self, folder: &str) -> bool {
        matches!(self.walk(folder, false), Ok(Place::Ancestor(_))) && self.has(&path::join(folder, ".git"))
    }

    /// Whether `guest` looks writable. It notes no refusal, and the write itself may still get one.
    pub fn seems_writable(&self, guest: &str) -> bool {
        matches!(self.walk(guest, false), Ok(Place::Entry(Entry { access: Access::Write, .. })))
    }

    /// Like [`Files::rename`], for a program that sets modes itself.
    pub fn rename_with_own_mode(&self, from: &str, to: &str) -> Result<()> {
        self.rename_with(from, to, |_| false)
    }
}
