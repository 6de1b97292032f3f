//! The skill's own files, which are read-only. Paths here are relative to the folder of `SKILL.md`.
//!
//! ```no_run
//! use wasm_skill_sdk::files;
//!
//! let logo = files::read("assets/logo.png")?;
//! let glossary = files::read_to_string("references/glossary.md")?;
//! let templates = std::fs::read_dir(files::skill_dir()?.join("assets/templates"))?;
//! # wasm_skill_sdk::Result::<()>::Ok(())
//! ```

use std::io;
use std::path::{Path, PathBuf};

use crate::{Context, Result, host};

/// The absolute path of the skill's folder.
///
/// In a native build it is the nearest folder with a `SKILL.md`, from the current one upwards. Cargo runs tests in
/// the crate's folder, so a crate that lies inside its skill finds it.
pub fn skill_dir() -> Result<PathBuf> {
    if host::PRESENT {
        return host::context::skill_dir().map(PathBuf::from).context("this component is running outside any skill");
    }
    let start = std::env::current_dir()?;
    let found = start.ancestors().find(|folder| folder.join("SKILL.md").is_file());
    found.map(PathBuf::from).context(format_args!("there is no SKILL.md in or above {}", start.display()))
}

/// Reads one of the skill's files.
pub fn read(path: impl AsRef<Path>) -> Result<Vec<u8>> {
    read_with(path.as_ref(), std::fs::read)
}

/// Reads one of the skill's files as UTF-8 text.
pub fn read_to_string(path: impl AsRef<Path>) -> Result<String> {
    read_with(path.as_ref(), std::fs::read_to_string)
}

fn read_with<T>(path: &Path, read: fn(PathBuf) -> io::Result<T>) -> Result<T> {
    read(skill_dir()?.join(path)).context(format_args!("cannot read the skill's {}", path.display()))
}
