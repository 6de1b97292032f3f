//! The command that has bubblewrap confine a program.

use std::io::{self, PipeWriter};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use rustix::io::{FdFlags, fcntl_setfd};
use rustix::process::Pid;
use tokio::io::{AsyncBufReadExt, BufReader, Lines};
use tokio::net::unix::pipe::Receiver;

use super::descriptors::sealed;
use super::setup::Setup;
use super::tree::LAST_MOUNT_POINT;
use super::{Helpers, filter};
use crate::sandbox::Process;
use crate::sandbox::program::streams::set_aside;

/// None of these is the kind that bubblewrap only tries.
const ISOLATION: &str = "--unshare-user --unshare-pid --unshare-net --unshare-ipc --unshare-uts --unshare-cgroup \
                         --disable-userns --cap-drop ALL --die-with-parent --hostname localhost --clearenv";
/// Bubblewrap takes 9,000 words in all.
const MAX_VARIABLES: usize = 2000;
/// Of `/dev/shm`, the one place to write that is not among the call's files.
const SHARED_MEMORY_BYTES: u64 = 64 << 20;

/// What bubblewrap tells of its sandbox.
pub(super) struct Reports(Lines<BufReader<Receiver>>);

/// Ends the process group and the mount if the host dies: bubblewrap misses that in its first milliseconds.
const WATCHDOG: &str = r#"(read -r _ < "/proc/self/fd/$1"; "$2" -uz -- "$3"; /bin/rmdir "$3"; kill -KILL 0) >/dev/null 2>&1 &
shift 3; exec "$@""#;

/// The host's ends of the pipes to bubblewrap.
pub(super) struct Pipes {
    pub reports: Reports,
    /// The program starts when this is closed.
    pub gate: PipeWriter,
    /// Everything is killed when this is closed.
    pub lifeline: PipeWriter,
}

/// Makes `command`, a shell, start `process` with `root` as its root folder.
pub(super) fn prepare(
    command: &mut Command,
    helpers: &Helpers,
    setup: &Setup,
    root: &Path,
    process: &Process,
) -> io::Result<Pipes> {
    let ((reports, to_reports), (from_gate, gate), (watched, lifeline)) = (io::pipe()?, io::pipe()?, io::pipe()?);
    let watched = set_aside(watched)?;
    command.args(["-c", WATCHDOG, "sh", &watched.as_raw_fd().to_string()]);
    command.args([&helpers.fusermount, root, &helpers.bwrap]);
    let root = root.to_str().ok_or_else(|| io::Error::other("the temporary folder's name is not UTF-8"))?;
    let passed: [(&str, OwnedFd); 5] = [
        // Not on the command line, where other users could read the variables.
        ("--args", set_aside(sealed(&options(setup, root, &process.cwd)?)?)?),
        ("--seccomp", set_aside(sealed(&filter::compile().map_err(io::Error::other)?)?)?),
        ("--json-status-fd", set_aside(to_reports)?),
        ("--block-fd", set_aside(from_gate)?),
        // So that the program does not get it.
        ("--sync-fd", watched),
    ];
    for (option, descriptor) in &passed {
        command.arg(option).arg(descriptor.as_raw_fd().to_string());
    }
    command.arg("--").args(&process.args);
    let pass_only_these = move || {
        // The host may itself have inherited descriptors, of files and sockets that are the user's.
        // SAFETY: this only marks descriptors, and closes none.
        if unsafe { libc::syscall(libc::SYS_close_range, 3, u32::MAX, libc::CLOSE_RANGE_CLOEXEC) } == -1 {
            return Err(io::Error::last_os_error());
        }
        passed.iter().try_for_each(|(_, descriptor)| Ok(fcntl_setfd(descriptor, FdFlags::empty())?))
    };
    // SAFETY: between fork and exec the closure makes only system calls, and neither allocates nor locks.
    unsafe { command.pre_exec(pass_only_these) };
    Ok(Pipes { reports: Reports(BufReader::new(Receiver::from_owned_fd(reports.into())?).lines()), gate, lifeline })
}

/// Each ends in a zero byte.
fn options(setup: &Setup, root: &str, cwd: &str) -> io::Result<Vec<u8>> {
    let mut options: Vec<String> = ISOLATION.split_whitespace().map(str::to_owned).collect();
    let mut add = |words: &[&str]| options.extend(words.iter().map(|word| (*word).to_owned()));
    add(&["--bind", root, "/"]);
    setup.bound.iter().for_each(|folder| add(&["--ro-bind", folder, folder]));
    setup.exceptions.iter().for_each(|path| add(&["--bind", &format!("{root}{path}"), path]));
    add(&["--dev", "/dev", "--size", &SHARED_MEMORY_BYTES.to_string(), "--tmpfs", "/dev/shm", "--remount-ro", "/dev"]);
    add(&["--proc", LAST_MOUNT_POINT, "--chdir", cwd]);
    for (name, value) in setup.variables.iter().filter(|(name, _)| !name.is_empty() && !name.contains('=')) {
        add(&["--setenv", name, value]);
    }
    if setup.variables.len() > MAX_VARIABLES {
        return Err(io::Error::other(format!("it can have {MAX_VARIABLES} variables; export fewer")));
    }
    // One would start an option of the guest's choice.
    if options.iter().any(|option| option.contains('\0')) {
        return Err(io::Error::new(io::ErrorKind::InvalidInput, "a variable or a path holds a zero byte"));
    }
    Ok(options.into_iter().flat_map(|option| option.into_bytes().into_iter().chain([0])).collect())
}

impl Reports {
    /// The first process in the sandbox, unless bubblewrap failed before there was one.
    pub async fn sandbox(&mut self) -> Option<Pid> {
        Pid::from_raw(self.next("child-pid").await?.try_into().ok()?)
    }

    /// Once bubblewrap has ended, whether that was because the program did.
    pub async fn program_ran(&mut self) -> bool {
        self.next("exit-code").await.is_some()
    }

    async fn next(&mut self, key: &str) -> Option<i64> {
        loop {
            let report: serde_json::Value = serde_json::from_str(&self.0.next_line().await.ok()??).ok()?;
            if let Some(value) = report[key].as_i64() {
                return Some(value);
            }
        }
    }
}
