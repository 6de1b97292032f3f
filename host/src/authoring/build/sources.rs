//! What a build starts from.

use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::skill::Skill;

pub type Snapshot = Vec<(PathBuf, Option<SystemTime>, u64)>;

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

/// The crates' files with their times and sizes, apart from what a build writes.
pub fn snapshot(skill: &Skill, crates: &[PathBuf]) -> Snapshot {
    let scripts = skill.dir().join("scripts");
    let is_source = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_output = entry.path().parent() == Some(&scripts) && (name.ends_with(".wasm") || name.ends_with(".wit"));
        entry.depth() == 0 || !(is_output || name.starts_with('.') || name == "target" || name == "Cargo.lock")
    };
    let entries = crates
        .iter()
        .flat_map(|folder| walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_source));
    let files = entries.flatten().filter_map(|entry| {
        let metadata = entry.path().metadata().ok().filter(|metadata| metadata.is_file())?;
        Some((entry.into_path(), metadata.modified().ok(), metadata.len()))
    });
    files.collect()
}
