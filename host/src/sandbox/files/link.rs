//! Symbolic and hard links. Native tools follow what a guest leaves behind, so a link must be harmless to them too.

use std::io::ErrorKind;
use std::sync::Arc;

use super::find::Intent;
use super::open::open_regular;
use super::view::Source;
use super::walk::{Entry, Halt, Place, link_text};
use super::{Files, Result, path};
use crate::policy::{Access, Refusal};

impl Files {
    pub fn read_link(&self, path: &str) -> Result<String> {
        match self.find(path, false, Intent::Probe)? {
            Place::Entry(entry) => link_text(&entry.dir.read_link_contents(&entry.name)?),
            _ => Err(ErrorKind::InvalidInput.into()),
        }
    }

    pub fn symlink(&self, target: &str, path: &str) -> Result<()> {
        let link = self.find_writable(path, false)?;
        self.check_link(&link, &link.guest, target)?;
        self.check_not_sheltering(&link, "make a link at")?;
        self.create(&link, || make_link(&link.dir, target, &link.name))
    }

    pub fn hard_link(&self, from: &str, follow: bool, to: &str) -> Result<()> {
        // A second name would make a file writable, so the first must be so already.
        let (from, to) = (self.find_writable(from, follow)?, self.find_writable(to, false)?);
        if !from.existing()?.is_file() {
            return Err(ErrorKind::PermissionDenied.into());
        }
        if !Arc::ptr_eq(&from.mount, &to.mount) {
            return Err(ErrorKind::CrossesDevices.into());
        }
        // The first name is told to the ledger too: it may be open for writing.
        self.ledger.change(&[(&from).into()], || Ok(()))?;
        self.create(&to, || from.dir.hard_link(&from.name, &to.dir, &to.name))
    }

    /// Gives a file with several names a copy of its own. Its other names may lie outside the grant.
    pub(super) fn unshare(&self, entry: &Entry) -> Result<()> {
        self.replace_with_copy(entry, open_regular(entry, false)?, None)
    }

    /// Refuses a link to `target` at the guest path `at`, in the mount of `near`, unless it stays on what the
    /// guest can write in that mount.
    pub(super) fn check_link(&self, near: &Entry, at: &str, target: &str) -> Result<()> {
        if self.link_stays_inside(near, at, target).is_some() {
            return Ok(());
        }
        let reason = "a link may only point at something writable in its own granted folder; copy the file instead";
        Err(self.ledger.refuse(Refusal::new(format!("link {at} to {target}"), reason, None)))
    }

    fn link_stays_inside(&self, near: &Entry, at: &str, target: &str) -> Option<()> {
        let view = self.view();
        let whole = path::tidy(&path::join(path::parent(at)?, target));
        let Source::Granted { host: root, .. } = &near.mount.source else {
            // Only guests see the scratch space, and each link that they follow is checked then.
            return (!matches!(view.walk(&whole, true), Err(Halt::Hidden { .. }))).then_some(());
        };
        let mount = std::path::Path::new(&near.mount.guest);
        let depth = std::path::Path::new(at).strip_prefix(mount).ok()?.iter().count();
        let means_the_same = if target.starts_with('/') { root == mount } else { climbs(target)? < depth };
        let host = root.join(std::path::Path::new(&whole).strip_prefix(mount).ok()?);
        let lands_inside = match view.walk(&whole, true) {
            Ok(Place::Entry(end)) => Arc::ptr_eq(&end.mount, &near.mount) && end.access == Access::Write,
            Err(Halt::Failed(error)) => error.is(ErrorKind::NotFound),
            _ => false,
        };
        climbs(target).and((means_the_same && lands_inside && view.rules.access(&host) == Access::Write).then_some(()))
    }

    /// Refuses to move or replace a folder above a protected path.
    pub(super) fn check_not_sheltering(&self, entry: &Entry, verb: &str) -> Result<()> {
        if entry.is_granted() && self.view().rules.shelters(&entry.host) {
            let reason = "a protected path lies below it";
            return Err(self.ledger.refuse(Refusal::new(format!("{verb} {}", entry.guest), reason, None)));
        }
        Ok(())
    }
}

pub(crate) fn make_link(dir: &cap_std::fs::Dir, target: &str, name: &str) -> std::io::Result<()> {
    #[cfg(unix)]
    return dir.symlink_contents(target, name);
    #[cfg(not(unix))]
    cap_fs_ext::DirExt::symlink(dir, target, name)
}

/// How many `..` start `target`. `None` if one follows a name: where that leads changes when the name becomes a link.
pub(super) fn climbs(target: &str) -> Option<usize> {
    let climbs = path::names(target).take_while(|name| *name == "..").count();
    (!target.is_empty() && path::names(target).skip(climbs).all(|name| name != "..")).then_some(climbs)
}
