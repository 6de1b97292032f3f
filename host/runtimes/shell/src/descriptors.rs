//! The shell's descriptors, which are the host's.

use std::any::Any;
use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll};

use bashkit::{Descriptor, Fd, OpenMode, Streams, System};

use crate::wasm_skill::skill0_1_0::types::Failure;
use crate::wasm_skill::skill0_2_0::children::Event;
use crate::wasm_skill::skill0_2_0::descriptors::{self as host, Access};
use crate::{executor, files};

/// A tool that never has to wait gives way to other jobs after this many steps.
const STEPS_IN_A_TURN: u8 = 200;

pub struct HostFd {
    pub number: u32,
    is_inherited: bool,
    steps: AtomicU8,
    /// Of a file that this shell opened.
    pub path: Option<PathBuf>,
    /// What `flock` has locked for it.
    pub lock: OnceLock<File>,
}

impl HostFd {
    fn open(number: u32, is_inherited: bool, path: Option<PathBuf>) -> Fd {
        Arc::new(Self { number, is_inherited, steps: 0.into(), path, lock: OnceLock::new() })
    }

    pub fn of(fd: &Fd) -> Option<&Self> {
        (&**fd as &dyn Any).downcast_ref()
    }

    fn gives_way(&self, context: &Context) -> bool {
        let is_due = self.steps.fetch_add(1, Relaxed) == STEPS_IN_A_TURN;
        if is_due {
            context.waker().wake_by_ref();
        }
        is_due
    }
}

impl Drop for HostFd {
    fn drop(&mut self) {
        executor::forget(self.number);
        // The shell's own last words go there.
        if self.number != 2 {
            host::close(self.number);
        }
    }
}

impl From<Failure> for io::Error {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::NotFound(message) => Self::new(ErrorKind::NotFound, message),
            Failure::Refused(message) => Self::new(ErrorKind::PermissionDenied, message),
            Failure::Failed(message) => Self::other(message),
        }
    }
}

impl Descriptor for HostFd {
    fn poll_read(&self, context: &mut Context, most: usize, until: Option<u8>) -> Poll<io::Result<Vec<u8>>> {
        if most == 0 {
            let is_ready =
                !crate::wasm_skill::skill0_2_0::children::wait(&[Event::Readable(self.number)], Some(0)).is_empty();
            return if is_ready { Poll::Ready(Ok(Vec::new())) } else { Poll::Pending };
        } else if self.gives_way(context) {
            return Poll::Pending;
        }
        match host::read(self.number, most as u32, until)? {
            Some(bytes) => Poll::Ready(Ok(bytes)),
            None => executor::pending(Event::Readable(self.number), context),
        }
    }

    fn poll_write(&self, context: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        if self.gives_way(context) {
            return Poll::Pending;
        }
        match host::write(self.number, bytes)? {
            Some(0) => executor::pending(Event::Writable(self.number), context),
            Some(count) => Poll::Ready(Ok(count as usize)),
            None => Poll::Ready(Err(io::Error::new(ErrorKind::BrokenPipe, "Broken pipe"))),
        }
    }

    fn is_inherited(&self) -> bool {
        self.is_inherited
    }

    fn has_filled(&self, path: &Path) -> bool {
        self.path.as_deref().is_some_and(|own| bashkit::normalize_path(own) == bashkit::normalize_path(path))
            && path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0)
    }
}

struct Host;

impl System for Host {
    fn open(&self, path: &Path, mode: OpenMode) -> io::Result<Fd> {
        let access = match mode {
            OpenMode::Read => Access::READ,
            OpenMode::Replace => Access::WRITE | Access::CREATE | Access::TRUNCATE,
            OpenMode::Append => Access::APPEND | Access::CREATE,
            OpenMode::Update => Access::READ | Access::WRITE | Access::CREATE,
        };
        let open = || Ok(HostFd::open(host::open(&path.to_string_lossy(), access)?, false, Some(path.into())));
        if mode == OpenMode::Read { open() } else { files::masked(path, 0o666, open) }
    }

    fn pipe(&self) -> (Fd, Fd) {
        let (reader, writer) = host::pipe();
        (HostFd::open(reader, false, None), HostFd::open(writer, false, None))
    }

    fn bytes(&self, bytes: &[u8]) -> Fd {
        HostFd::open(host::from_bytes(bytes), false, None)
    }
}

/// Those that the shell was started with.
pub fn inherited() -> Streams {
    let open = host::list_open().into_iter().map(|number| (number as i32, HostFd::open(number, true, None)));
    Streams::new(Arc::new(Host), open.collect())
}
