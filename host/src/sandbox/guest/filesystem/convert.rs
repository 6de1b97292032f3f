//! Our file types as WASI's.

use std::io::ErrorKind;
use std::time::{Duration, SystemTime};

use wasmtime_wasi::p2::bindings::filesystem::types::{
    Datetime, DescriptorStat, DescriptorType, ErrorCode, MetadataHashValue, NewTimestamp,
};
use wasmtime_wasi::p2::{FsError, FsResult};

use crate::files::{FileError, Kind, Stat};

impl From<FileError> for FsError {
    fn from(error: FileError) -> Self {
        match error {
            FileError::Stopped(stop) => Self::trap(stop),
            other => error_code(&other).into(),
        }
    }
}

pub(super) fn error_code(error: &FileError) -> ErrorCode {
    let error = match error {
        FileError::Unkept(error) if error.kind() == ErrorKind::Other => return ErrorCode::Access,
        FileError::Io(error) | FileError::Unkept(error) => error,
        FileError::Slow => return ErrorCode::WouldBlock,
        FileError::Outside(_) => return ErrorCode::NoEntry,
        FileError::Refused(_) => return ErrorCode::Access,
        FileError::Loop => return ErrorCode::Loop,
        FileError::Stopped(_) => return ErrorCode::Quota,
    };
    match error.kind() {
        ErrorKind::CrossesDevices => ErrorCode::CrossDevice,
        ErrorKind::InvalidFilename => ErrorCode::NameTooLong,
        ErrorKind::IsADirectory => ErrorCode::IsDirectory,
        ErrorKind::NotADirectory => ErrorCode::NotDirectory,
        ErrorKind::ResourceBusy => ErrorCode::Busy,
        ErrorKind::StorageFull => ErrorCode::InsufficientSpace,
        ErrorKind::Unsupported => ErrorCode::Unsupported,
        _ => error.into(),
    }
}

/// As `strerror` words it.
pub(in crate::sandbox::guest) fn reason(error: &FileError) -> &'static str {
    match error_code(error) {
        ErrorCode::Access | ErrorCode::NotPermitted => "Permission denied",
        ErrorCode::InsufficientSpace => "No space left on device",
        ErrorCode::IsDirectory => "Is a directory",
        ErrorCode::Loop => "Too many levels of symbolic links",
        ErrorCode::NameTooLong => "File name too long",
        ErrorCode::NoEntry => "No such file or directory",
        ErrorCode::NotDirectory => "Not a directory",
        ErrorCode::ReadOnly => "Read-only file system",
        _ => "Input/output error",
    }
}

impl From<Kind> for DescriptorType {
    fn from(kind: Kind) -> Self {
        match kind {
            Kind::File => Self::RegularFile,
            Kind::Folder => Self::Directory,
            Kind::Link => Self::SymbolicLink,
            Kind::Device => Self::CharacterDevice,
            Kind::Other => Self::Unknown,
        }
    }
}

impl From<Stat> for DescriptorStat {
    fn from(stat: Stat) -> Self {
        let datetime = |time: SystemTime| {
            let since = time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
            Some(Datetime { seconds: since.as_secs(), nanoseconds: since.subsec_nanos() })
        };
        Self {
            type_: stat.kind.into(),
            link_count: stat.links,
            size: stat.size,
            data_access_timestamp: datetime(stat.accessed),
            data_modification_timestamp: datetime(stat.modified),
            status_change_timestamp: datetime(stat.changed),
        }
    }
}

impl From<Stat> for MetadataHashValue {
    fn from(stat: Stat) -> Self {
        // The C library shows `lower` as the inode, and has no device number to go with it.
        Self { lower: stat.id.1 ^ stat.id.0.rotate_left(40), upper: stat.id.0 }
    }
}

pub(super) fn time(timestamp: NewTimestamp) -> FsResult<Option<SystemTime>> {
    match timestamp {
        NewTimestamp::NoChange => Ok(None),
        NewTimestamp::Now => Ok(Some(SystemTime::now())),
        NewTimestamp::Timestamp(Datetime { seconds, nanoseconds }) => Duration::from_secs(seconds)
            .checked_add(Duration::from_nanos(nanoseconds.into()))
            .and_then(|since| SystemTime::UNIX_EPOCH.checked_add(since))
            .map(Some)
            .ok_or(ErrorCode::Overflow.into()),
    }
}
