//! Temporary folders where a folder cannot be locked. Those of a killed host stay.

use std::io;
use std::path::Path;

use tempfile::TempDir;

use super::{PLAIN_PREFIX, SCRATCH_PREFIX, STAGING_PREFIX};

/// A folder that is deleted on drop.
pub(crate) struct TempFolder(TempDir);

impl TempFolder {
    pub fn hidden() -> io::Result<Self> {
        TempDir::with_prefix(SCRATCH_PREFIX).map(Self)
    }

    pub fn plain() -> io::Result<Self> {
        TempDir::with_prefix(PLAIN_PREFIX).map(Self)
    }

    pub fn staging(parent: &Path) -> io::Result<Self> {
        TempDir::with_prefix_in(STAGING_PREFIX, parent).map(Self)
    }

    pub fn abandoned_staging(_parent: &Path) -> impl Iterator<Item = Self> + use<> {
        std::iter::empty()
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }
}

#[derive(Default)]
pub(crate) struct Sweep(());
