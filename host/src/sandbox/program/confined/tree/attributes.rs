//! Sizes, modes, owners and times.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use fuser::{AccessFlags, Errno, FileAttr, FileType, INodeNo};
use rustix::process::{getegid, geteuid};

use super::{Result, Tree};
use crate::files::{Kind, Open, Stat};

/// Programs size their buffers by this, and each read or write is a round trip.
const BLOCK_BYTES: u32 = 128 << 10;

/// What a program wants changed.
pub(super) struct Changes {
    pub mode: Option<u32>,
    pub owner: (Option<u32>, Option<u32>),
    pub size: Option<u64>,
    pub accessed: Option<SystemTime>,
    pub modified: Option<SystemTime>,
}

impl Tree {
    /// Their number is the file's real one.
    pub(super) fn attributes_at(&self, path: &str) -> Result<FileAttr> {
        if let Some(target) = self.files.alias_of(path) {
            return Ok(made_up(FileType::Symlink, target.len() as u64));
        } else if let Some(kind) = self.specials.get(path) {
            return Ok(made_up(*kind, 0));
        }
        self.checked(self.files.stat(path, false)).map(|stat| convert(&stat))
    }

    pub(super) fn attributes(&self, node: u64, handle: Option<u64>) -> Result<FileAttr> {
        let attributes = match (handle.and_then(|handle| self.handles.file(handle).ok()), self.nodes.path(node)) {
            (Some(file), _) => convert(&self.checked(file.stat())?),
            (None, Ok(path)) => self.attributes_at(&path)?,
            (None, Err(gone)) => convert(&self.checked(self.handles.any_of(node).ok_or(gone)?.stat())?),
        };
        Ok(FileAttr { ino: INodeNo(node), ..attributes })
    }

    pub(super) fn change(&mut self, node: u64, handle: Option<u64>, changes: Changes) -> Result<FileAttr> {
        let Changes { mode, owner: (user, group), size, accessed, modified } = changes;
        if user.is_some() || group.is_some() {
            let now = self.attributes(node, handle)?;
            if user.is_some_and(|user| user != now.uid) || group.is_some_and(|group| group != now.gid) {
                return Err(Errno::EPERM);
            }
        }
        // What has no name, or exists only in the kernel, has no mode or time worth keeping.
        let path = self.nodes.path(node).ok().filter(|path| !self.specials.contains_key(path));
        path.iter().try_for_each(|path| self.check_not_installed(path))?;
        if let Some(size) = size {
            let file = match handle {
                Some(handle) => self.handles.file(handle)?,
                None => self.open_path(&self.nodes.path(node)?, Open { write: true, ..Open::default() })?,
            };
            self.checked(file.set_len(size))?;
        }
        if let Some(path) = &path {
            mode.iter().try_for_each(|mode| self.checked(self.files.set_mode(path, *mode)))?;
            if size.is_none() && (accessed.is_some() || modified.is_some()) {
                self.checked(self.files.set_times(path, false, accessed, modified))?;
            }
            self.follow(node, self.attributes_at(path)?.ino.0);
        }
        self.attributes(node, handle)
    }

    /// How long the kernel may go on believing what it was told of a node.
    ///
    /// Others may be changing the user's files, as several processes do with a database, so it must ask each time.
    pub(super) fn trusted_for(&self, attributes: &FileAttr) -> Duration {
        let is_installed =
            || self.nodes.path(attributes.ino.0).is_ok_and(|path| self.check_not_installed(&path).is_err());
        if attributes.kind == FileType::RegularFile && !is_installed() {
            Duration::ZERO
        } else {
            Duration::from_secs(1)
        }
    }

    /// Gives something new the mode that it was made with.
    pub(super) fn give_mode(&self, path: &str, mode: u32) -> Result<()> {
        if self.checked(self.files.stat(path, false))?.mode == mode & 0o777 {
            return Ok(());
        }
        self.checked(self.files.set_mode(path, mode))
    }

    pub(super) fn check_access(&self, node: u64, wanted: AccessFlags) -> Result<()> {
        let path = self.nodes.path(node)?;
        let attributes = self.attributes_at(&path)?;
        let has = |bits: u16| attributes.perm & bits != 0;
        // A write that the rules refuse should be tried, so that the user hears of it.
        let may_write = has(0o222) && self.check_not_installed(&path).is_ok();
        let lacks = |flag, is_had: bool| wanted.contains(flag) && !is_had;
        if lacks(AccessFlags::W_OK, may_write) || lacks(AccessFlags::X_OK, has(0o111)) {
            return Err(Errno::EACCES);
        }
        Ok(())
    }
}

/// A real pipe, socket or device shows as a plain file, so that opening it comes here and is refused.
pub(super) fn file_type(kind: Kind) -> FileType {
    match kind {
        Kind::File | Kind::Device | Kind::Other => FileType::RegularFile,
        Kind::Folder => FileType::Directory,
        Kind::Link => FileType::Symlink,
    }
}

fn convert(stat: &Stat) -> FileAttr {
    let plain = made_up(file_type(stat.kind), stat.size);
    let (uid, gid) = stat.owner.unwrap_or((plain.uid, plain.gid));
    FileAttr {
        ino: INodeNo(stat.id.1),
        atime: stat.accessed,
        mtime: stat.modified,
        ctime: stat.changed,
        perm: stat.mode as u16,
        // The kernel takes a count of 0 to mean that a folder has gone.
        nlink: stat.links.clamp(1, u32::MAX.into()) as u32,
        uid,
        gid,
        ..plain
    }
}

fn made_up(kind: FileType, size: u64) -> FileAttr {
    FileAttr {
        ino: INodeNo(0),
        size,
        blocks: size.div_ceil(512),
        atime: UNIX_EPOCH,
        mtime: UNIX_EPOCH,
        ctime: UNIX_EPOCH,
        crtime: UNIX_EPOCH,
        kind,
        perm: if kind == FileType::Symlink { 0o777 } else { 0o600 },
        nlink: 1,
        uid: geteuid().as_raw(),
        gid: getegid().as_raw(),
        rdev: 0,
        blksize: BLOCK_BYTES,
        flags: 0,
    }
}
