//! Where a host program finds what a guest sees.

use std::path::PathBuf;

use super::Files;
use super::view::Source;
use super::walk::{Entry, Place};

impl Files {
    /// The real path of `path`, if the guest can see it or the folder that would hold it.
    pub fn host_path(&self, path: &str) -> Option<PathBuf> {
        self.visible(path, true).map(|entry| entry.host)
    }

    /// Like [`Files::host_path`], but only for a path that means something else outside the sandbox.
    pub fn moved_to(&self, path: &str) -> Option<PathBuf> {
        let entry = self.visible(path, false)?;
        let in_place = matches!(&entry.mount.source, Source::Granted { host, .. } if *host == *entry.mount.guest);
        (!in_place).then_some(entry.host)
    }

    fn visible(&self, path: &str, follow: bool) -> Option<Entry<'_>> {
        if let Ok(Place::Entry(entry)) = self.walk(path, follow) { Some(entry) } else { None }
    }
}
