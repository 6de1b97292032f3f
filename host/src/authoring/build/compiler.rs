//! Running a compiler, and what comes of it.

use std::path::PathBuf;
use std::process::{Output, Stdio};

use tokio::process::Command;

use crate::Error;
use crate::storage::TempFolder;

/// A `.wasm` file that a compiler made.
pub struct Artifact {
    pub file: PathBuf,
    /// What it is called in `scripts/`, without `.wasm`.
    pub name: String,
    pub is_command: bool,
    /// The folder of its code.
    pub source: PathBuf,
}

pub struct Compiled {
    /// None if it does not compile, in which case the compiler has said why.
    pub artifacts: Option<Vec<Artifact>>,
    pub messages: String,
    /// Where the artifacts lie, if that is temporary.
    pub scratch: Option<TempFolder>,
}

pub async fn run(name: &str, command: &mut Command, inherit_stderr: bool) -> Result<Output, Error> {
    command.stdin(Stdio::null()).stdout(Stdio::piped()).kill_on_drop(true);
    command.stderr(if inherit_stderr { Stdio::inherit() } else { Stdio::piped() });
    let output = async { command.spawn()?.wait_with_output().await };
    output.await.map_err(Error::io(format!("run {name}")))
}
