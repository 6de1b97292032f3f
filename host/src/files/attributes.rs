//! Changing modes and times.

use std::time::SystemTime;

use super::backend::Operation;
use super::find::Intent;
use super::walk::{Entry, Place};
use super::{Files, Kind, Result, Stat};

impl Files {
    pub fn set_mode(&self, path: &str, mode: u32) -> Result<()> {
        // Instructions often start with `chmod +x scripts/x.sh`. The skill's scripts run anyway.
        if mode & 0o100 != 0 && self.is_skill_s_file(path) && self.stat(path, true)?.mode | 0o111 == mode | 0o111 {
            return Ok(());
        }
        let Some((entry, stat)) = self.find_for_attributes(path, true)? else { return Ok(()) };
        // The owner keeps what it takes to clean up after the guest.
        let mode = mode & 0o777 | if stat.kind == Kind::Folder { 0o700 } else { 0o400 };
        self.ledger.mode_chosen(stat.id)?;
        if mode == stat.mode {
            return Ok(());
        }
        self.perform(&entry, &Operation::SetMode { path: entry.host.clone(), mode })
    }

    pub fn set_times(
        &self,
        path: &str,
        follow: bool,
        accessed: Option<SystemTime>,
        modified: Option<SystemTime>,
    ) -> Result<()> {
        let Some((entry, _)) = self.find_for_attributes(path, follow)? else { return Ok(()) };
        let (accessed, modified) = (accessed.map(Into::into), modified.map(Into::into));
        self.perform(&entry, &Operation::SetTimes { path: entry.host.clone(), accessed, modified })
    }

    /// `None` for a device or the root of a mount, which stay as they are: tools that copy a tree into the workspace
    /// set its attributes last, and should not fail over that.
    fn find_for_attributes(&self, path: &str, follow: bool) -> Result<Option<(Entry<'_>, Stat)>> {
        let Place::Entry(entry) = self.find(path, follow, Intent::Write)? else { return Ok(None) };
        let mut stat = entry.existing()?;
        match stat.kind {
            _ if entry.is_mount_point() => return Ok(None),
            Kind::Other => return Err(self.refuse_special(&entry)),
            Kind::File if stat.links > 1 => {
                self.unshare(&entry)?;
                stat = entry.existing()?;
            }
            _ => {}
        }
        Ok(Some((entry, stat)))
    }
}
