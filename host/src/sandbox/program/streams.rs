//! Joining a native process to the descriptors that a guest would have had.

use std::fs::File;
use std::io::{self, PipeReader, Read, Seek};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, Stdio};

use bytes::{Buf, Bytes};
use futures::future::{BoxFuture, try_join_all};
use rustix::fs::FileType;
use tokio::io::AsyncWriteExt;
use tokio::net::unix::pipe::{Receiver, Sender};
use tokio_util::sync::CancellationToken;
use wasmtime_wasi::p2::StreamError;

use super::group;
use crate::Error;
use crate::policy::Stop;
use crate::sandbox::process::Channel;
use crate::sandbox::stdio::{Source, Unread};
use crate::sandbox::{Process, blocking};

const READ_BYTES: usize = 64 << 10;
/// A program gets the descriptors below this. The host keeps its own above, where placing those cannot replace them.
const FIRST_OF_THE_HOST: u32 = 256;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reach {
    Unconfined,
    /// It gets no descriptor of the user's terminal, socket or file, which it could open again for writing.
    #[cfg_attr(not(target_os = "linux"), expect(dead_code))]
    Confined,
}

/// What the host does for one descriptor until the program has exited.
type Service = BoxFuture<'static, Result<(), Error>>;

pub(super) fn set_aside(descriptor: impl Into<OwnedFd>) -> io::Result<OwnedFd> {
    Ok(rustix::io::fcntl_dupfd_cloexec(descriptor.into(), FIRST_OF_THE_HOST as i32)?)
}

/// Runs `command` to its end. Dropping the future kills it, with all that it started.
pub(super) async fn run(mut command: Command, process: &Process, reach: Reach) -> Result<u8, Error> {
    let action = format!("run {}", command.get_program().display());
    let exited = CancellationToken::new();
    let (mut ends, mut services) = (Vec::<(u32, Channel, OwnedFd)>::new(), Vec::new());
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    for (number, channel) in process.descriptors.all().into_iter().filter(|(number, _)| *number < FIRST_OF_THE_HOST) {
        // One pipe for both keeps merged output in order.
        let end = match ends.iter().find(|(_, other, _)| other.is(&channel)) {
            Some((_, _, end)) => end.try_clone(),
            None => connect(number, &channel, reach, &exited).await.map(|(end, service)| {
                services.extend(service);
                end
            }),
        };
        ends.push((number, channel, end.map_err(Error::io(&action))?));
    }
    place(&mut command, ends.into_iter().map(|(number, _, end)| (number, end))).map_err(Error::io(&action))?;
    let wait = async {
        let status = group::run(command).await.map_err(Error::io(&action));
        exited.cancel();
        status
    };
    let (status, _) = tokio::try_join!(wait, try_join_all(services))?;
    Ok(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8)
}

fn place(command: &mut Command, ends: impl Iterator<Item = (u32, OwnedFd)>) -> io::Result<()> {
    let mut further = Vec::new();
    for (number, end) in ends {
        match number {
            0 => _ = command.stdin(end),
            1 => _ = command.stdout(end),
            2 => _ = command.stderr(end),
            _ => further.push((number as i32, set_aside(end)?)),
        }
    }
    let copy = move || {
        // SAFETY: what this replaces is the forked child's copy of a descriptor that `exec` would close anyway.
        let failed = further.iter().any(|(number, end)| unsafe { libc::dup2(end.as_raw_fd(), *number) } == -1);
        if failed { Err(io::Error::last_os_error()) } else { Ok(()) }
    };
    // SAFETY: between fork and exec the closure makes only system calls, and neither allocates nor locks.
    unsafe { command.pre_exec(copy) };
    Ok(())
}

/// The program's end of something that leads to `channel`.
async fn connect(
    number: u32,
    channel: &Channel,
    reach: Reach,
    exited: &CancellationToken,
) -> io::Result<(OwnedFd, Option<Service>)> {
    let is_input = match channel {
        Channel::Source(Source::Bytes(unread)) if !unread.peek().is_empty() => return spooled(unread, exited).await,
        Channel::Null | Channel::Closed | Channel::Source(Source::Bytes(_)) => {
            return Ok((File::options().read(true).write(true).open("/dev/null")?.into(), None));
        }
        Channel::Source(Source::Host) if reach == Reach::Unconfined || is_pipe(io::stdin()) => {
            return Ok((rustix::io::fcntl_dupfd_cloexec(io::stdin(), 3)?, None));
        }
        Channel::Sink(_) | Channel::Writer(_) => false,
        Channel::Source(_) | Channel::Reader(_) => true,
        Channel::File(shared) => shared.file.readable && (number == 0 || !shared.file.writable),
        Channel::Zero | Channel::Random => !matches!(number, 1 | 2),
    };
    let ((reader, writer), channel, exited) = (io::pipe()?, channel.clone(), exited.clone());
    Ok(if is_input {
        let service = feed(channel, Sender::from_owned_fd(writer.into())?, reader.try_clone()?, exited);
        (reader.into(), Some(Box::pin(service)))
    } else {
        (writer.into(), Some(Box::pin(relay(Receiver::from_owned_fd(reader.into())?, channel, exited))))
    })
}

fn is_pipe(stream: impl std::os::fd::AsFd) -> bool {
    rustix::fs::fstat(stream).is_ok_and(|stat| FileType::from_raw_mode(stat.st_mode) == FileType::Fifo)
}

/// A file, of which what the program does not read is left for its parent.
async fn spooled(unread: &Unread, exited: &CancellationToken) -> io::Result<(OwnedFd, Option<Service>)> {
    let (bytes, unread, exited) = (unread.peek(), unread.clone(), exited.clone());
    let mut file = blocking(move || Ok(spool(&bytes))).await.map_err(io::Error::other)??;
    let end = file.try_clone()?.into();
    let service = async move {
        exited.cancelled().await;
        unread.take(file.stream_position().map_err(Error::io("see what a program has read"))? as usize);
        Ok(())
    };
    Ok((end, Some(Box::pin(service))))
}

#[cfg(target_os = "linux")]
fn spool(bytes: &[u8]) -> io::Result<File> {
    super::confined::descriptors::sealed(bytes)
}

#[cfg(not(target_os = "linux"))]
fn spool(bytes: &[u8]) -> io::Result<File> {
    let mut file = tempfile::tempfile()?;
    io::Write::write_all(&mut file, bytes)?;
    file.rewind()?;
    Ok(file)
}

/// What the program leaves unread goes back into a pipe or a file, for the next round of a `while read` loop.
async fn feed(channel: Channel, mut pipe: Sender, rest: PipeReader, exited: CancellationToken) -> Result<(), Error> {
    let (mut unsent, mut sent) = (Bytes::new(), 0);
    let pump = async {
        loop {
            if unsent.is_empty() {
                unsent = channel.next(READ_BYTES).await?;
            }
            let count = pipe.write(&unsent).await.map_err(|_| StreamError::Closed)?;
            unsent.advance(count);
            sent += count as u64;
        }
    };
    let fed: Result<(), StreamError> = exited.run_until_cancelled(pump).await.unwrap_or(Ok(()));
    fed.or_else(|error| explain(error, "read a program's input"))?;
    drop(pipe);
    exited.cancelled().await;
    let mut left = Vec::new();
    if rustix::io::ioctl_fionbio(&rest, true).is_ok() {
        // It fails when a daemon still holds the pipe, and has then read all that is there.
        let _ = rest.take(sent).read_to_end(&mut left);
    }
    left.extend_from_slice(&unsent);
    match channel {
        Channel::Reader(pipe) => pipe.unread(&left)?,
        Channel::File(shared) => shared.unread(left.len()),
        _ => {}
    }
    Ok(())
}

/// Once the program has exited this takes only what is there: a daemon that left the group may hold the pipe open.
async fn relay(pipe: Receiver, channel: Channel, exited: CancellationToken) -> Result<(), Error> {
    let (mut buffer, failed) = (vec![0; READ_BYTES], |error| explain(error, "write a program's output"));
    loop {
        channel.writable().await;
        if let Err(error) = channel.room() {
            return failed(error);
        }
        let (read, is_last) = tokio::select! {
            biased;
            () = exited.cancelled() => (rustix::io::read(&pipe, &mut buffer[..]).map_err(io::Error::from), true),
            ready = pipe.readable() => (ready.and_then(|()| pipe.try_read(&mut buffer)), false),
        };
        match read {
            Ok(0) => return Ok(()),
            Ok(count) => channel.write(Bytes::copy_from_slice(&buffer[..count])).or_else(failed)?,
            Err(error) if error.kind() == io::ErrorKind::WouldBlock && is_last => return Ok(()),
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
            Err(error) => return Err(Error::io("read a program's output")(error)),
        }
        tokio::task::consume_budget().await;
    }
}

/// The end of a stream is no error.
fn explain(error: StreamError, action: &str) -> Result<(), Error> {
    match error {
        StreamError::Closed => Ok(()),
        StreamError::Trap(error) => Err(error.downcast().unwrap_or_else(|other| Stop::Trap(other.to_string())).into()),
        StreamError::LastOperationFailed(error) => Err(Error::io(action)(io::Error::other(error.to_string()))),
    }
}
