//! Child programs. A child is sandboxed too: it has its parent's grants and shares its limits.
//!
//! ```no_run
//! use wasm_skill_sdk::{files, process::Command};
//!
//! let script = files::skill_dir()?.join("scripts/tidy.py");
//! let output = Command::new("python3").arg(script).stdin("some  text").output()?.error_for_status()?;
//! let tidy = String::from_utf8(output.stdout)?;
//! # wasm_skill_sdk::Result::<()>::Ok(())
//! ```

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::PathBuf;

use crate::Failure;
pub use crate::child::{Child, Ending, Pipe};
use crate::host::{self, process::Input, process::Output as Destination};

/// A program to run. By default it gets this guest's environment and current directory, and an empty stdin.
#[derive(Clone, Debug)]
#[must_use = "a command does nothing until it is run"]
pub struct Command {
    program: String,
    args: Vec<String>,
    env: BTreeMap<String, String>,
    current_dir: PathBuf,
    stdin: Input,
}

impl Command {
    /// `program` is a command such as `python3` or `bash`, or the path of a script or a `.wasm` file.
    pub fn new(program: impl AsRef<OsStr>) -> Self {
        Self {
            program: text(program),
            args: Vec::new(),
            env: std::env::vars_os().map(|(name, value)| (text(name), text(value))).collect(),
            current_dir: ".".into(),
            stdin: Input::Bytes(Vec::new()),
        }
    }

    /// Adds an argument. No shell reads it, so it needs no quoting.
    pub fn arg(self, argument: impl AsRef<OsStr>) -> Self {
        self.args([argument])
    }

    /// Adds several arguments.
    pub fn args(mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.args.extend(arguments.into_iter().map(text));
        self
    }

    /// Sets an environment variable.
    pub fn env(mut self, name: impl Into<String>, value: impl AsRef<OsStr>) -> Self {
        self.env.insert(name.into(), text(value));
        self
    }

    /// Sets the child's working directory.
    pub fn current_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.current_dir = folder.into();
        self
    }

    /// Gives the child these bytes as its stdin.
    pub fn stdin(mut self, bytes: impl Into<Vec<u8>>) -> Self {
        self.stdin = Input::Bytes(bytes.into());
        self
    }

    /// Gives the child whatever this guest has not read from its own stdin.
    pub fn inherit_stdin(mut self) -> Self {
        self.stdin = Input::Inherit;
        self
    }

    /// Runs the child to its end and captures what it prints. One that traps or passes a limit ends the whole call.
    pub fn output(self) -> Result<Output, Failure> {
        self.run(Destination::Capture)
    }

    /// Runs the child to its end on this guest's stdout and stderr, and returns its exit status.
    pub fn status(self) -> Result<u8, Failure> {
        Ok(self.run(Destination::Inherit)?.status)
    }

    /// Starts the child beside this guest, with a pipe for its stdout. Its stderr is this guest's.
    ///
    /// Its stdin is a pipe too, unless it was given bytes or [`Command::inherit_stdin`].
    ///
    /// ```no_run
    /// use std::io::{BufRead, BufReader};
    /// use wasm_skill_sdk::process::Command;
    ///
    /// let mut child = Command::new("python3").args(["-c", "while True: print('more')"]).spawn()?;
    /// let first = BufReader::new(child.stdout.take().unwrap()).lines().next();
    /// child.kill();
    /// # wasm_skill_sdk::Result::<()>::Ok(())
    /// ```
    pub fn spawn(self) -> Result<Child, Failure> {
        let launch = host::children::Launch {
            program: self.program,
            args: self.args,
            env: self.env.into_iter().collect(),
            cwd: host::absolute(&self.current_dir)?,
            descriptors: Vec::new(),
        };
        host::ask("starting a child", || Child::start(launch, &self.stdin))
    }

    fn run(self, destination: Destination) -> Result<Output, Failure> {
        let command = host::process::Command {
            program: self.program,
            args: self.args,
            env: Some(self.env.into_iter().collect()),
            cwd: Some(host::absolute(&self.current_dir)?),
            stdin: self.stdin,
            stdout: destination,
            stderr: destination,
        };
        let finished = host::ask("starting a child", || host::process::run(&command))?;
        Ok(Output { status: finished.status, stdout: finished.stdout, stderr: finished.stderr })
    }
}

/// A child that ran to its end. Tests can start from `Output::default()`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Output {
    /// Its exit status.
    pub status: u8,
    /// What it wrote to stdout.
    pub stdout: Vec<u8>,
    /// What it wrote to stderr.
    pub stderr: Vec<u8>,
}

impl Output {
    /// Turns a status other than 0 into an error that quotes the child's stderr.
    pub fn error_for_status(self) -> Result<Self, Failure> {
        if self.status == 0 {
            return Ok(self);
        }
        let stderr = String::from_utf8_lossy(&self.stderr);
        Err(Failure::Failed(format!("the child exited with status {}: {}", self.status, stderr.trim_end())))
    }
}

/// A path that [`Command::new`] accepts for the command `name`, if the sandbox has it. None in a native build.
pub fn which(name: &str) -> Option<PathBuf> {
    host::PRESENT.then(|| host::process::which(name)).flatten().map(PathBuf::from)
}

/// Nothing is lost, because WASI's paths, arguments and variables are all Unicode.
fn text(value: impl AsRef<OsStr>) -> String {
    value.as_ref().to_string_lossy().into_owned()
}
