//! Checking what a walk found against what the guest wants of it, and explaining a refusal.

use std::io::ErrorKind;
use std::path::Path;

use super::scratch::real_meaning;
use super::walk::{Entry, Halt, Place};
use super::{FileError, Files, Result, path};
use crate::policy::{Access, Refusal};

/// Why a path is looked up.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Intent {
    /// To see whether it exists. Scripts do that all the time, so a refusal matters only if the call fails.
    Probe,
    Read,
    Write,
}

impl Intent {
    fn needs(self) -> Access {
        if self == Self::Write { Access::Write } else { Access::Read }
    }
}

impl Files {
    /// Finds `path`, or refuses and notes why if the guest may not use it as it intends to.
    pub(super) fn find(&self, path: &str, follow: bool, intent: Intent) -> Result<Place<'_>> {
        let path = path::join(&self.workspace, path);
        if intent == Intent::Write {
            self.claim(&path, false);
        }
        // `link/` and `link/.` name the folder that the link points at.
        let follow = follow || (intent != Intent::Write && (path.ends_with('/') || path.ends_with("/.")));
        let was_surveyed = self.view().rules.is_surveyed();
        let mut place = self.walk(&path, follow);
        if let Ok(Place::Entry(entry)) = &mut place
            && intent != Intent::Probe
            && entry.is_granted()
        {
            let rules = &self.view().rules;
            // A skill that only reads its own files need not wait for a survey of the workspace.
            if !was_surveyed && !rules.in_own_folder(&entry.host) {
                rules.survey(&self.ledger.budget)?;
                // That may have taken long.
                entry.seen = None;
                entry.access = rules.access(&entry.host);
            }
        }
        match place {
            Ok(Place::Entry(entry)) if entry.access < intent.needs() => {
                Err(self.refuse(&entry.guest, Some(&entry.host), intent))
            }
            Ok(Place::Ancestor(guest)) if intent == Intent::Write => Err(self.refuse(&guest, None, intent)),
            Ok(Place::Entry(mut entry)) if intent != Intent::Write && !entry.is_granted() => {
                let found = entry.first_stat()?;
                if entry.seen.insert(found).is_none() {
                    self.explain_absence(&entry.guest, intent);
                }
                Ok(Place::Entry(entry))
            }
            Ok(place) => Ok(place),
            Err(Halt::Hidden { guest, host }) => Err(self.refuse(&path::tidy(&guest), host.as_deref(), intent)),
            Err(Halt::NotInScratch(guest)) => {
                self.explain_absence(&path::tidy(&guest), intent);
                Err(ErrorKind::NotFound.into())
            }
            Err(Halt::Failed(error)) => Err(error),
        }
    }

    /// Finds a name that the guest may create, change or delete.
    pub(super) fn find_writable(&self, path: &str, follow: bool) -> Result<Entry<'_>> {
        match self.find(path, follow, Intent::Write)? {
            Place::Entry(entry) if !entry.is_mount_point() => Ok(entry),
            _ => Err(ErrorKind::ResourceBusy.into()),
        }
    }

    /// Notes that `relative`, which came in `folder`, may have been a path from the root that the guest cannot see.
    pub fn explain_if_absolute(&self, folder: &str, relative: &str) {
        let first = path::names(relative).next().unwrap_or("..");
        let missing = |place| matches!(place, Place::Entry(entry) if matches!(entry.stat(), Ok(None)));
        if first != ".." && relative.contains('/') && self.walk(&path::join(folder, first), false).is_ok_and(missing) {
            let guest = path::tidy(relative);
            self.explain_absence(&guest, Intent::Probe);
            if !Path::new(&guest).exists() {
                self.explain_absence(&guest, Intent::Write);
            }
        }
    }

    /// Notes a refusal if the guest missed `guest` only because the real one is not granted.
    pub(super) fn explain_absence(&self, guest: &str, intent: Intent) {
        let real = real_meaning(guest);
        if self.may_tell_of_outside() && (intent != Intent::Write || real.parent().is_some_and(Path::exists)) {
            self.refuse(guest, None, intent);
        }
    }

    /// Whether the caller may learn which paths exist beyond its grants. One client must not learn of another's.
    fn may_tell_of_outside(&self) -> bool {
        self.ledger.label.client.is_none()
    }

    fn refuse(&self, guest: &str, host: Option<&Path>, intent: Intent) -> FileError {
        let real = host.map_or_else(|| real_meaning(guest), Path::to_owned);
        let view = self.view();
        let (reason, need) = view.rules.explain(&real, intent.needs());
        if intent == Intent::Write {
            return self.ledger.refuse(Refusal::new(format!("write {guest}"), reason, need));
        }
        let refusal = Refusal::new(format!("read {guest}"), reason, need);
        // A grant of something that is not there would help nobody.
        let exists = (host.is_some() || self.may_tell_of_outside()) && real.symlink_metadata().is_ok();
        if exists {
            // A script that finds no `.env` goes on without its settings, and the user should know why.
            let is_settings = host.is_some() && real.file_name().is_some_and(|name| name == ".env");
            self.ledger.note(&refusal, intent == Intent::Probe && !is_settings);
        }
        match host {
            Some(host) if exists && !view.rules.is_own_state(host) => FileError::Refused(refusal),
            Some(_) if !exists => ErrorKind::NotFound.into(),
            _ => FileError::Outside(refusal),
        }
    }
}
