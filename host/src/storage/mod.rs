//! Writing the host's own files.

#[cfg_attr(not(unix), path = "temporary_unlocked.rs")]
mod temporary;
#[cfg(any(feature = "agent", feature = "mcp"))]
mod variables;

use std::fs::{DirBuilder, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

pub(crate) use self::temporary::{Sweep, TempFolder};
#[cfg(any(feature = "agent", feature = "mcp"))]
pub(crate) use self::variables::expand_variables;

/// Starts the name of each session's scratch folder, and of all else that no guest may see into.
pub(crate) const SCRATCH_PREFIX: &str = ".wasm-skill-scratch-";
/// Starts the name of a staging folder. It lies among the user's files, where only such names are ever cleared.
const STAGING_PREFIX: &str = ".wasm-skill-scratch-staging-";
/// Starts the name of a temporary folder that is like any other to a guest.
const PLAIN_PREFIX: &str = "wasm-skill-work-";

/// Creates a folder, and those above it, for this user alone.
pub(crate) fn create_private_dir(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// Replaces a file, so that a reader or a crash finds all of the old content or all of the new.
pub(crate) fn write_atomically(path: &Path, content: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    create_private_dir(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(content)?;
    file.as_file().sync_data()?;
    file.persist(path)?;
    Ok(())
}

#[cfg(unix)]
pub(crate) fn free_bytes(path: &Path) -> Option<u64> {
    // Some filesystems report no size at all.
    let found = rustix::fs::statvfs(path).ok().filter(|found| found.f_blocks > 0)?;
    Some(found.f_bavail.saturating_mul(found.f_frsize))
}

#[cfg(not(unix))]
pub(crate) fn free_bytes(_: &Path) -> Option<u64> {
    None
}

/// Deletes a folder in which guests have written, whatever modes and depth they gave it. It vanishes in one step.
pub(crate) fn remove_guest_folder(path: &Path) -> io::Result<()> {
    let bin = TempFolder::staging(path.parent().unwrap_or(path))?;
    std::fs::rename(path, bin.path().join("removed"))
}

/// Creates a file that did not exist, and the folders above it, for this user alone.
pub(crate) fn create_private_file(path: &Path) -> io::Result<File> {
    open_private(path, File::options().read(true).write(true).create_new(true))
}

/// Opens a file with `options`. What that creates is for this user alone.
pub(crate) fn open_private(path: &Path, options: &mut std::fs::OpenOptions) -> io::Result<File> {
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(options, 0o600);
    create_private_dir(path.parent().unwrap_or(path))?;
    options.open(path)
}

/// Refuses a JSON object whose `version` is past the one that this release knows.
pub(crate) fn check_version(json: &[u8], known: u32) -> io::Result<()> {
    #[derive(serde::Deserialize)]
    struct Versioned {
        version: u32,
    }
    match serde_json::from_slice::<Versioned>(json)?.version {
        version if version > known => Err(io::Error::new(
            io::ErrorKind::Unsupported,
            format!("it has format version {version}, and this release reads {known}; upgrade wasm-skill"),
        )),
        _ => Ok(()),
    }
}

/// The absolute `path` with its links resolved as far as it exists.
pub(crate) fn real_path(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => real_path(parent).join(name),
        _ => path.to_owned(),
    })
}
