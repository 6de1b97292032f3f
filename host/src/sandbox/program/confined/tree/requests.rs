//! From the kernel's requests to the tree's operations, and back.

use std::ffi::OsStr;
use std::io;
use std::os::fd::OwnedFd;
use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, SystemTime};

use fuser::*;
use tokio::runtime::Handle;

use super::attributes::Changes;
use super::locks::Lock;
use super::{Result, Shared, Tree};

const LOCK_RETRY: Duration = Duration::from_millis(10);
const MAX_WRITE_BYTES: u32 = 1 << 20;
/// What a listing gives in place of a number. Programs skip an entry whose number is 0.
const UNKNOWN_NODE: INodeNo = INodeNo(u32::MAX as u64);

#[derive(Clone)]
pub(in super::super) struct Server {
    tree: Shared,
    notifier: Arc<OnceLock<Notifier>>,
    runtime: Handle,
}

impl Server {
    /// Serves `device` on a thread of its own, which ends when the last mount of it has gone.
    pub fn start(tree: Shared, device: OwnedFd) -> io::Result<()> {
        let notifier = Arc::new(OnceLock::new());
        let server = Self { tree, notifier: notifier.clone(), runtime: Handle::current() };
        let session = Session::from_fd(server, device, SessionACL::All, Config::default())?;
        let _ = notifier.set(session.notifier());
        std::thread::Builder::new().name("wasm-skill-files".into()).spawn(|| session.run()).map(drop)
    }

    fn with<T>(&self, work: impl FnOnce(&mut Tree) -> Result<T>) -> Result<T> {
        work(self.tree.lock().as_mut().ok_or(Errno::EIO)?)
    }

    fn described(&self, work: impl FnOnce(&mut Tree) -> Result<FileAttr>) -> Result<(Duration, FileAttr)> {
        self.with(|tree| work(tree).map(|attributes| (tree.trusted_for(&attributes), attributes)))
    }

    fn entry(&self, reply: ReplyEntry, work: impl FnOnce(&mut Tree) -> Result<FileAttr>) {
        match self.described(work) {
            Ok((time, attributes)) => reply.entry(&time, &attributes, Generation(0)),
            Err(error) => reply.error(error),
        }
    }

    fn attributes(&self, reply: ReplyAttr, work: impl FnOnce(&mut Tree) -> Result<FileAttr>) {
        match self.described(work) {
            Ok((time, attributes)) => reply.attr(&time, &attributes),
            Err(error) => reply.error(error),
        }
    }

    fn opened(&self, reply: ReplyOpen, work: impl FnOnce(&mut Tree) -> Result<u64>) {
        match self.with(work) {
            Ok(handle) => reply.opened(FileHandle(handle), FopenFlags::empty()),
            Err(error) => reply.error(error),
        }
    }

    fn empty(&self, reply: ReplyEmpty, work: impl FnOnce(&mut Tree) -> Result<()>) {
        match self.with(work) {
            Ok(()) => reply.ok(),
            Err(error) => reply.error(error),
        }
    }

    fn data(&self, reply: ReplyData, work: impl FnOnce(&mut Tree) -> Result<Vec<u8>>) {
        match self.with(work) {
            Ok(bytes) => reply.data(&bytes),
            Err(error) => reply.error(error),
        }
    }

    /// Off the thread that serves requests: it may wait, and dropping cached pages may itself need requests served.
    fn lock(&self, lock: Lock, waits: bool, reply: ReplyEmpty) {
        if lock.kind == libc::F_UNLCK {
            return self.empty(reply, |tree| tree.try_lock(lock).map(drop));
        }
        let server = self.clone();
        let attempt = move || {
            let is_taken = server.with(|tree| {
                tree.files.ledger.budget.check().map_err(|_| Errno::EINTR)?;
                tree.try_lock(lock)
            })?;
            if is_taken && let Some(notifier) = server.notifier.get() {
                // Whoever held it before may have changed the file.
                let _ = notifier.inval_inode(INodeNo(lock.node), 0, 0);
            }
            Ok(is_taken)
        };
        self.runtime.spawn(async move {
            loop {
                match tokio::task::spawn_blocking(attempt.clone()).await.unwrap_or(Err(Errno::EIO)) {
                    Ok(true) => return reply.ok(),
                    Ok(false) if waits => tokio::time::sleep(LOCK_RETRY).await,
                    Ok(false) => return reply.error(Errno::EAGAIN),
                    Err(error) => return reply.error(error),
                }
            }
        });
    }
}

#[rustfmt::skip] // The protocol's long lists of parameters would hide the little that each request does.
impl Filesystem for Server {
    fn init(&mut self, _: &Request, config: &mut KernelConfig) -> io::Result<()> {
        let _ = config.set_max_write(MAX_WRITE_BYTES);
        let locks = InitFlags::FUSE_POSIX_LOCKS | InitFlags::FUSE_FLOCK_LOCKS;
        let wanted = locks | InitFlags::FUSE_ATOMIC_O_TRUNC | InitFlags::FUSE_AUTO_INVAL_DATA;
        config.add_capabilities(wanted).map_err(|lacking| io::Error::other(format!("the kernel lacks {lacking:?}")))
    }

    fn lookup(&self, _: &Request, parent: INodeNo, name: &OsStr, reply: ReplyEntry) {
        self.entry(reply, |tree| tree.look_up(parent.0, name));
    }

    fn forget(&self, _: &Request, node: INodeNo, lookups: u64) {
        self.tree.lock().iter_mut().for_each(|tree| tree.nodes.forget(node.0, lookups));
    }

    fn getattr(&self, _: &Request, node: INodeNo, handle: Option<FileHandle>, reply: ReplyAttr) {
        self.attributes(reply, |tree| tree.attributes(node.0, handle.map(|handle| handle.0)));
    }

    fn setattr(
        &self, _: &Request, node: INodeNo, mode: Option<u32>, user: Option<u32>, group: Option<u32>, size: Option<u64>,
        accessed: Option<TimeOrNow>, modified: Option<TimeOrNow>, _: Option<SystemTime>, handle: Option<FileHandle>,
        _: Option<SystemTime>, _: Option<SystemTime>, _: Option<SystemTime>, _: Option<BsdFileFlags>, _: bool,
        reply: ReplyAttr,
    ) {
        let time = |time| if let TimeOrNow::SpecificTime(time) = time { time } else { SystemTime::now() };
        let (accessed, modified) = (accessed.map(time), modified.map(time));
        let changes = Changes { mode, owner: (user, group), size, accessed, modified };
        self.attributes(reply, |tree| tree.change(node.0, handle.map(|handle| handle.0), changes));
    }

    fn access(&self, _: &Request, node: INodeNo, wanted: AccessFlags, reply: ReplyEmpty) {
        self.empty(reply, |tree| tree.check_access(node.0, wanted));
    }

    fn readlink(&self, _: &Request, node: INodeNo, reply: ReplyData) {
        self.data(reply, |tree| tree.read_link(node.0).map(String::into_bytes));
    }

    fn mknod(
        &self, _: &Request, parent: INodeNo, name: &OsStr, mode: u32, _: u32, _: u32, _: Owner, reply: ReplyEntry,
    ) {
        self.entry(reply, |tree| tree.make_special(parent.0, name, mode));
    }

    fn mkdir(&self, _: &Request, parent: INodeNo, name: &OsStr, mode: u32, _: u32, _: Owner, reply: ReplyEntry) {
        self.entry(reply, |tree| tree.make_folder(parent.0, name, mode));
    }

    fn symlink(&self, _: &Request, parent: INodeNo, name: &OsStr, target: &Path, _: Owner, reply: ReplyEntry) {
        self.entry(reply, |tree| tree.make_link(parent.0, name, target));
    }

    fn link(&self, _: &Request, node: INodeNo, parent: INodeNo, name: &OsStr, reply: ReplyEntry) {
        self.entry(reply, |tree| tree.make_hard_link(node.0, parent.0, name));
    }

    fn unlink(&self, _: &Request, parent: INodeNo, name: &OsStr, reply: ReplyEmpty) {
        self.empty(reply, |tree| tree.remove(parent.0, name, false));
    }

    fn rmdir(&self, _: &Request, parent: INodeNo, name: &OsStr, reply: ReplyEmpty) {
        self.empty(reply, |tree| tree.remove(parent.0, name, true));
    }

    fn rename(
        &self, _: &Request, parent: INodeNo, name: &OsStr, new_parent: INodeNo, new_name: &OsStr, flags: RenameFlags,
        _: Option<Owner>, reply: ReplyEmpty,
    ) {
        // On this error programs do without the flags.
        if !flags.is_empty() {
            return reply.error(Errno::EINVAL);
        }
        self.empty(reply, |tree| tree.rename((parent.0, name), (new_parent.0, new_name)));
    }

    fn open(&self, _: &Request, node: INodeNo, flags: OpenFlags, _: bool, reply: ReplyOpen) {
        self.opened(reply, |tree| tree.open(node.0, flags));
    }

    fn create(
        &self, _: &Request, parent: INodeNo, name: &OsStr, mode: u32, _: u32, flags: i32, _: bool, _: Owner,
        reply: ReplyCreate,
    ) {
        match self.with(|tree| tree.create(parent.0, name, mode, OpenFlags(flags))) {
            Ok((attributes, handle)) => {
                reply.created(&Duration::ZERO, &attributes, Generation(0), FileHandle(handle), FopenFlags::empty());
            }
            Err(error) => reply.error(error),
        }
    }

    fn read(
        &self, _: &Request, _: INodeNo, handle: FileHandle, offset: u64, length: u32, _: OpenFlags,
        _: Option<LockOwner>, reply: ReplyData,
    ) {
        self.data(reply, |tree| tree.read(handle.0, offset, length));
    }

    fn write(
        &self, _: &Request, _: INodeNo, handle: FileHandle, offset: u64, bytes: &[u8], _: WriteFlags, flags: OpenFlags,
        _: Option<LockOwner>, reply: ReplyWrite,
    ) {
        // The kernel's idea of the end may be out of date.
        let offset = (flags.0 & libc::O_APPEND == 0).then_some(offset);
        match self.with(|tree| tree.write(handle.0, offset, bytes)) {
            Ok(()) => reply.written(bytes.len() as u32),
            Err(error) => reply.error(error),
        }
    }

    fn fsync(&self, _: &Request, _: INodeNo, handle: FileHandle, _: bool, reply: ReplyEmpty) {
        self.empty(reply, |tree| tree.sync(handle.0));
    }

    /// Closing any descriptor of a file ends the process's locks in it.
    fn flush(&self, _: &Request, node: INodeNo, _: FileHandle, owner: LockOwner, reply: ReplyEmpty) {
        self.tree.lock().iter_mut().for_each(|tree| _ = tree.handles.lock_holders.remove(&(node.0, owner.0)));
        reply.ok();
    }

    fn release(
        &self, _: &Request, _: INodeNo, handle: FileHandle, _: OpenFlags, _: Option<LockOwner>, _: bool,
        reply: ReplyEmpty,
    ) {
        self.tree.lock().iter_mut().for_each(|tree| tree.handles.close(handle.0));
        reply.ok();
    }

    fn opendir(&self, _: &Request, _: INodeNo, _: OpenFlags, reply: ReplyOpen) {
        self.opened(reply, Tree::open_folder);
    }

    fn readdir(&self, _: &Request, node: INodeNo, handle: FileHandle, offset: u64, mut reply: ReplyDirectory) {
        let listed = self.with(|tree| {
            for ((name, kind), next) in tree.list(node.0, handle.0, offset as usize)?.iter().zip(offset + 1..) {
                if reply.add(UNKNOWN_NODE, next, *kind, name) {
                    break;
                }
            }
            Ok(())
        });
        match listed {
            Ok(()) => reply.ok(),
            Err(error) => reply.error(error),
        }
    }

    fn releasedir(&self, request: &Request, node: INodeNo, handle: FileHandle, flags: OpenFlags, reply: ReplyEmpty) {
        self.release(request, node, handle, flags, None, false, reply);
    }

    /// The disk is as large as the call's write limit.
    fn statfs(&self, _: &Request, _: INodeNo, reply: ReplyStatfs) {
        let blocks = self.with(|tree| Ok(tree.files.ledger.budget.limits.written / 4096)).unwrap_or(0);
        reply.statfs(blocks, blocks, blocks, blocks, blocks, 4096, 255, 4096);
    }

    fn getlk(
        &self, _: &Request, node: INodeNo, handle: FileHandle, owner: LockOwner, first: u64, last: u64, kind: i32,
        _: u32, reply: ReplyLock,
    ) {
        let lock = Lock { node: node.0, handle: handle.0, owner: owner.0, kind, bytes: Some((first, last)) };
        match self.with(|tree| tree.test_lock(lock)) {
            Ok((first, last, kind)) => reply.locked(first, last, kind, 0),
            Err(error) => reply.error(error),
        }
    }

    fn setlk(
        &self, _: &Request, node: INodeNo, handle: FileHandle, owner: LockOwner, first: u64, last: u64, kind: i32,
        _: u32, waits: bool, reply: ReplyEmpty,
    ) {
        let lock = Lock { node: node.0, handle: handle.0, owner: owner.0, kind, bytes: Some((first, last)) };
        self.lock(lock, waits, reply);
    }

    fn flock(
        &self, _: &Request, node: INodeNo, handle: FileHandle, owner: LockOwner, kind: i32, _: u32, waits: bool,
        reply: ReplyEmpty,
    ) {
        self.lock(Lock { node: node.0, handle: handle.0, owner: owner.0, kind, bytes: None }, waits, reply);
    }
}
