//! Joining a native process to a guest's stdin, stdout and stderr.

use std::fs::File;
use std::io::{self, PipeWriter, Seek};
use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use rustix::fs::FileType;
use tokio::io::AsyncWriteExt;
use tokio::net::unix::pipe::{Receiver, Sender};
use tokio_util::sync::CancellationToken;

use super::group;
use crate::Error;
use crate::sandbox::blocking;
use crate::sandbox::stdio::{Sink, Source, Stdio};

const READ_BYTES: usize = 64 << 10;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reach {
    Unconfined,
    /// It gets no descriptor of the user's terminal, socket or file, which it could open again for writing.
    #[cfg_attr(not(target_os = "linux"), expect(dead_code))]
    Confined,
}

/// Runs `command` to its end. Dropping the future kills it, with all that it started.
pub(super) async fn run(mut command: Command, stdio: &Stdio, reach: Reach) -> Result<u8, Error> {
    let action = format!("run {}", command.get_program().display());
    let failed = || Error::io(&action);
    let (mut input, mut to_stdin) = (None, None);
    match &stdio.stdin {
        Source::Bytes(unread) => {
            let bytes = unread.peek();
            let file = blocking(move || spool(&bytes).map_err(Error::io("store a program's input"))).await?;
            let is_empty = unread.peek().is_empty();
            command.stdin(if is_empty {
                std::process::Stdio::null()
            } else {
                file.try_clone().map_err(failed())?.into()
            });
            input = Some(file);
        }
        Source::Host if reach == Reach::Unconfined || is_pipe(io::stdin()) => {
            _ = command.stdin(std::process::Stdio::inherit())
        }
        Source::Host | Source::Stream(_) => {
            let (reader, writer) = io::pipe().map_err(failed())?;
            to_stdin = Some(Sender::from_owned_fd(writer.into()).map_err(failed())?);
            command.stdin(reader);
        }
    }
    let ((stdout, to_stdout), (stderr, to_stderr)) = (pipe().map_err(failed())?, pipe().map_err(failed())?);
    // One pipe for both keeps merged output in order.
    command.stderr(if stdio.stdout.is(&stdio.stderr) { to_stdout.try_clone().map_err(failed())? } else { to_stderr });
    command.stdout(to_stdout);

    let exited = CancellationToken::new();
    let wait = async {
        let status = group::run(command).await.map_err(failed());
        exited.cancel();
        status
    };
    let fed = async {
        if let Some(pipe) = to_stdin {
            exited.run_until_cancelled(feed(&stdio.stdin, pipe)).await;
        }
        Ok(())
    };
    let (status, (), (), ()) =
        tokio::try_join!(wait, fed, relay(stdout, &stdio.stdout, &exited), relay(stderr, &stdio.stderr, &exited))?;
    if let (Source::Bytes(unread), Some(mut file)) = (&stdio.stdin, input) {
        unread.take(file.stream_position().map_err(failed())? as usize);
    }
    Ok(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8)
}

fn is_pipe(stream: impl std::os::fd::AsFd) -> bool {
    rustix::fs::fstat(stream).is_ok_and(|stat| FileType::from_raw_mode(stat.st_mode) == FileType::Fifo)
}

/// A file and not a pipe, so that what the program does not read is left for its parent.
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

/// Until either end is closed. What the program leaves in the pipe is lost to its parent.
async fn feed(source: &Source, mut pipe: Sender) {
    let mut stream = source.stream();
    while let Ok(bytes) = stream.blocking_read(READ_BYTES).await
        && pipe.write_all(&bytes).await.is_ok()
    {}
}

fn pipe() -> io::Result<(Receiver, PipeWriter)> {
    let (reader, writer) = io::pipe()?;
    Ok((Receiver::from_owned_fd(reader.into())?, writer))
}

/// Once the program has exited this takes only what is there: a daemon that left the group may hold the pipe open.
async fn relay(pipe: Receiver, sink: &Sink, exited: &CancellationToken) -> Result<(), Error> {
    let (mut buffer, mut stream) = (vec![0; READ_BYTES], sink.stream());
    loop {
        stream.ready().await;
        if stream.check_write().is_err() {
            return Ok(());
        }
        let (read, is_last) = tokio::select! {
            biased;
            () = exited.cancelled() => (rustix::io::read(&pipe, &mut buffer[..]).map_err(io::Error::from), true),
            ready = pipe.readable() => (ready.and_then(|()| pipe.try_read(&mut buffer)), false),
        };
        match read {
            Ok(0) => return Ok(()),
            Ok(count) => sink.send(&buffer[..count])?,
            Err(error) if error.kind() == io::ErrorKind::WouldBlock && is_last => return Ok(()),
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
            Err(error) => return Err(Error::io("read a program's output")(error)),
        }
        tokio::task::consume_budget().await;
    }
}
