//! From a guest path to a real one.
//!
//! The operating system never follows a link or a `..` for us. We read each link ourselves, in the guest's own tree,
//! and check each name on the way. The backend then reaches the result without following anything, so swapping a
//! folder for a link in mid-walk gains nothing.

use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::sync::Arc;

use super::backend::{Backend, Disk};
use super::view::{Mount, Source, View};
use super::{Device, FileError, Kind, Result, Stat, path};
use crate::policy::Access;

pub(super) const MAX_PATH_BYTES: usize = 4096;
pub(super) const MAX_PATH_DEPTH: usize = 128;
const MAX_LINKS: usize = 40;

/// What a guest path names.
pub(super) enum Place<'a> {
    /// A folder that only leads to a mount. It looks empty and read-only.
    Ancestor(String),
    Device(Device),
    Entry(Entry<'a>),
}

/// A name in a real folder. It need not exist.
#[derive(Clone)]
pub(super) struct Entry<'a> {
    pub guest: String,
    pub host: PathBuf,
    pub access: Access,
    pub mount: Arc<Mount>,
    pub backend: &'a dyn Backend,
    /// What the walk found there, if it had to look.
    pub seen: Option<Option<Stat>>,
}

impl Entry<'_> {
    /// Like [`Entry::stat`], for the first look after the walk.
    pub fn first_stat(&mut self) -> io::Result<Option<Stat>> {
        self.seen.take().map_or_else(|| self.stat(), Ok)
    }

    /// `None` if it does not exist. A link is not followed.
    pub fn stat(&self) -> io::Result<Option<Stat>> {
        self.backend.stat(&self.host)
    }

    pub fn existing(&self) -> io::Result<Stat> {
        self.stat()?.ok_or_else(|| ErrorKind::NotFound.into())
    }

    /// Whether it is the user's, and not scratch or the host's own.
    pub fn is_granted(&self) -> bool {
        matches!(self.mount.source, Source::Granted { .. })
    }

    /// Whether it is a mounted folder, which stays where and as it is.
    pub fn is_mount_point(&self) -> bool {
        self.guest == self.mount.guest && self.mount.is_folder()
    }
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

/// A folder on the way.
enum Folder {
    Ancestor,
    /// Not made until a name in it is needed: most walks through `/tmp` only pass on to a grant.
    Root(Arc<Mount>),
    Real(PathBuf, Arc<Mount>),
}

/// What one name turns out to be.
enum Step<'a> {
    Enter(Folder),
    Follow(String),
    Arrive(Place<'a>),
}

struct Walk<'a, 'v> {
    view: &'v View,
    /// Of the user's files.
    backend: &'a dyn Backend,
    /// Whether a link at the very end is followed.
    follow: bool,
    /// The names that are left, the next one last.
    ahead: Vec<String>,
}

impl View {
    pub(super) fn walk<'a>(&self, backend: &'a dyn Backend, path: &str, follow: bool) -> Result<Place<'a>, Halt> {
        if path.len() > MAX_PATH_BYTES {
            return Err(ErrorKind::InvalidFilename.into());
        }
        let ahead = path::names(path).rev().map(str::to_owned).collect();
        let mut walk = Walk { view: self, backend, follow, ahead };
        let root = self.mounts.get("/").map_or(Folder::Ancestor, |mount| Folder::Root(mount.clone()));
        let mut behind = vec![("/".to_owned(), root)];
        let mut links = 0;
        while let Some(name) = walk.ahead.pop() {
            if name == ".." {
                behind.truncate((behind.len() - 1).max(1));
                continue;
            }
            let (above, folder) = &behind[behind.len() - 1];
            let guest = path::join(above, &name);
            let is_too_long = behind.len() > MAX_PATH_DEPTH || guest.len() > MAX_PATH_BYTES;
            if is_too_long || (cfg!(windows) && name.contains(['\\', ':', '~'])) {
                return Err(ErrorKind::InvalidFilename.into());
            }
            match walk.step(folder, &name, &guest)? {
                Step::Arrive(place) => return Ok(place),
                Step::Enter(folder) => behind.push((guest, folder)),
                Step::Follow(_) if links == MAX_LINKS => return Err(FileError::Loop.into()),
                Step::Follow(target) => {
                    links += 1;
                    if target.starts_with('/') {
                        behind.truncate(1);
                    }
                    walk.ahead.extend(path::names(&target).rev().map(str::to_owned));
                }
            }
        }
        // The path was the root or ended in `..`. What is left of it holds no link, so it can be walked afresh.
        match behind.pop() {
            Some((guest, _)) if guest != "/" => self.walk(backend, &guest, false),
            Some((guest, Folder::Root(mount))) => Ok(Place::Entry(walk.entry(&guest, mount.root()?, &mount))),
            _ => Ok(Place::Ancestor("/".into())),
        }
    }
}

impl<'a> Walk<'a, '_> {
    fn step(&self, folder: &Folder, name: &str, guest: &str) -> Result<Step<'a>, Halt> {
        let is_last = self.ahead.is_empty();
        let follows = self.follow || !is_last;
        if follows && let Some(target) = self.view.aliases.get(guest) {
            return Ok(Step::Follow(target.clone()));
        }
        if !is_last && let Some(mount) = self.view.mounts.get(guest).filter(|mount| mount.is_scratch()) {
            return Ok(Step::Enter(Folder::Root(mount.clone())));
        }
        match self.look_up(folder, name, guest)? {
            None => Err(Halt::Hidden { guest: self.whole(guest), host: None }),
            Some(Place::Entry(entry)) if entry.access == Access::None => {
                let host = self.ahead.iter().rev().fold(entry.host, |path, name| path.join(name));
                Err(Halt::Hidden { guest: self.whole(guest), host: Some(host) })
            }
            Some(Place::Entry(entry)) if follows => self.enter_or_follow(entry),
            Some(place) if is_last => Ok(Step::Arrive(place)),
            Some(Place::Ancestor(_)) => Ok(Step::Enter(Folder::Ancestor)),
            Some(_) => Err(ErrorKind::NotADirectory.into()),
        }
    }

    fn enter_or_follow(&self, entry: Entry<'a>) -> Result<Step<'a>, Halt> {
        let is_last = self.ahead.is_empty();
        if !is_last && entry.backend.is_folder(&entry.host) {
            return Ok(Step::Enter(Folder::Real(entry.host, entry.mount)));
        }
        let found = entry.stat()?;
        match found.as_ref().map(|stat| stat.kind) {
            Some(Kind::Link) => Ok(Step::Follow(entry.backend.read_link(&entry.host)?)),
            _ if is_last => Ok(Step::Arrive(Place::Entry(Entry { seen: Some(found), ..entry }))),
            Some(Kind::Folder) => Ok(Step::Enter(Folder::Real(entry.host, entry.mount))),
            Some(_) => Err(ErrorKind::NotADirectory.into()),
            None if entry.is_granted() => Err(ErrorKind::NotFound.into()),
            None => Err(Halt::NotInScratch(self.whole(&entry.guest))),
        }
    }

    /// What `name` is in `folder`, or `None` beyond all mounts.
    fn look_up(&self, folder: &Folder, name: &str, guest: &str) -> Result<Option<Place<'a>>> {
        if let Some(mount) = self.view.mounts.get(guest) {
            return Ok(Some(Place::Entry(self.entry(guest, mount.root()?, mount))));
        }
        if let Some(device) = Device::at(guest) {
            return Ok(Some(Place::Device(device)));
        }
        let leads_on = self.view.ancestors.contains(guest) || self.view.aliases.contains_key(guest);
        let ancestor = leads_on.then(|| Place::Ancestor(guest.into()));
        let entry = match folder {
            Folder::Ancestor => return Ok(ancestor),
            Folder::Root(mount) | Folder::Real(_, mount) if leads_on && mount.is_scratch() => return Ok(ancestor),
            Folder::Root(mount) => self.entry(guest, mount.root()?.join(name), mount),
            Folder::Real(host, mount) => self.entry(guest, host.join(name), mount),
        };
        if leads_on && (entry.access == Access::None || !matches!(entry.stat(), Ok(Some(_)))) {
            return Ok(ancestor);
        }
        Ok(Some(Place::Entry(entry)))
    }

    fn entry(&self, guest: &str, host: PathBuf, mount: &Arc<Mount>) -> Entry<'a> {
        let backend = if matches!(mount.source, Source::Granted { .. }) { self.backend } else { &Disk };
        Entry {
            guest: guest.into(),
            access: self.view.access(mount, &host),
            host,
            mount: mount.clone(),
            backend,
            seen: None,
        }
    }

    /// The path that starts with `guest` and goes on with the names that are left.
    fn whole(&self, guest: &str) -> String {
        self.ahead.iter().rev().fold(guest.to_owned(), |path, name| path::join(&path, name))
    }
}
