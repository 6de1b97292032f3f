//! Hiding single programs from a child's `PATH`.
//!
//! A trusted folder often holds a link into a project, as `npm link` leaves. Leaving the whole folder out would cost
//! the user their tools, so a folder of ours goes first, in which each such name leads to a trusted program.

use std::collections::{BTreeMap, HashSet};
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use super::Finder;
use super::finder::is_executable;

/// `folders` as a search path in which no name leads to where a guest could have written.
pub(super) fn cover(finder: &Finder, mut folders: Vec<PathBuf>) -> Vec<PathBuf> {
    let (mut names, mut tainted, mut seen) = (Vec::new(), HashSet::new(), HashSet::new());
    for folder in &folders {
        let Ok(real) = folder.canonicalize() else { continue };
        if !seen.insert(real.clone()) {
            continue;
        }
        for entry in real.read_dir().into_iter().flatten().flatten() {
            if finder.doubt(&entry.path()).is_some() {
                names.push(entry.file_name());
                tainted.insert(real.clone());
            }
        }
    }
    if names.is_empty() {
        return folders;
    }
    let stand_ins = names.into_iter().map(|name| Some((name.clone(), stand_in(finder, &folders, &name)?)));
    match stand_ins.collect::<Option<_>>().map(|links| make(&finder.programs.masks_dir, &links)) {
        Some(Ok(mask)) => folders.insert(0, mask),
        _ => folders.retain(|folder| folder.canonicalize().is_ok_and(|real| !tainted.contains(&real))),
    }
    folders
}

/// A trusted program of that name, or else one that fails: a search would go on past a name that cannot be run.
fn stand_in(finder: &Finder, folders: &[PathBuf], name: &OsString) -> Option<PathBuf> {
    let namesakes = folders.iter().map(|folder| folder.join(name));
    let mut files = namesakes.chain(["/usr/bin/false", "/bin/false"].map(PathBuf::from));
    files.find(|file| is_executable(file) && finder.check(file).is_ok())
}

/// A folder with these links. It is named by its content, so two processes make the same one.
#[cfg(unix)]
fn make(masks_dir: &Path, links: &BTreeMap<OsString, PathBuf>) -> io::Result<PathBuf> {
    let mask = masks_dir.join(&blake3::hash(format!("{links:?}").as_bytes()).to_hex()[..32]);
    crate::storage::create_private_dir(&mask)?;
    for (name, target) in links {
        match std::os::unix::fs::symlink(target, mask.join(name)) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            made => made?,
        }
    }
    Ok(mask)
}

#[cfg(not(unix))]
fn make(_: &Path, _: &BTreeMap<OsString, PathBuf>) -> io::Result<PathBuf> {
    Err(io::ErrorKind::Unsupported.into())
}
