//! From a guest path to an open folder and a name in it.
//!
//! The operating system never follows a link or a `..` for us. We read each link ourselves, in the guest's own tree, and
//! check each name before opening it, so swapping a folder for a link in mid-walk gains nothing.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cap_fs_ext::DirExt;
use cap_std::fs::{Dir, Metadata};

use super::view::{Mount, Source, View};
use super::{Device, FileError, Result, path};
use crate::policy::Access;

const MAX_PATH_BYTES: usize = 4096;
/// A walk holds each folder on its way open.
pub(super) const MAX_PATH_DEPTH: usize = 128;
const MAX_LINKS: usize = 40;

pub(super) enum Place {
    /// A folder that only leads to a mount. It looks empty and read-only.
    Passage(String),
    Device(Device),
    Entry(Entry),
}

/// A name in a real folder. It need not exist.
#[derive(Clone)]
pub(super) struct Entry {
    pub dir: Arc<Dir>,
    /// `.` for the root of a mounted folder.
    pub name: String,
    pub guest: String,
    pub host: PathBuf,
    pub access: Access,
    pub mount: Arc<Mount>,
}

impl Entry {
    /// `None` if it does not exist. A link is not followed.
    pub fn metadata(&self) -> Result<Option<Metadata>> {
        match self.dir.symlink_metadata(&self.name) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            found => Ok(Some(found?)),
        }
    }

    pub fn existing(&self) -> Result<Metadata> {
        Ok(self.dir.symlink_metadata(&self.name)?)
    }

    /// Whether it is the user's, and not scratch or the host's own.
    pub fn is_granted(&self) -> bool {
        matches!(self.mount.source, Source::Granted { .. })
    }
}

/// A folder on the way.
enum Step {
    Passage,
    /// Not opened until a name in it is needed: most walks through `/tmp` only pass on to a grant.
    Root(Arc<Mount>),
    Folder(Arc<Dir>, PathBuf, Arc<Mount>),
}

/// Where a walk ended early.
pub(super) enum Halt {
    /// Guests may not see `guest`, which is `host` if it lies in a mount.
    Hidden {
        guest: String,
        host: Option<PathBuf>,
    },
    /// A folder on the way to this path in the scratch space does not exist.
    NotInScratch(String),
    Failed(FileError),
}

impl<E: Into<FileError>> From<E> for Halt {
    fn from(error: E) -> Self {
        Self::Failed(error.into())
    }
}

impl View {
    pub(super) fn walk(&self, path: &str, follow: bool) -> Result<Place, Halt> {
        if path.len() > MAX_PATH_BYTES {
            return Err(ErrorKind::InvalidFilename.into());
        }
        let mut ahead: Vec<String> = path::names(path).rev().map(str::to_owned).collect();
        let root = self.mounts.get("/").map_or(Step::Passage, |mount| Step::Root(mount.clone()));
        let mut behind = vec![("/".to_owned(), root)];
        let mut links = 0;
        while let Some(name) = ahead.pop() {
            if name == ".." {
                behind.truncate((behind.len() - 1).max(1));
                continue;
            }
            if behind.len() > MAX_PATH_DEPTH || (cfg!(windows) && name.contains(['\\', ':', '~'])) {
                return Err(ErrorKind::InvalidFilename.into());
            }
            let (folder, step) = &behind[behind.len() - 1];
            let guest = path::join(folder, &name);
            let last = ahead.is_empty();
            let whole = |start: &str| ahead.iter().rev().fold(start.to_owned(), |path, name| path::join(&path, name));

            let target = if let Some(target) = self.aliases.get(&guest).filter(|_| follow || !last) {
                target.clone()
            } else if let Some(mount) =
                self.mounts.get(&guest).filter(|m| !last && matches!(m.source, Source::Scratch(_)))
            {
                behind.push((guest, Step::Root(mount.clone())));
                continue;
            } else {
                let entry = match self.look_up(step, name, &guest)? {
                    Some(Place::Entry(entry)) if entry.access == Access::None => {
                        let host = ahead.iter().rev().fold(entry.host, |path, name| path.join(name));
                        return Err(Halt::Hidden { guest: whole(&guest), host: Some(host) });
                    }
                    Some(Place::Entry(entry)) if follow || !last => entry,
                    Some(place) if last => return Ok(place),
                    Some(Place::Passage(_)) => {
                        behind.push((guest, Step::Passage));
                        continue;
                    }
                    Some(_) => return Err(ErrorKind::NotADirectory.into()),
                    None => return Err(Halt::Hidden { guest: whole(&guest), host: None }),
                };
                let opened = (!last).then(|| enter(&entry));
                if let Some(Ok(dir)) = opened {
                    behind.push((guest, Step::Folder(dir, entry.host, entry.mount)));
                    continue;
                }
                match (entry.dir.read_link_contents(&entry.name), opened) {
                    (Ok(target), _) => link_text(&target)?,
                    (_, Some(Err(error))) if error.kind() == ErrorKind::NotFound && !entry.is_granted() => {
                        return Err(Halt::NotInScratch(whole(&guest)));
                    }
                    (_, Some(Err(error))) => return Err(error.into()),
                    _ => return Ok(Place::Entry(entry)),
                }
            };
            links += 1;
            if links > MAX_LINKS {
                return Err(FileError::Loop.into());
            }
            if target.starts_with('/') {
                behind.truncate(1);
            }
            ahead.extend(path::names(&target).rev().map(str::to_owned));
        }
        // The path was the root or ended in `..`. What is left of it holds no link, so it can be walked afresh.
        match behind.pop() {
            Some((guest, _)) if guest != "/" => self.walk(&guest, false),
            Some((_, Step::Root(mount))) => Ok(Place::Entry(self.root_entry(&mount)?)),
            _ => Ok(Place::Passage("/".into())),
        }
    }

    /// What `name` is in the folder `step`, or `None` beyond all mounts.
    fn look_up(&self, step: &Step, name: String, guest: &str) -> Result<Option<Place>> {
        if let Some(mount) = self.mounts.get(guest) {
            return Ok(Some(Place::Entry(self.root_entry(mount)?)));
        }
        if let Some(device) = Device::at(guest) {
            return Ok(Some(Place::Device(device)));
        }
        let is_passage = self.passages.contains(guest) || self.aliases.contains_key(guest);
        let passage = is_passage.then(|| Place::Passage(guest.into()));
        let (dir, host, mount) = match step {
            Step::Passage => return Ok(passage),
            Step::Root(mount) | Step::Folder(_, _, mount)
                if is_passage && matches!(mount.source, Source::Scratch(_)) =>
            {
                return Ok(passage);
            }
            Step::Root(mount) => mount.root().map(|(dir, _, host)| (dir, host.join(&name), mount))?,
            Step::Folder(dir, host, mount) => (dir.clone(), host.join(&name), mount),
        };
        let access = self.access(mount, &host);
        let entry = Entry { dir, name, guest: guest.into(), host, access, mount: mount.clone() };
        let leads_on = |_: &Place| access == Access::None || !matches!(entry.metadata(), Ok(Some(_)));
        Ok(passage.filter(leads_on).or(Some(Place::Entry(entry))))
    }

    fn root_entry(&self, mount: &Arc<Mount>) -> Result<Entry> {
        let (dir, name, host) = mount.root()?;
        let access = self.access(mount, &host);
        Ok(Entry { dir, name: name.into(), guest: mount.guest.clone(), host, access, mount: mount.clone() })
    }

    pub(super) fn access(&self, mount: &Mount, host: &Path) -> Access {
        match mount.source {
            Source::Granted { .. } => self.rules.access(host),
            Source::Scratch(_) => Access::Write,
            Source::Internal { .. } => Access::Read,
        }
    }
}

/// Opens the folder `entry`, and fails if it is a link.
pub(super) fn enter(entry: &Entry) -> std::io::Result<Arc<Dir>> {
    if entry.name == "." { Ok(entry.dir.clone()) } else { entry.dir.open_dir_nofollow(&entry.name).map(Arc::new) }
}

pub(super) fn link_text(target: &Path) -> Result<String> {
    let text = target.to_str().ok_or(ErrorKind::InvalidData)?;
    Ok(if cfg!(windows) { text.replace('\\', "/") } else { text.into() })
}
