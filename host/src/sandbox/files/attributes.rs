//! Changing modes and times.

use std::path::Path;
use std::time::SystemTime;

use cap_fs_ext::{DirExt, SystemTimeSpec};
use cap_std::fs::Dir;

use super::find::Intent;
use super::walk::{Entry, Place};
use super::{Files, Kind, Result, Stat};

impl Files {
    pub fn set_mode(&self, path: &str, mode: u32) -> Result<()> {
        let Some((entry, stat)) = self.find_for_attributes(path, true)? else { return Ok(()) };
        // The owner keeps what it takes to clean up after the guest.
        let mode = mode & 0o777 | if stat.kind == Kind::Folder { 0o700 } else { 0o400 };
        self.ledger.mode_chosen(stat.id);
        if mode == stat.mode {
            return Ok(());
        }
        self.ledger.change(&[(&entry).into()], || entry.chmod(mode))
    }

    pub fn set_times(
        &self,
        path: &str,
        follow: bool,
        accessed: Option<SystemTime>,
        modified: Option<SystemTime>,
    ) -> Result<()> {
        let Some((entry, _)) = self.find_for_attributes(path, follow)? else { return Ok(()) };
        let spec = |time| SystemTimeSpec::Absolute(cap_std::time::SystemTime::from_std(time));
        let set = || entry.dir.set_symlink_times(&entry.name, accessed.map(spec), modified.map(spec));
        self.ledger.change(&[(&entry).into()], set)
    }

    /// `None` for a device or the root of a mount, which stay as they are: tools that copy a tree into the workspace
    /// set its attributes last, and should not fail over that.
    fn find_for_attributes(&self, path: &str, follow: bool) -> Result<Option<(Entry, Stat)>> {
        let Place::Entry(entry) = self.find(path, follow, Intent::Write)? else { return Ok(None) };
        let stat = Stat::from(&entry.existing()?);
        match stat.kind {
            _ if entry.name == "." => return Ok(None),
            Kind::Other => return Err(self.refuse_special(&entry)),
            Kind::File if stat.links > 1 => self.unshare(&entry)?,
            _ => {}
        }
        let stat = Stat::from(&entry.existing()?);
        Ok(Some((entry, stat)))
    }
}

impl Entry {
    pub(super) fn chmod(&self, mode: u32) -> std::io::Result<()> {
        chmod(&self.dir, self.name.as_ref(), mode)
    }
}

pub(crate) fn chmod(dir: &Dir, name: &Path, mode: u32) -> std::io::Result<()> {
    let mut permissions = dir.symlink_metadata(name)?.permissions();
    #[cfg(unix)]
    cap_std::fs::PermissionsExt::set_mode(&mut permissions, mode);
    #[cfg(not(unix))]
    permissions.set_readonly(mode & 0o200 == 0);
    dir.set_permissions(name, permissions)
}
