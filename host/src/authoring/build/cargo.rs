//! Runs the author's own Rust toolchain. This is native code, which only `build` may start.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Output;

use serde::Deserialize;

use super::compiler::{self, Artifact, Compiled};
use crate::Error;
use crate::host::Host;
use crate::sandbox::blocking;

const TARGET: &str = "wasm32-wasip2";

#[derive(Deserialize)]
struct Message {
    manifest_path: PathBuf,
    filenames: Vec<PathBuf>,
    target: Target,
}

#[derive(Deserialize)]
struct Target {
    name: String,
    kind: Vec<String>,
}

pub async fn build(host: &Host, folder: &Path, inherit_stderr: bool) -> Result<Compiled, Error> {
    let libraries =
        run(host, "rustc", &["--print", "target-libdir", "--target", TARGET], folder, inherit_stderr).await?;
    if libraries.status.success() && !Path::new(String::from_utf8_lossy(&libraries.stdout).trim()).is_dir() {
        let remedy = format!("run `rustup target add {TARGET}`, or install your system's package of it");
        return Err(Error::NotFound(format!("Rust's {TARGET} target is not installed: {remedy}")));
    }
    let args = ["build", "--release", "--target", TARGET, "--message-format=json-render-diagnostics"];
    let (built, folder) = (run(host, "cargo", &args, folder, inherit_stderr).await?, folder.to_owned());
    blocking(move || {
        let artifacts = built.status.success().then(|| artifacts(&built.stdout, &folder)).transpose();
        let artifacts = artifacts.map_err(Error::io("find what cargo built"))?;
        Ok(Compiled { artifacts, messages: String::from_utf8_lossy(&built.stderr).into_owned(), scratch: None })
    })
    .await
}

fn artifacts(stdout: &[u8], folder: &Path) -> io::Result<Vec<Artifact>> {
    let folder = folder.canonicalize()?;
    let mut artifacts = Vec::new();
    // Other kinds of message have other fields.
    let messages = stdout.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok());
    for Message { manifest_path, filenames, target } in messages {
        let source = manifest_path.with_file_name("").canonicalize()?;
        let wasm = filenames.into_iter().find(|file| file.extension().is_some_and(|extension| extension == "wasm"));
        // A dependency may be a cdylib too.
        if let Some(file) = wasm.filter(|_| source.starts_with(&folder)) {
            let is_command = target.kind.iter().any(|kind| kind == "bin");
            // Cargo spells a library's hyphens as underscores.
            let name = if is_command { target.name } else { target.name.replace('_', "-") };
            artifacts.push(Artifact { file, name, is_command, source });
        }
    }
    Ok(artifacts)
}

/// In `folder`, where rustup and cargo look for their settings.
async fn run(host: &Host, program: &'static str, args: &[&str], folder: &Path, inherit: bool) -> Result<Output, Error> {
    let (programs, folder) = (host.programs().clone(), folder.to_owned());
    let command = blocking(move || {
        let finder = programs.finder_here();
        match finder.find(program) {
            Err(Error::NotFound(_)) => {
                Err(Error::NotFound(format!("{program} is not on the PATH: install Rust from https://rustup.rs")))
            }
            found => finder.tool(&found?, &folder),
        }
    });
    compiler::run(program, tokio::process::Command::from(command.await?).args(args), inherit).await
}
