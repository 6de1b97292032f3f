//! The shell's filesystem: the host's, plus the commands in `/usr/bin`.

use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::time::{SystemTime, UNIX_EPOCH};
use std::{fs, iter};

use bashkit::{DirEntry, FileSystem, FileSystemExt, FileType, Metadata, Result, async_trait};

use crate::wasm_skill::skill0_1_0::{modes, process};

/// What one read of an endless device yields, since bashkit reads whole files.
const DEVICE_BYTES: usize = 1 << 16;

pub struct Files;

impl FileSystemExt for Files {}

#[async_trait]
impl FileSystem for Files {
    async fn read_file(&self, path: &Path) -> Result<Vec<u8>> {
        if !matches!(path.to_str(), Some("/dev/zero" | "/dev/random" | "/dev/urandom")) {
            return plain(fs::read(path));
        }
        let mut bytes = vec![0; DEVICE_BYTES];
        plain(fs::File::open(path).and_then(|mut device| device.read_exact(&mut bytes)).map(|()| bytes))
    }

    async fn write_file(&self, path: &Path, content: &[u8]) -> Result<()> {
        plain(masked(path, 0o666, || fs::write(path, content)))
    }

    async fn append_file(&self, path: &Path, content: &[u8]) -> Result<()> {
        plain(masked(path, 0o666, || fs::File::options().append(true).create(true).open(path)?.write_all(content)))
    }

    async fn mkdir(&self, path: &Path, recursive: bool) -> Result<()> {
        plain(masked(path, 0o777, || fs::DirBuilder::new().recursive(recursive).create(path)))
    }

    async fn remove(&self, path: &Path, recursive: bool) -> Result<()> {
        plain(remove(path, recursive))
    }

    async fn stat(&self, path: &Path) -> Result<Metadata> {
        plain(describe(path, true))
    }

    async fn lstat(&self, path: &Path) -> Result<Metadata> {
        plain(describe(path, false))
    }

    async fn read_dir(&self, path: &Path) -> Result<Vec<DirEntry>> {
        let entries = plain(fs::read_dir(path))?.map(|entry| {
            let entry = entry?;
            // A protected file has a name, but nothing else to show.
            let hidden = |_| Metadata { mode: 0, ..Metadata::default() };
            let metadata = describe(&entry.path(), false).unwrap_or_else(hidden);
            Ok(DirEntry { name: entry.file_name().to_string_lossy().into_owned(), metadata })
        });
        plain(entries.collect())
    }

    async fn exists(&self, path: &Path) -> Result<bool> {
        Ok(describe(path, true).is_ok())
    }

    async fn rename(&self, from: &Path, to: &Path) -> Result<()> {
        plain(match fs::rename(from, to) {
            Err(error) if error.kind() == ErrorKind::CrossesDevices => {
                copy_tree(from, to).and_then(|()| remove(from, true))
            }
            renamed => renamed,
        })
    }

    async fn copy(&self, from: &Path, to: &Path) -> Result<()> {
        plain(copy_file(from, to))
    }

    async fn symlink(&self, target: &Path, link: &Path) -> Result<()> {
        plain(symlink(target, link))
    }

    async fn read_link(&self, path: &Path) -> Result<PathBuf> {
        plain(fs::read_link(path))
    }

    async fn chmod(&self, path: &Path, mode: u32) -> Result<()> {
        plain(set_mode(path, mode))
    }

    async fn set_modified_time(&self, path: &Path, time: SystemTime) -> Result<()> {
        plain(fs::File::options().read(true).write(!path.is_dir()).open(path).and_then(|file| file.set_modified(time)))
    }
}

pub fn hard_link(original: &Path, link: &Path) -> Result<()> {
    plain(fs::hard_link(original, link))
}

/// What the standard library keeps to itself under WASI, such as the inode.
pub fn status(path: &Path, follow: bool) -> Option<libc::stat> {
    let path = if follow { fs::canonicalize(path).ok()? } else { path.to_owned() };
    let (name, mut status) = (std::ffi::CString::new(path.to_str()?).ok()?, std::mem::MaybeUninit::uninit());
    // SAFETY: the name ends in a zero byte, and `lstat` fills the whole structure when it gives 0.
    unsafe { (libc::lstat(name.as_ptr(), status.as_mut_ptr()) == 0).then(|| status.assume_init()) }
}

fn plain<T>(result: io::Result<T>) -> Result<T> {
    result.map_err(|error| io::Error::new(error.kind(), reason(&error)).into())
}

/// Drops the `(os error 44)`, which would name a number that only WASI uses.
pub fn reason(error: &io::Error) -> String {
    error.to_string().split(" (os error").next().unwrap_or_default().to_owned()
}

/// The sandbox's commands appear as files, so that `which`, `type` and `command -v` need no help.
fn describe(path: &Path, follow: bool) -> io::Result<Metadata> {
    if let (Some("/bin" | "/usr/bin"), Some(name)) = (path.parent().and_then(Path::to_str), path.file_name()) {
        let found = process::which(&name.to_string_lossy()).map(|_| Metadata { mode: 0o755, ..Metadata::default() });
        return found.ok_or_else(|| io::Error::new(ErrorKind::NotFound, "No such file or directory"));
    }
    if matches!(path.to_str(), Some("/bin" | "/usr/bin")) {
        return Ok(Metadata { file_type: FileType::Directory, mode: 0o555, ..Metadata::default() });
    }
    let found = if follow { fs::metadata(path) } else { fs::symlink_metadata(path) }?;
    let (file_type, mode) = match found.file_type() {
        kind if kind.is_symlink() => (FileType::Symlink, 0o777),
        kind if kind.is_dir() => (FileType::Directory, mode(path).unwrap_or(0o555)),
        _ => (FileType::File, mode(path).unwrap_or(0o644)),
    };
    let modified = found.modified().unwrap_or(UNIX_EPOCH);
    Ok(Metadata { file_type, size: found.len(), mode, modified, created: found.created().unwrap_or(modified) })
}

fn mode(path: &Path) -> Option<u32> {
    modes::get_mode(path.to_str()?).ok()
}

fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    modes::set_mode(&path.to_string_lossy(), mode).map_err(|failure| io::Error::other(failure.message()))
}

/// Applies the script's `umask` to what `create` makes. Until a script sets one, the host's own applies.
pub fn masked<T>(path: &Path, mode: u32, create: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    let umask = bashkit::UMASK.load(Ordering::Relaxed);
    let applies = umask != 0o022 && !path.exists();
    let made = create()?;
    if applies { set_mode(path, mode & !umask).map(|()| made) } else { Ok(made) }
}

fn remove(path: &Path, recursive: bool) -> io::Result<()> {
    match (fs::symlink_metadata(path)?.is_dir(), recursive) {
        (true, true) => fs::remove_dir_all(path),
        (true, false) => fs::remove_dir(path),
        (false, _) => fs::remove_file(path),
    }
}

/// Reads before it writes, so that a copy onto another name of the same file loses nothing.
fn copy_file(from: &Path, to: &Path) -> io::Result<()> {
    let is_new = !to.exists();
    fs::write(to, fs::read(from)?)?;
    mode(from).filter(|_| is_new && from.is_file()).map_or(Ok(()), |mode| set_mode(to, mode))
}

fn copy_tree(from: &Path, to: &Path) -> io::Result<()> {
    let kind = fs::symlink_metadata(from)?.file_type();
    if kind.is_symlink() {
        symlink(&fs::read_link(from)?, to)
    } else if kind.is_dir() {
        fs::create_dir(to)?;
        fs::read_dir(from)?.try_for_each(|entry| entry.and_then(|it| copy_tree(&it.path(), &to.join(it.file_name()))))
    } else {
        copy_file(from, to)
    }
}

/// WASI has only relative links, so an absolute target is spelled from the link's folder.
fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    let mut folders = link.ancestors().skip(1).enumerate();
    let relative = folders.find_map(|(ups, folder)| {
        let rest = target.strip_prefix(folder).ok()?;
        Some(iter::repeat_n(Path::new(".."), ups).chain([rest]).collect::<PathBuf>())
    });
    #[expect(deprecated, reason = "its replacement for WASI is unstable")]
    fs::soft_link(relative.as_deref().unwrap_or(target), link)
}
