//! What a path is at one moment.

use std::io::{self, Read};
use std::time::{Duration, SystemTime};

use cap_std::fs::Metadata;
use serde::{Deserialize, Serialize};

/// Enough about a path to tell that someone has changed it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(super) enum State {
    Absent,
    Folder {
        mode: u32,
    },
    File {
        mode: u32,
        size: u64,
        modified: Moment,
    },
    Link {
        target_hash: String,
    },
    /// A pipe, socket or device, which no guest makes or changes.
    Other,
}

impl State {
    /// `metadata` is not that of a link.
    pub fn of(metadata: &Metadata) -> Self {
        #[cfg(unix)]
        let mode = cap_std::fs::MetadataExt::mode(metadata) & 0o7777;
        #[cfg(not(unix))]
        let mode = crate::sandbox::files::Stat::from(metadata).mode;
        if metadata.is_dir() {
            Self::Folder { mode }
        } else if metadata.is_file() {
            let modified = metadata.modified().map_or(SystemTime::UNIX_EPOCH, cap_std::time::SystemTime::into_std);
            Self::File { mode, size: metadata.len(), modified: modified.into() }
        } else {
            Self::Other
        }
    }

    pub fn is_folder(&self) -> bool {
        matches!(self, Self::Folder { .. })
    }

    pub fn mode(&self) -> Option<u32> {
        match self {
            Self::Folder { mode } | Self::File { mode, .. } => Some(*mode),
            _ => None,
        }
    }
}

/// Nanoseconds since 1970. Unlike a `SystemTime`, it can be stored when it lies before that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Moment(i64);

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

pub(super) fn hash(content: impl Read) -> io::Result<String> {
    Ok(blake3::Hasher::new().update_reader(content)?.finalize().to_hex()[..32].into())
}
