//! What a path is at one moment.

use std::io::{self, Read};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::backend::Disk;
use super::{Kind, Moment, Stat};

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
    /// `stat` is not that of a link.
    pub fn of(stat: &Stat) -> Self {
        let mode = stat.mode | stat.special_bits;
        match stat.kind {
            Kind::Folder => Self::Folder { mode },
            Kind::File => Self::File { mode, size: stat.size, modified: stat.modified.into() },
            _ => Self::Other,
        }
    }

    pub fn exists(&self) -> bool {
        *self != Self::Absent
    }

    pub fn is_folder(&self) -> bool {
        matches!(self, Self::Folder { .. })
    }

    pub fn is_file(&self) -> bool {
        matches!(self, Self::File { .. })
    }

    pub fn mode(&self) -> Option<u32> {
        match self {
            Self::Folder { mode } | Self::File { mode, .. } => Some(*mode),
            _ => None,
        }
    }

    /// Of a file. Anything else has 0.
    pub fn size(&self) -> u64 {
        if let Self::File { size, .. } = self { *size } else { 0 }
    }
}

/// What is at a path now.
#[derive(Clone)]
pub(super) struct Found {
    pub state: State,
    pub stat: Option<Stat>,
    /// Of a link.
    pub target: Option<String>,
}

impl Found {
    pub const NOTHING: Self = Self { state: State::Absent, stat: None, target: None };

    pub fn at(path: &Path) -> io::Result<Self> {
        let Some(stat) = Disk::stat(path)? else { return Ok(Self::NOTHING) };
        if stat.kind != Kind::Link {
            return Ok(Self::from(stat));
        }
        let target = Disk::read_link(path)?;
        let state = State::Link { target_hash: hash(target.as_bytes())? };
        Ok(Self { state, stat: Some(stat), target: Some(target) })
    }

    pub fn owner(&self) -> Option<(u32, u32)> {
        self.stat.as_ref()?.owner
    }

    pub fn inode(&self) -> Option<u64> {
        Some(self.stat.as_ref()?.id.1)
    }

    /// A file's bytes or a link's target. Anything else is empty.
    pub fn content(&self, path: &Path) -> io::Result<Box<dyn Read>> {
        Ok(match &self.target {
            Some(target) => Box::new(io::Cursor::new(target.clone())),
            None if self.state.is_file() => Box::new(Disk::open(path, false)?),
            None => Box::new(io::empty()),
        })
    }
}

impl From<Stat> for Found {
    fn from(stat: Stat) -> Self {
        Self { state: State::of(&stat), stat: Some(stat), target: None }
    }
}

pub(super) fn hash(content: impl Read) -> io::Result<String> {
    Ok(blake3::Hasher::new().update_reader(content)?.finalize().to_hex()[..32].into())
}
