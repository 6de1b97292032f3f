//! The real disk, with no journal. The other backends end up here too.

use std::fs::{File, FileTimes};
use std::io::{self, ErrorKind};
use std::path::Path;

use cap_fs_ext::{DirExt, FollowSymlinks, OpenOptionsFollowExt, OpenOptionsSyncExt, SystemTimeSpec};
use cap_std::fs::OpenOptions;
#[cfg(target_os = "linux")]
use rustix::fs::OFlags;

#[cfg(target_os = "linux")]
use super::locate::open_directly;
use super::locate::{locate, open_folder};
use super::{Backend, Edit, Listing, Operation};
use crate::files::{Kind, Moment, Result, Stat};

pub(in crate::files) struct Disk;

impl Disk {
    pub fn stat(path: &Path) -> io::Result<Option<Stat>> {
        #[cfg(target_os = "linux")]
        if let Some(opened) = open_directly(path, OFlags::PATH) {
            return opened.ok().as_ref().map(Stat::of_file).transpose();
        }
        match locate(path).and_then(|(dir, name)| dir.symlink_metadata(name)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            found => Ok(Some(Stat::from(&found?))),
        }
    }

    pub fn read_link(path: &Path) -> io::Result<String> {
        let (dir, name) = locate(path)?;
        let target = dir.read_link_contents(name)?.into_os_string().into_string();
        let target = target.map_err(|_| io::Error::new(ErrorKind::InvalidData, "the link's target is not UTF-8"))?;
        Ok(if cfg!(windows) { target.replace('\\', "/") } else { target })
    }

    pub fn list(path: &Path) -> io::Result<Listing> {
        Ok(Box::new(open_folder(path)?.entries()?.map(|entry| {
            let entry = entry?;
            let kind = match entry.file_type()?.into() {
                // Some filesystems give no type with the name.
                Kind::Other => entry.metadata().map_or(Kind::Other, |found| found.file_type().into()),
                kind => kind,
            };
            Ok((entry.file_name(), kind))
        })))
    }

    /// Neither waits nor follows, in case the file has been swapped for a pipe or a link.
    pub fn open(path: &Path, write: bool) -> io::Result<File> {
        let file = Self::open_anything(path, write)?;
        if file.metadata()?.is_file() { Ok(file) } else { Err(ErrorKind::Unsupported.into()) }
    }

    fn open_anything(path: &Path, write: bool) -> io::Result<File> {
        #[cfg(target_os = "linux")]
        if let Some(opened) = open_directly(path, OFlags::NONBLOCK | if write { OFlags::RDWR } else { OFlags::RDONLY })
        {
            return opened;
        }
        let (dir, name) = locate(path)?;
        let mut options = OpenOptions::new();
        options.read(true).write(write).follow(FollowSymlinks::No).nonblock(true);
        Ok(dir.open_with(name, &options)?.into_std())
    }

    /// Fails unless this process may change `path`, or the names in it.
    pub fn check_writable(path: &Path) -> io::Result<()> {
        #[cfg(unix)]
        return Ok(rustix::fs::access(path, rustix::fs::Access::WRITE_OK)?);
        #[cfg(not(unix))]
        path.metadata().map(drop)
    }

    fn carry_out(operation: &Operation) -> io::Result<()> {
        match operation {
            Operation::CreateFolder { path } => {
                let (dir, name) = locate(path)?;
                dir.create_dir(name)
            }
            Operation::CreateLink { path, target } => {
                let (dir, name) = locate(path)?;
                #[cfg(unix)]
                return dir.symlink_contents(target, name);
                #[cfg(not(unix))]
                DirExt::symlink(&dir, target, name)
            }
            Operation::HardLink { from, to } => {
                let ((from_dir, from), (to_dir, to)) = (locate(from)?, locate(to)?);
                from_dir.hard_link(from, &to_dir, to)
            }
            Operation::Remove { path } => {
                let (dir, name) = locate(path)?;
                if dir.symlink_metadata(name)?.is_dir() {
                    return dir.remove_dir(name);
                }
                dir.remove_file_or_symlink(name)
            }
            Operation::Rename { from, to } => {
                let ((from_dir, from), (to_dir, to)) = (locate(from)?, locate(to)?);
                from_dir.rename(from, &to_dir, to)
            }
            Operation::SetMode { path, mode } => set_mode(path, *mode),
            Operation::SetTimes { path, accessed, modified } => {
                let (dir, name) = locate(path)?;
                let spec = |time: Moment| SystemTimeSpec::Absolute(cap_std::time::SystemTime::from_std(time.into()));
                dir.set_symlink_times(name, accessed.map(spec), modified.map(spec))
            }
            #[cfg(unix)]
            Operation::SetOwner { path, user, group } => {
                use rustix::fs::{AtFlags, Gid, Uid, chownat};
                let (dir, name) = locate(path)?;
                let (user, group) = (Uid::from_raw(*user), Gid::from_raw(*group));
                Ok(chownat(&dir, name, Some(user), Some(group), AtFlags::SYMLINK_NOFOLLOW)?)
            }
            #[cfg(not(unix))]
            Operation::SetOwner { .. } => Ok(()),
        }
    }
}

impl Backend for Disk {
    fn create_file(&self, path: &Path) -> Result<File> {
        step()?;
        #[cfg(target_os = "linux")]
        if let Some(created) = open_directly(path, OFlags::RDWR | OFlags::CREATE | OFlags::EXCL) {
            return Ok(created?);
        }
        let (dir, name) = locate(path)?;
        Ok(dir.open_with(name, OpenOptions::new().read(true).write(true).create_new(true))?.into_std())
    }

    fn perform(&self, operation: &Operation) -> Result<()> {
        step()?;
        Ok(Self::carry_out(operation)?)
    }

    fn edit(&self, _: &Path, file: &File, edit: &Edit) -> Result<()> {
        match *edit {
            Edit::Write(Some(offset), bytes) => write_at(file, offset, bytes)?,
            Edit::Write(None, bytes) => append(file, bytes)?,
            Edit::Resize(size) => step().and_then(|()| file.set_len(size))?,
            Edit::SetTimes { accessed, modified } => {
                step()?;
                let times = FileTimes::new();
                let times = accessed.map_or(times, |time| times.set_accessed(time.into()));
                file.set_times(modified.map_or(times, |time| times.set_modified(time.into())))?;
            }
        }
        Ok(())
    }
}

#[cfg(unix)]
fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    let (dir, name) = locate(path)?;
    // By its handle, so that a link that takes its place cannot pass the change on to a protected neighbour.
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{Mode, chmod, openat};
        use std::os::fd::AsRawFd;
        let handle = File::from(openat(&dir, name, OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC, Mode::empty())?);
        if handle.metadata()?.is_symlink() {
            return Err(ErrorKind::NotFound.into());
        }
        match chmod(format!("/proc/self/fd/{}", handle.as_raw_fd()), Mode::from_raw_mode(mode)) {
            Err(rustix::io::Errno::NOENT) => {}
            changed => return Ok(changed?),
        }
    }
    dir.set_symlink_permissions(name, cap_std::fs::PermissionsExt::from_mode(mode))
}

#[cfg(not(unix))]
fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    let (dir, name) = locate(path)?;
    let mut permissions = dir.symlink_metadata(name)?.permissions();
    permissions.set_readonly(mode & 0o200 == 0);
    dir.set_permissions(name, permissions)
}

/// Fills `buffer` from `offset` on, as far as the file goes. Several threads may use one file at once.
pub(in crate::files) fn read_at(file: &File, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
    #[cfg(unix)]
    return std::os::unix::fs::FileExt::read_at(file, buffer, offset);
    #[cfg(windows)]
    std::os::windows::fs::FileExt::seek_read(file, buffer, offset)
}

pub(in crate::files) fn write_at(file: &File, offset: u64, bytes: &[u8]) -> io::Result<()> {
    step()?;
    #[cfg(unix)]
    return std::os::unix::fs::FileExt::write_all_at(file, bytes, offset);
    #[cfg(not(unix))]
    {
        io::Seek::seek(&mut &*file, io::SeekFrom::Start(offset))?;
        io::Write::write_all(&mut &*file, bytes)
    }
}

/// On Linux the kernel finds the end, so two calls that add to one log do not overwrite each other.
fn append(file: &File, bytes: &[u8]) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    let bytes = {
        use rustix::io::{ReadWriteFlags, pwritev2};
        step()?;
        &bytes[pwritev2(file, &[io::IoSlice::new(bytes)], 0, ReadWriteFlags::APPEND).unwrap_or(0)..]
    };
    if bytes.is_empty() { Ok(()) } else { write_at(file, file.metadata()?.len(), bytes) }
}

/// Comes before each write to the disk. Tests make it fail.
fn step() -> io::Result<()> {
    #[cfg(test)]
    super::faults::step()?;
    Ok(())
}
