//! Runs the author's own Rust toolchain. This is native code, which only `build` may start.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Output, Stdio};

use anyhow::Context;
use serde::Deserialize;
use wasm_skill::{Error, Finder};

const TARGET: &str = "wasm32-wasip2";

/// A `.wasm` file that cargo made.
pub struct Artifact {
    pub file: PathBuf,
    /// What it is called in `scripts/`, without `.wasm`.
    pub name: String,
    pub is_command: bool,
    /// The folder of its crate.
    pub source: PathBuf,
}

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

/// The skill's folder if it is a crate, or else the crates directly inside it.
pub fn crates(skill: &Path) -> io::Result<Vec<PathBuf>> {
    let is_crate = |folder: &Path| folder.join("Cargo.toml").is_file();
    if is_crate(skill) {
        return Ok(vec![skill.into()]);
    }
    let mut folders = skill.read_dir()?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    folders.retain(|folder| is_crate(folder));
    folders.sort();
    Ok(folders)
}

/// None if it does not compile, in which case cargo has said why.
pub fn build(finder: &Finder, folder: &Path) -> anyhow::Result<Option<Vec<Artifact>>> {
    let libraries = run(finder, "rustc", &["--print", "target-libdir", "--target", TARGET], folder)?;
    if libraries.status.success() && !Path::new(String::from_utf8_lossy(&libraries.stdout).trim()).is_dir() {
        let remedy = format!("run `rustup target add {TARGET}`, or install your system's package of it");
        return Err(Error::NotFound(format!("Rust's {TARGET} target is not installed: {remedy}")).into());
    }
    let built = run(
        finder,
        "cargo",
        &["build", "--release", "--target", TARGET, "--message-format=json-render-diagnostics"],
        folder,
    )?;
    if !built.status.success() {
        return Ok(None);
    }
    let folder = folder.canonicalize()?;
    let mut artifacts = Vec::new();
    // Other kinds of message have other fields.
    let messages = built.stdout.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok());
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
    Ok(Some(artifacts))
}

/// In `folder`, where rustup and cargo look for their settings.
fn run(finder: &Finder, program: &str, args: &[&str], folder: &Path) -> anyhow::Result<Output> {
    let file = finder.find(program).map_err(|error| match error {
        Error::NotFound(_) => {
            Error::NotFound(format!("{program} is not on the PATH: install Rust from https://rustup.rs"))
        }
        other => other,
    })?;
    let mut command = finder.tool(&file, folder)?;
    command.args(args).stderr(Stdio::inherit()).output().with_context(|| format!("cannot run {program}"))
}
