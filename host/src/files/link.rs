//! Symbolic and hard links. Native tools follow what a guest leaves behind, so a link must be harmless to them too.

use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;

use super::backend::Operation;
use super::find::Intent;
use super::view::Source;
use super::walk::{Entry, Halt, MAX_PATH_BYTES, Place};
use super::{Files, Kind, Result, path};
use crate::policy::{Access, Need, Refusal};

impl Files {
    pub fn read_link(&self, path: &str) -> Result<String> {
        match self.find(path, false, Intent::Probe)? {
            Place::Entry(entry) => Ok(entry.backend.read_link(&entry.host)?),
            _ => Err(ErrorKind::InvalidInput.into()),
        }
    }

    pub fn symlink(&self, target: &str, path: &str) -> Result<()> {
        if target.len() > MAX_PATH_BYTES {
            return Err(ErrorKind::InvalidFilename.into());
        }
        let link = self.find_writable(path, false)?;
        let _lock = self.lock_tree(&link)?;
        self.check_link(&link, target)?;
        self.check_not_sheltering(&link, "make a link at")?;
        let operation = Operation::CreateLink { path: link.host.clone(), target: target.into() };
        self.create(&link, Kind::Link, || self.perform(&link, &operation))
    }

    pub fn hard_link(&self, from: &str, follow: bool, to: &str) -> Result<()> {
        // A second name would make a file writable, so the first must be so already.
        let (from, to) = (self.find_writable(from, follow)?, self.find_writable(to, false)?);
        let _lock = self.lock_tree(&to)?;
        if from.existing()?.kind != Kind::File {
            return Err(ErrorKind::PermissionDenied.into());
        }
        if !Arc::ptr_eq(&from.mount, &to.mount) {
            return Err(ErrorKind::CrossesDevices.into());
        }
        let operation = Operation::HardLink { from: from.host, to: to.host.clone() };
        self.create(&to, Kind::File, || self.perform(&to, &operation))
    }

    /// Gives a file with several names a copy of its own. Its other names may lie outside the grant.
    pub(super) fn unshare(&self, entry: &Entry) -> Result<()> {
        self.replace_with_copy(entry, entry, None)
    }

    /// Refuses to make `link` a link to `target`, unless that stays on what the guest can write in the same mount.
    pub(super) fn check_link(&self, link: &Entry, target: &str) -> Result<()> {
        self.check_link_is_not_searched(link)?;
        if self.link_stays_inside(link, target) {
            return Ok(());
        }
        let reason = "a link may only point at something writable in its own granted folder; copy the file instead";
        Err(self.ledger.refuse(Refusal::new(format!("link {} to {target}", link.guest), reason, None)))
    }

    pub(super) fn check_link_is_not_searched(&self, link: &Entry) -> Result<()> {
        if link.is_granted() && self.view().rules.is_history(&link.host) {
            let reason = "git would obey what a link in its directory leads to";
            return Err(self.ledger.refuse(Refusal::new(format!("make a link at {}", link.guest), reason, None)));
        }
        if link.is_granted() && self.view().rules.is_in_skills_folder(&link.host) {
            let reason = "skills are looked for wherever a link in a skills folder leads";
            let need = Need::Write(link.host.clone());
            return Err(self.ledger.refuse(Refusal::new(format!("make a link at {}", link.guest), reason, Some(need))));
        }
        Ok(())
    }

    fn link_stays_inside(&self, link: &Entry, target: &str) -> bool {
        let destination = path::tidy(&path::join(path::parent(&link.guest).unwrap_or("/"), target));
        let Source::Granted { host: root, .. } = &link.mount.source else {
            // Only guests see the scratch space, and each link that they follow is checked then.
            return !matches!(self.walk(&destination, true), Err(Halt::Hidden { .. }));
        };
        let mount = Path::new(&link.mount.guest);
        let (Some(climbs), Ok(link_inside), Ok(destination_inside)) =
            (climbs(target), Path::new(&link.guest).strip_prefix(mount), Path::new(&destination).strip_prefix(mount))
        else {
            return false;
        };
        // To native tools, which know nothing of where guests see the mount.
        let means_the_same = if target.starts_with('/') { root == mount } else { climbs < link_inside.iter().count() };
        let names_something_writable = self.view().rules.access(&root.join(destination_inside)) == Access::Write;
        let ends_on_something_writable = match self.walk(&destination, true) {
            Ok(Place::Entry(end)) => Arc::ptr_eq(&end.mount, &link.mount) && end.access == Access::Write,
            Err(Halt::Failed(error)) => error.is(ErrorKind::NotFound),
            _ => false,
        };
        means_the_same && names_something_writable && ends_on_something_writable
    }

    /// Refuses to move or replace a folder above a protected path.
    pub(super) fn check_not_sheltering(&self, entry: &Entry, verb: &str) -> Result<()> {
        let rules = &self.view().rules;
        let Some(below) = rules.sheltered_by(&entry.host).filter(|_| entry.is_granted()) else { return Ok(()) };
        let (reason, need) = ("a protected path lies below it", rules.explain(below, Access::Write).1);
        Err(self.ledger.refuse(Refusal::new(format!("{verb} {}", entry.guest), reason, need)))
    }
}

/// How many `..` start `target`. `None` if one follows a name: where that leads changes when the name becomes a link.
pub(super) fn climbs(target: &str) -> Option<usize> {
    let climbs = path::names(target).take_while(|name| *name == "..").count();
    (!target.is_empty() && path::names(target).skip(climbs).all(|name| name != "..")).then_some(climbs)
}
