//! What a build starts from.

use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::skill::Skill;

pub type Snapshot = Vec<(PathBuf, Option<SystemTime>, u64)>;

/// What builds the code in a folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Toolchain {
    Rust,
    Python,
    TypeScript,
}

impl Toolchain {
    fn of(folder: &Path) -> Option<Self> {
        let is_app = |file: &str| folder.join(file).is_file() && folder.join("wit").is_dir();
        if folder.join("Cargo.toml").is_file() {
            Some(Self::Rust)
        } else if is_app("app.py") {
            Some(Self::Python)
        } else {
            is_app("app.ts").then_some(Self::TypeScript)
        }
    }
}

/// The skill's folder if it is a crate, or else the folders directly inside it that a toolchain builds.
pub fn buildable(skill: &Path) -> io::Result<Vec<(PathBuf, Toolchain)>> {
    if Toolchain::of(skill) == Some(Toolchain::Rust) {
        return Ok(vec![(skill.into(), Toolchain::Rust)]);
    }
    let mut folders = skill.read_dir()?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    folders.sort();
    Ok(folders.into_iter().filter_map(|folder| Toolchain::of(&folder).map(|toolchain| (folder, toolchain))).collect())
}

/// The files in `folders` with their times and sizes, apart from what a build writes.
pub fn snapshot(skill: &Skill, folders: &[PathBuf]) -> Snapshot {
    let scripts = skill.dir().join("scripts");
    let is_source = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_output = entry.path().parent() == Some(&scripts) && (name.ends_with(".wasm") || name.ends_with(".wit"));
        let is_made = matches!(&*name, "target" | "Cargo.lock" | "node_modules" | "__pycache__");
        entry.depth() == 0 || !(is_output || name.starts_with('.') || is_made)
    };
    let entries = folders
        .iter()
        .flat_map(|folder| walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_source));
    let files = entries.flatten().filter_map(|entry| {
        let metadata = entry.path().metadata().ok().filter(|metadata| metadata.is_file())?;
        Some((entry.into_path(), metadata.modified().ok(), metadata.len()))
    });
    files.collect()
}
