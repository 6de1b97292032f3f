//! What a host program starts with, and where its output goes.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, PipeWriter, Seek, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Stdio};

use tokio::io::AsyncWriteExt;
use tokio::net::unix::pipe::{Receiver, Sender};
use tokio_util::sync::CancellationToken;

use super::group;
use crate::Error;
use crate::sandbox::stdio::{Sink, Source};
use crate::sandbox::{Call, Process, blocking};

/// Who and where the user is. None of the host's other variables is passed on unless it was granted.
const PASSED_ON: [&str; 3] = ["HOME", "LOGNAME", "USER"];
const READ_BYTES: usize = 64 << 10;
/// How much of one command line the record of the call keeps.
const NOTED_BYTES: usize = 16 << 10;

pub(super) async fn run(call: &Call, file: &Path, process: Process) -> Result<u8, Error> {
    let failed = || Error::io(format!("run {}", file.display()));
    let mut command = command(call, file, &process)?;
    let Process { stdio, .. } = process;
    let input = match &stdio.stdin {
        Source::Bytes(unread) => {
            let bytes = unread.peek();
            blocking(move || spool(&bytes).map_err(Error::io("store a program's input"))).await?
        }
        Source::Stream(_) | Source::Host => None,
    };
    let mut to_stdin = None;
    command.stdin(match (&stdio.stdin, &input) {
        (Source::Stream(_), _) => {
            let (reader, writer) = io::pipe().map_err(failed())?;
            to_stdin = Some(Sender::from_owned_fd(writer.into()).map_err(failed())?);
            reader.into()
        }
        (_, Some(file)) => file.try_clone().map_err(failed())?.into(),
        (Source::Host, _) => Stdio::inherit(),
        _ => Stdio::null(),
    });
    let ((stdout, to_stdout), (stderr, to_stderr)) = (pipe().map_err(failed())?, pipe().map_err(failed())?);
    // One pipe for both keeps merged output in order.
    command.stderr(if stdio.stdout.is(&stdio.stderr) { to_stdout.try_clone().map_err(failed())? } else { to_stderr });
    command.stdout(to_stdout);

    note(call, file, &command);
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

/// The guest's own environment is left out: through `LD_PRELOAD` and the like it would choose what runs.
fn command(call: &Call, file: &Path, process: &Process) -> Result<Command, Error> {
    let folder = call.files.host_path(&process.cwd).filter(|folder| folder.is_dir()).ok_or_else(|| {
        Error::Invalid(format!("cannot run {} in {}: change to a granted folder first", file.display(), process.cwd))
    })?;
    // A placeholder means nothing out there, and would hide the program's own login.
    let is_secret = |name: &str| call.grants.secrets().any(|secret| secret.name == name);
    let mut command = call.finder().command(file, &folder).map_err(|error| match error {
        Error::Refused(refusal) => call.refuse(refusal),
        other => other,
    })?;
    command.args(process.args[1..].iter().map(|argument| for_host(call, argument)));
    command.env("LANG", "C.UTF-8");
    command.envs(PASSED_ON.iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
    command.envs(call.grants.variables().filter(|(name, _)| name != "PATH" && !is_secret(name)));
    Ok(command)
}

/// `/tmp/a` and `--out=/tmp/a` mean the guest's private `/tmp`, which the program finds under another path.
fn for_host(call: &Call, argument: &str) -> OsString {
    let start = argument.find("=/").filter(|_| argument.starts_with('-')).map_or(0, |equals| equals + 1);
    let (option, path) = argument.split_at(start);
    let Some(real) = path.starts_with('/').then(|| call.files.moved_to(path)).flatten() else { return argument.into() };
    let slash = if path.ends_with('/') { "/" } else { "" };
    [option.as_ref(), real.as_os_str(), slash.as_ref()].into_iter().collect()
}

/// A file and not a pipe, so that what the program does not read is left for its parent.
fn spool(bytes: &[u8]) -> io::Result<Option<File>> {
    if bytes.is_empty() {
        return Ok(None);
    }
    let mut file = tempfile::tempfile()?;
    file.write_all(bytes)?;
    file.rewind()?;
    Ok(Some(file))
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

fn note(call: &Call, file: &Path, command: &Command) {
    let mut line = vec![file.canonicalize().as_deref().unwrap_or(file).display().to_string()];
    let mut room = NOTED_BYTES;
    for argument in command.get_args().map(|argument| argument.to_string_lossy()) {
        let Some(left) = room.checked_sub(argument.len() + 1) else {
            line.push(format!("{}[cut here]", &argument[..argument.floor_char_boundary(room)]));
            break;
        };
        room = left;
        line.push(argument.into_owned());
    }
    if call.contacts.note_program(line) {
        call.events.status(format!("running {} outside the sandbox; undo does not cover it", file.display()));
    }
}
