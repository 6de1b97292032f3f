//! Reaching a real path without following a link: a later call may have put one where a folder was.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::Path;

use cap_fs_ext::{DirExt, FollowSymlinks, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::ambient_authority;
use cap_std::fs::{Dir, Metadata, OpenOptions};

use super::state::{State, hash};

/// A name in an open folder.
pub(super) struct Spot {
    pub dir: Dir,
    pub name: OsString,
}

/// What is at a path now.
pub(super) struct Found {
    pub state: State,
    /// `None` where nothing is.
    at: Option<(Spot, Metadata)>,
}

impl Spot {
    /// Fails with `NotFound` if something on the way to the absolute `path` is not a real folder.
    pub fn reach(path: &Path) -> io::Result<Self> {
        let (Some(parent), Some(name)) = (path.parent(), path.file_name()) else {
            return Err(ErrorKind::InvalidInput.into());
        };
        #[cfg(target_os = "linux")]
        if let Ok(dir) = open_without_links(parent) {
            return Ok(Self { dir, name: name.into() });
        }
        let root = parent.ancestors().last().unwrap_or(parent);
        let mut dir = Dir::open_ambient_dir(root, ambient_authority())?;
        for folder in parent.strip_prefix(root).unwrap_or(parent) {
            dir = dir.open_dir_nofollow(folder).map_err(|error| match dir.symlink_metadata(folder) {
                Ok(metadata) if !metadata.is_dir() => ErrorKind::NotFound.into(),
                _ => error,
            })?;
        }
        Ok(Self { dir, name: name.into() })
    }

    fn link_target(&self) -> io::Result<String> {
        let target = self.dir.read_link_contents(&self.name)?.into_os_string();
        target.into_string().map_err(|_| io::Error::other("the link's target is not UTF-8"))
    }
}

impl Found {
    pub fn at(path: &Path) -> io::Result<Self> {
        let found = Spot::reach(path).and_then(|spot| Ok((spot.dir.symlink_metadata(&spot.name)?, spot)));
        let (metadata, spot) = match found {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Self { state: State::Absent, at: None }),
            found => found?,
        };
        let state = match metadata.is_symlink() {
            true => State::Link { target_hash: hash(spot.link_target()?.as_bytes())? },
            false => State::of(&metadata),
        };
        Ok(Self { state, at: Some((spot, metadata)) })
    }

    pub fn metadata(&self) -> Option<&Metadata> {
        self.at.as_ref().map(|(_, metadata)| metadata)
    }

    /// A file's bytes or a link's target, with their number. Anything else is empty.
    pub fn content(&self) -> io::Result<(u64, Box<dyn io::Read>)> {
        Ok(match (&self.state, &self.at) {
            (State::File { size, .. }, Some((spot, _))) => (*size, Box::new(open(spot)?)),
            (State::Link { .. }, Some((spot, _))) => {
                let target = spot.link_target()?;
                (target.len() as u64, Box::new(io::Cursor::new(target)))
            }
            _ => (0, Box::new(io::empty())),
        })
    }

    pub fn content_hash(&self) -> io::Result<String> {
        hash(self.content()?.1)
    }
}

/// The whole walk in one call. On any failure the walk finds the cause.
#[cfg(target_os = "linux")]
fn open_without_links(folder: &Path) -> io::Result<Dir> {
    use rustix::fs::{CWD, Mode, OFlags, ResolveFlags, openat2};
    let flags = OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC;
    Ok(openat2(CWD, folder, flags, Mode::empty(), ResolveFlags::NO_SYMLINKS)?.into())
}

fn open(spot: &Spot) -> io::Result<File> {
    let mut options = OpenOptions::new();
    Ok(spot.dir.open_with(&spot.name, options.read(true).follow(FollowSymlinks::No).nonblock(true))?.into_std())
}
