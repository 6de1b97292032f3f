//! A child that runs beside its parent.

use std::io::{self, ErrorKind, Read, Write};
use std::time::Duration;

use crate::Failure;
use crate::host::children::{self, Event, Launch};
use crate::host::process::Input;
use crate::host::{self, descriptors, types};

const SIGKILL: u8 = 9;

/// What [`Command::spawn`](crate::process::Command::spawn) gives. The call lasts until the child has ended.
#[derive(Debug)]
#[non_exhaustive]
pub struct Child {
    /// Drop it to end the child's input.
    pub stdin: Option<Pipe>,
    /// The child waits while this holds 64 KiB.
    pub stdout: Option<Pipe>,
    pid: u32,
    ending: Option<Ending>,
}

/// How a child ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ending {
    /// By itself, with this status.
    Exited(u8),
    /// By [`Child::kill`].
    Killed,
}

/// One end of a pipe. Reading and writing wait for the other end.
#[derive(Debug)]
pub struct Pipe(u32);

impl Child {
    pub(crate) fn start(mut launch: Launch, input: &Input) -> Result<Self, types::Failure> {
        let (their_stdin, stdin) = match input {
            Input::Inherit => (Pipe(descriptors::duplicate(0, None)?), None),
            Input::Bytes(bytes) if !bytes.is_empty() => (Pipe(descriptors::from_bytes(bytes)), None),
            Input::Bytes(_) => {
                let (reader, writer) = Pipe::pair();
                (reader, Some(writer))
            }
        };
        let (stdout, their_stdout) = Pipe::pair();
        launch.descriptors = vec![(0, their_stdin.0), (1, their_stdout.0), (2, 2)];
        Ok(Self { stdin, stdout: Some(stdout), pid: children::spawn(&launch)?, ending: None })
    }

    /// Ends the child's input, and waits until the child has ended.
    pub fn wait(&mut self) -> Result<Ending, Failure> {
        self.stdin = None;
        loop {
            if let Some(ending) = self.wait_timeout(Duration::MAX)? {
                return Ok(ending);
            }
        }
    }

    /// None if it still runs after `timeout`. With a timeout of zero this only looks.
    pub fn wait_timeout(&mut self, timeout: Duration) -> Result<Option<Ending>, Failure> {
        if self.ending.is_none() {
            children::wait(&[Event::Ended(self.pid)], Some(timeout.as_millis().try_into().unwrap_or(u32::MAX)));
            self.ending = host::ask("waiting for a child", || children::poll(self.pid))?.map(|ending| match ending {
                children::Ending::Exited(status) => Ending::Exited(status),
                children::Ending::Killed(_) => Ending::Killed,
            });
        }
        Ok(self.ending)
    }

    /// Ends the child and all that it started. What they have changed in files stands.
    pub fn kill(&mut self) {
        children::kill(self.pid, SIGKILL);
    }
}

impl Pipe {
    fn pair() -> (Self, Self) {
        let (reader, writer) = descriptors::pipe();
        (Self(reader), Self(writer))
    }
}

impl Read for Pipe {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let most = buffer.len().try_into().unwrap_or(u32::MAX);
        if most == 0 {
            return Ok(0);
        }
        loop {
            if let Some(bytes) =
                host::ask("reading a pipe", || descriptors::read(self.0, most, None)).map_err(io::Error::other)?
            {
                buffer[..bytes.len()].copy_from_slice(&bytes);
                return Ok(bytes.len());
            }
            children::wait(&[Event::Readable(self.0)], None);
        }
    }
}

impl Write for Pipe {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let bytes = &bytes[..bytes.len().min(64 << 10)];
        loop {
            match host::ask("writing to a pipe", || descriptors::write(self.0, bytes)).map_err(io::Error::other)? {
                Some(0) if !bytes.is_empty() => drop(children::wait(&[Event::Writable(self.0)], None)),
                Some(count) => return Ok(count as usize),
                None => return Err(ErrorKind::BrokenPipe.into()),
            }
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Pipe {
    fn drop(&mut self) {
        descriptors::close(self.0);
    }
}
