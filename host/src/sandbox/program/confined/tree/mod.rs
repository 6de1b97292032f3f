//! A call's files as a FUSE filesystem.
//!
//! Each request becomes the operation on [`Files`] that a guest's would, so the rules, the quota, the journal and dry
//! runs need nothing of their own here. The kernel follows links, and only ever asks for one name in one folder.

mod attributes;
mod content;
mod locks;
mod nodes;
mod requests;

use std::collections::HashMap;
use std::ffi::OsStr;
use std::io::ErrorKind;
use std::path::Path;
use std::sync::{Arc, mpsc};

use fuser::{Errno, FileAttr, FileType};
use tokio::sync::watch;

use self::content::Handles;
use self::nodes::{Name, Nodes};
pub(super) use self::requests::Server;
use crate::files::{FileError, Files, HOME, path};
use crate::policy::{Refusal, Share, Stop};

/// About what the host and the kernel hold for a name, beside its text.
const NAME_BYTES: u64 = 512;
/// Programs look for optional settings in these at every start, so what they miss there is not worth a word.
const SEARCHED_UNASKED: [&str; 4] = ["/etc", "/run", "/sys", "/var"];
/// Bubblewrap mounts this last, so it no longer needs the host's mount once it looks for this.
pub(super) const LAST_MOUNT_POINT: &str = "/proc";

type Result<T, E = Errno> = std::result::Result<T, E>;

pub(super) struct Tree {
    files: Files,
    nodes: Nodes,
    handles: Handles,
    /// The pipes and sockets that the program has made, by path. They exist only in the kernel, and only for it.
    specials: HashMap<String, FileType>,
    /// Installations and what lies around them. Programs try to cache things there, and do without.
    installations: Vec<String>,
    memory: Share,
    most_names: usize,
    stop: watch::Sender<Option<Stop>>,
    is_mounted: mpsc::Sender<()>,
    /// Whether bubblewrap came as far as its last mount.
    pub was_mounted: bool,
}

impl Tree {
    /// A limit that is passed goes to `stop`.
    pub fn new(
        files: Files,
        installations: Vec<String>,
        stop: watch::Sender<Option<Stop>>,
        is_mounted: mpsc::Sender<()>,
    ) -> Self {
        let (memory, nodes, handles) = (files.ledger.budget.memory.share(), Nodes::default(), Handles::default());
        Self {
            files,
            nodes,
            handles,
            specials: HashMap::new(),
            installations,
            memory,
            most_names: 0,
            stop,
            is_mounted,
            was_mounted: false,
        }
    }

    fn look_up(&mut self, parent: u64, name: &OsStr) -> Result<FileAttr> {
        let (name, path) = self.name(parent, name)?;
        if path == LAST_MOUNT_POINT {
            self.was_mounted = true;
            let _ = self.is_mounted.send(());
        }
        let is_optional = path.strip_prefix(HOME).is_some_and(|rest| rest.starts_with("/."))
            || SEARCHED_UNASKED.iter().any(|folder| Path::new(&path).starts_with(folder))
            || self.is_installed(&path);
        if is_optional && !self.specials.contains_key(&path) && !self.files.is_in_grant(&path) && !self.files.has(&path)
        {
            return Err(Errno::ENOENT);
        }
        // Git would take all that it cannot see for deleted, and commit that.
        let is_in_work_tree = |files: &Files| path::parent(&path).is_some_and(|it| files.is_partial_work_tree(it));
        match self.enter(name, &path) {
            Err(error) if error == Errno::ENOENT && is_in_work_tree(&self.files) => Err(Errno::EACCES),
            found => found,
        }
    }

    /// Tells the kernel of `name`, which it then holds until it forgets it.
    fn enter(&mut self, name: Name, path: &str) -> Result<FileAttr> {
        let mut attributes = self.attributes_at(path)?;
        let names = self.nodes.count() + self.specials.len();
        if names >= self.most_names {
            self.most_names = names + 1;
            self.memory.grow(NAME_BYTES + name.1.len() as u64).map_err(|stop| self.errno(stop.into()))?;
        }
        attributes.ino.0 = self.nodes.look_up(name, attributes.kind, attributes.ino.0);
        Ok(attributes)
    }

    fn read_link(&self, node: u64) -> Result<String> {
        let path = self.nodes.path(node)?;
        self.files.alias_of(&path).map_or_else(|| self.checked(self.files.read_link(&path)), Ok)
    }

    fn make_folder(&mut self, parent: u64, name: &OsStr, mode: u32) -> Result<FileAttr> {
        let (name, path) = self.name_to_change(parent, name)?;
        self.checked(self.files.create_dir(&path))?;
        self.give_mode(&path, mode)?;
        self.enter(name, &path)
    }

    fn make_special(&mut self, parent: u64, name: &OsStr, mode: u32) -> Result<FileAttr> {
        let (name, path) = self.name_to_change(parent, name)?;
        let kind = match mode & libc::S_IFMT {
            libc::S_IFIFO => FileType::NamedPipe,
            libc::S_IFSOCK => FileType::Socket,
            _ => return Err(Errno::EPERM),
        };
        if !self.files.seems_writable(&path) {
            return Err(Errno::EACCES);
        }
        self.memory.grow(path.len() as u64).map_err(|stop| self.errno(stop.into()))?;
        self.specials.insert(path.clone(), kind);
        self.enter(name, &path)
    }

    fn make_link(&mut self, parent: u64, name: &OsStr, target: &Path) -> Result<FileAttr> {
        let (name, path) = self.name_to_change(parent, name)?;
        self.checked(self.files.symlink(target.to_str().ok_or(Errno::EILSEQ)?, &path))?;
        self.enter(name, &path)
    }

    fn make_hard_link(&mut self, node: u64, parent: u64, name: &OsStr) -> Result<FileAttr> {
        let ((name, path), from) = (self.name_to_change(parent, name)?, self.nodes.path(node)?);
        // On this error programs copy instead, which needs no grant to write the original.
        if !self.files.seems_writable(&from) {
            let reason = "a second name would make it writable; copy the file instead";
            self.files.ledger.note(&Refusal::new(format!("link {path} to {from}"), reason, None), true);
            return Err(Errno::EXDEV);
        }
        self.checked(self.files.hard_link(&from, false, &path))?;
        self.enter(name, &path)
    }

    fn remove(&mut self, parent: u64, name: &OsStr, is_folder: bool) -> Result<()> {
        let (name, path) = self.name_to_change(parent, name)?;
        // Programs tidy up by trying to delete each folder above a file, and that needs no word of refusal.
        if is_folder && !self.files.seems_writable(&path) && self.files.list(&path).is_ok_and(|names| !names.is_empty())
        {
            return Err(Errno::ENOTEMPTY);
        }
        if self.specials.remove(&path).is_none() {
            self.checked(if is_folder { self.files.remove_dir(&path) } else { self.files.remove_file(&path) })?;
        }
        self.nodes.remove(&name);
        Ok(())
    }

    fn rename(&mut self, from: (u64, &OsStr), to: (u64, &OsStr)) -> Result<()> {
        let ((from, old), (to, new)) = (self.name_to_change(from.0, from.1)?, self.name_to_change(to.0, to.1)?);
        if self.specials.contains_key(&old) || self.specials.contains_key(&new) {
            return Err(Errno::EXDEV);
        }
        self.checked(self.files.rename_with_own_mode(&old, &new))?;
        self.nodes.rename(&from, to);
        Ok(())
    }

    /// With its path.
    fn name(&self, parent: u64, name: &OsStr) -> Result<(Name, String)> {
        let name = name.to_str().ok_or(Errno::EILSEQ)?;
        Ok(((parent, name.to_owned()), path::join(&self.nodes.path(parent)?, name)))
    }

    fn name_to_change(&self, parent: u64, name: &OsStr) -> Result<(Name, String)> {
        let (name, path) = self.name(parent, name)?;
        self.check_not_installed(&path).map(|()| (name, path))
    }

    fn check_not_installed(&self, path: &str) -> Result<()> {
        if self.is_installed(path) && !self.files.is_in_grant(path) { Err(Errno::EROFS) } else { Ok(()) }
    }

    fn is_installed(&self, path: &str) -> bool {
        self.installations.iter().any(|folder| Path::new(path).starts_with(folder))
    }

    fn checked<T>(&self, result: Result<T, FileError>) -> Result<T> {
        result.map_err(|error| self.errno(error))
    }

    fn errno(&self, error: FileError) -> Errno {
        match error {
            FileError::Io(error) | FileError::Unkept(error) => {
                error.raw_os_error().map_or_else(|| errno_of(error.kind()), Errno::from_i32)
            }
            FileError::Outside(_) => Errno::ENOENT,
            FileError::Refused(_) => Errno::EACCES,
            FileError::Loop => Errno::ELOOP,
            FileError::Slow => Errno::EIO,
            FileError::Stopped(stop) => {
                self.stop.send_modify(|first| _ = first.get_or_insert(stop));
                Errno::EIO
            }
        }
    }
}

fn errno_of(kind: ErrorKind) -> Errno {
    match kind {
        ErrorKind::AlreadyExists => Errno::EEXIST,
        ErrorKind::CrossesDevices => Errno::EXDEV,
        ErrorKind::DirectoryNotEmpty => Errno::ENOTEMPTY,
        ErrorKind::InvalidFilename => Errno::ENAMETOOLONG,
        ErrorKind::InvalidInput => Errno::EINVAL,
        ErrorKind::IsADirectory => Errno::EISDIR,
        ErrorKind::NotADirectory => Errno::ENOTDIR,
        ErrorKind::NotFound => Errno::ENOENT,
        ErrorKind::PermissionDenied => Errno::EACCES,
        ErrorKind::QuotaExceeded | ErrorKind::StorageFull => Errno::ENOSPC,
        ErrorKind::ResourceBusy => Errno::EBUSY,
        _ => Errno::EIO,
    }
}

/// A tree that can be closed while the kernel still has requests for it.
pub(super) type Shared = Arc<parking_lot::Mutex<Option<Tree>>>;
