//! What is known of a file without opening it.

use std::time::{Duration, SystemTime};

use cap_std::fs::{FileType, Metadata};
use serde::{Deserialize, Serialize};

use super::find::Intent;
use super::walk::Place;
use super::{Files, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    File,
    Folder,
    Link,
    /// One of our own.
    Device,
    /// A real pipe, socket or device, which no guest can open.
    Other,
}

impl From<FileType> for Kind {
    fn from(kind: FileType) -> Self {
        match kind {
            _ if kind.is_file() => Self::File,
            _ if kind.is_dir() => Self::Folder,
            _ if kind.is_symlink() => Self::Link,
            _ => Self::Other,
        }
    }
}

/// The entries of `/dev`. None of them reaches a real device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Device {
    Null,
    Zero,
    Random,
    /// The one with this number, in whichever process opens it.
    Descriptor(u32),
}

impl Device {
    pub(super) fn at(guest_path: &str) -> Option<Self> {
        Some(match guest_path.strip_prefix("/dev/")? {
            "null" => Self::Null,
            "zero" => Self::Zero,
            "random" | "urandom" => Self::Random,
            "stdin" => Self::Descriptor(0),
            "stdout" => Self::Descriptor(1),
            "stderr" => Self::Descriptor(2),
            other => Self::Descriptor(other.strip_prefix("fd/")?.parse().ok()?),
        })
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Stat {
    pub kind: Kind,
    pub size: u64,
    /// The nine permission bits.
    pub mode: u32,
    /// The setuid, setgid and sticky bits, which guests neither see nor set.
    pub special_bits: u32,
    /// User and group.
    pub owner: Option<(u32, u32)>,
    /// Device and inode.
    pub id: (u64, u64),
    pub links: u64,
    pub device: Option<Device>,
    pub accessed: SystemTime,
    pub modified: SystemTime,
    pub changed: SystemTime,
}

impl Stat {
    pub(super) fn of_file(file: &std::fs::File) -> std::io::Result<Self> {
        Ok(Self::from(&Metadata::from_file(file)?))
    }

    pub fn of_device(device: Device) -> Self {
        Self { device: Some(device), ..Self::made_up(Kind::Device, 0o666, format!("{device:?}").as_bytes()) }
    }

    fn made_up(kind: Kind, mode: u32, name: &[u8]) -> Self {
        let [a, b, c, d, e, f, ..] = *blake3::hash(name).as_bytes();
        let (id, never) = ((0, u64::from_le_bytes([a, b, c, d, e, f, 0, 0])), SystemTime::UNIX_EPOCH);
        Self {
            kind,
            size: 0,
            mode,
            special_bits: 0,
            owner: None,
            id,
            links: 1,
            device: None,
            accessed: never,
            modified: never,
            changed: never,
        }
    }
}

impl From<&Metadata> for Stat {
    fn from(metadata: &Metadata) -> Self {
        use cap_fs_ext::MetadataExt as Portable;
        let time = |time: std::io::Result<cap_std::time::SystemTime>| {
            time.map_or(SystemTime::UNIX_EPOCH, cap_std::time::SystemTime::into_std)
        };
        #[cfg(unix)]
        let (mode, owner, changed) = {
            use cap_std::fs::MetadataExt;
            let since = Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32);
            (metadata.mode(), Some((metadata.uid(), metadata.gid())), SystemTime::UNIX_EPOCH + since)
        };
        #[cfg(not(unix))]
        let (mode, owner, changed) =
            (if metadata.permissions().readonly() { 0o555 } else { 0o755 }, None, time(metadata.created()));
        Self {
            kind: metadata.file_type().into(),
            size: metadata.len(),
            mode: mode & 0o777,
            special_bits: mode & 0o7000,
            owner,
            id: (Portable::dev(metadata), Portable::ino(metadata)),
            links: Portable::nlink(metadata),
            device: None,
            accessed: time(metadata.accessed()),
            modified: time(metadata.modified()),
            changed,
        }
    }
}

/// Nanoseconds since 1970. Unlike a `SystemTime`, it can be stored when it lies before that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Moment(i64);

impl From<SystemTime> for Moment {
    fn from(time: SystemTime) -> Self {
        let nanos = |span: Duration| i64::try_from(span.as_nanos()).unwrap_or(i64::MAX);
        Self(time.duration_since(SystemTime::UNIX_EPOCH).map_or_else(|before| -nanos(before.duration()), nanos))
    }
}

impl From<Moment> for SystemTime {
    fn from(Moment(nanos): Moment) -> Self {
        let span = Duration::from_nanos(nanos.unsigned_abs());
        if nanos < 0 { Self::UNIX_EPOCH - span } else { Self::UNIX_EPOCH + span }
    }
}

impl Files {
    pub fn stat(&self, path: &str, follow: bool) -> Result<Stat> {
        self.or_borrowed(path, |path, is_borrowed| {
            let stat = self.stat_in_place(path, follow || is_borrowed)?;
            // Or else `cp` would refuse to make a real copy, as source and target are one file.
            Ok(if is_borrowed { Stat { id: (stat.id.0, !stat.id.1), ..stat } } else { stat })
        })
    }

    /// Like [`Files::stat`], but a script of the skill's never stands in.
    pub fn stat_in_place(&self, path: &str, follow: bool) -> Result<Stat> {
        let stat = match self.find(path, follow, Intent::Probe)? {
            Place::Ancestor(guest) => Stat::made_up(Kind::Folder, 0o555, guest.as_bytes()),
            Place::Device(device) => Stat::of_device(device),
            Place::Entry(mut entry) => entry.first_stat()?.ok_or(std::io::Error::from(std::io::ErrorKind::NotFound))?,
        };
        if stat.kind != Kind::Folder && (path.ends_with('/') || path.ends_with("/.")) {
            return Err(std::io::ErrorKind::NotADirectory.into());
        }
        Ok(stat)
    }
}
