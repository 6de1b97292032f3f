//! Reaching a real path without following a link: another call may have put one where a folder was.

use std::io::{self, ErrorKind};
use std::path::Path;

use cap_fs_ext::DirExt;
use cap_std::ambient_authority;
use cap_std::fs::Dir;

/// The open folder that holds the absolute `path`, and the name in it.
///
/// Fails with `NotFound` if something on the way is not a real folder.
pub(super) fn locate(path: &Path) -> io::Result<(Dir, &Path)> {
    match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => Ok((open_folder(parent)?, Path::new(name))),
        _ => Ok((open_folder(path)?, Path::new("."))),
    }
}

/// Opens `path` if no name on the way is a link. `None` if only [`locate`] can tell what is wrong.
#[cfg(target_os = "linux")]
pub(super) fn open_directly(path: &Path, flags: rustix::fs::OFlags) -> Option<io::Result<std::fs::File>> {
    use rustix::fs::{CWD, Mode, OFlags, ResolveFlags, openat2};
    let mode = Mode::from_raw_mode(if flags.contains(OFlags::CREATE) { 0o666 } else { 0 });
    match openat2(CWD, path, flags | OFlags::NOFOLLOW | OFlags::CLOEXEC, mode, ResolveFlags::NO_SYMLINKS) {
        Ok(file) => Some(Ok(file.into())),
        Err(rustix::io::Errno::NOENT) => Some(Err(rustix::io::Errno::NOENT.into())),
        Err(_) => None,
    }
}

pub(super) fn open_folder(folder: &Path) -> io::Result<Dir> {
    #[cfg(target_os = "linux")]
    if let Ok(dir) = open_in_one_call(folder) {
        return Ok(dir);
    }
    let root = folder.ancestors().last().unwrap_or(folder);
    let mut dir = Dir::open_ambient_dir(root, ambient_authority())?;
    for name in folder.strip_prefix(root).unwrap_or(folder) {
        dir = dir.open_dir_nofollow(name).map_err(|error| match dir.symlink_metadata(name) {
            Ok(metadata) if !metadata.is_dir() => ErrorKind::NotFound.into(),
            _ => error,
        })?;
    }
    Ok(dir)
}

/// On any failure, going name by name finds the cause.
#[cfg(target_os = "linux")]
fn open_in_one_call(folder: &Path) -> io::Result<Dir> {
    use rustix::fs::{CWD, Mode, OFlags, ResolveFlags, openat2};
    let flags = OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC;
    Ok(openat2(CWD, folder, flags, Mode::empty(), ResolveFlags::NO_SYMLINKS)?.into())
}
