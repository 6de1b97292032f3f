//! Packages for guests: who may have which, and getting them into the cache and into a call.
//!
//! [`service`] does that in the same way for every ecosystem. What differs between them is a [`Registry`].

mod downloader;
pub(crate) mod installers;
pub(crate) mod npm;
pub(crate) mod pypi;
mod service;
mod shelf;
mod staging;

use std::collections::BTreeSet;
use std::fmt::Display;
use std::path::Path;

pub(crate) use self::downloader::Downloader;
pub(crate) use self::service::{MOUNT_ROOT, Packages, Supply};
pub(crate) use self::shelf::{Installed, Shelf};
pub(crate) use self::staging::Staging;
use crate::policy::Ecosystem;

/// A package's name and versions, checked so that it can only name something in the user's own index.
pub(crate) trait Spec: Clone + Display + Ord + Send + Sync {
    /// `None` for an address, a path, an option or nonsense.
    fn parse(text: &str) -> Option<Self>;

    fn name(&self) -> &str;

    /// Whether it needs no grant.
    fn is_well_known(&self) -> bool;

    /// What the user is asked to grant for it.
    fn to_grant(&self) -> String;

    /// Whether it may be installed. A grant covers a package by its name.
    fn is_allowed_by(&self, grants: &[Self]) -> bool {
        self.is_well_known() || grants.iter().any(|grant| grant.name() == self.name())
    }
}

/// What is resolved together, and installed into one folder.
pub(crate) struct Set<S> {
    pub wanted: BTreeSet<S>,
    /// Versions that the skill names. Like `granted`, they count only for a package that something in the set needs.
    pub constraints: BTreeSet<S>,
    /// Versions that the user has granted, for a registry that gives them more force.
    pub granted: BTreeSet<S>,
}

impl<S: Spec> Set<S> {
    fn list(&self) -> String {
        Vec::from_iter(self.wanted.iter().map(ToString::to_string)).join(", ")
    }
}

/// One ecosystem's part of the work.
#[async_trait::async_trait]
pub(crate) trait Registry: Sync {
    type Spec: Spec;

    const ECOSYSTEM: Ecosystem;
    /// As in "the Python package".
    const TITLE: &'static str;
    /// Its folder in the cache, and in the guests' `/opt/wasm-skill`.
    const FOLDER: &'static str;

    /// All that decides the content of a set's folder, apart from the set. Folders of another format are never used.
    fn format(&self) -> String;

    /// Has the user's installer fill the empty folder `into`, or says why it could not.
    async fn install(
        &self,
        set: &Set<Self::Spec>,
        downloader: &Downloader,
        staging: &Staging,
        into: &Path,
    ) -> Result<(), String>;
}
