//! One call's journal file. `docs/undo.md` describes the format.
//!
//! An entry ends with its slot, so one that a crash cut short has none, and its change had not begun. A slot is
//! rewritten in place and never crosses a page: a kill cannot tear it, and a full disk cannot refuse it.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::spot::Found;
use super::state::{Moment, State, hash};
use crate::sandbox::{Change, ChangeKind};
use crate::storage::{check_version, create_private_file};

const VERSION: u32 = 1;
const SLOT: u64 = 256;
const MAX_LINE: u64 = 1 << 20;

/// About what an entry takes beside its content.
pub(super) const ENTRY_BYTES: u64 = 2 * SLOT;

#[derive(Serialize, Deserialize)]
struct Header {
    version: u32,
    action: String,
}

/// What a path was before the call. Its content follows it in the file.
#[derive(Serialize, Deserialize)]
pub(super) struct Original {
    pub path: PathBuf,
    pub state: State,
    /// User and group.
    pub owner: Option<(u32, u32)>,
    pub bytes: u64,
}

/// What the call last knew of a path.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Latest {
    /// It began a change at this time.
    Changing(Moment),
    /// It left the path so. A file gets its hash when the call ends.
    Left { state: State, hash: Option<String> },
    /// Someone else changed it while the call ran.
    Shared,
    /// The original is back, or was never lost.
    Restored,
}

pub(super) struct Entry {
    pub original: Original,
    pub latest: Latest,
    content_at: u64,
}

impl Entry {
    fn slot_at(&self) -> u64 {
        (self.content_at + self.original.bytes).next_multiple_of(SLOT)
    }

    /// What the call did to the path, unless that is undone.
    pub fn change(&self) -> Option<Change> {
        let is_gone = match &self.latest {
            Latest::Restored => return None,
            Latest::Left { state, .. } => *state == State::Absent,
            Latest::Changing(_) | Latest::Shared => self.original.path.symlink_metadata().is_err(),
        };
        Some(Change { path: self.original.path.clone(), kind: ChangeKind::between(self.existed(), !is_gone)? })
    }

    pub fn existed(&self) -> bool {
        self.original.state != State::Absent
    }
}

/// An open journal file, locked until it is dropped.
pub(super) struct CallFile {
    file: File,
    pub path: PathBuf,
    /// What the call or its run was asked to do.
    pub action: String,
    pub entries: Vec<Entry>,
    /// Where the next entry goes.
    pub end: u64,
}

impl CallFile {
    pub fn create(path: PathBuf, action: &str) -> io::Result<Self> {
        let mut file = create_private_file(&path)?;
        file.lock()?;
        let header = line(&Header { version: VERSION, action: action.into() })?;
        file.write_all(&header)?;
        Ok(Self { file, path, action: action.into(), entries: Vec::new(), end: header.len() as u64 })
    }

    /// Reads a file, after `prepare` has had the chance to lock it.
    pub fn open(path: PathBuf, prepare: impl FnOnce(&File) -> io::Result<()>) -> io::Result<Self> {
        let file = File::options().read(true).write(true).open(&path)?;
        prepare(&file)?;
        let mut call = Self { file, path, action: String::new(), entries: Vec::new(), end: 0 };
        let (length, mut reader) = (call.file.metadata()?.len(), BufReader::new(&call.file));
        let Some(header) = read_line(&mut reader)? else { return Ok(call) };
        check_version(&header, VERSION)?;
        call.action = serde_json::from_slice::<Header>(&header)?.action;
        call.end = header.len() as u64;
        while let Some(line) = read_line(&mut reader)? {
            let original: Original = serde_json::from_slice(&line)?;
            if original.bytes > length {
                break;
            }
            let mut entry = Entry { original, latest: Latest::Shared, content_at: call.end + line.len() as u64 };
            call.end = entry.slot_at() + SLOT;
            if call.end > length {
                break;
            }
            let mut slot = [0; SLOT as usize];
            reader.seek_relative((entry.slot_at() - entry.content_at) as i64)?;
            reader.read_exact(&mut slot)?;
            entry.latest = serde_json::from_slice(&slot)?;
            call.entries.push(entry);
        }
        Ok(call)
    }

    /// Keeps what was `found` at `path`, or leaves the file as it was.
    pub fn keep(&mut self, path: &Path, found: &Found, latest: Latest) -> io::Result<usize> {
        let (bytes, content) = found.content()?;
        #[cfg(unix)]
        let owner = found.metadata().map(|it| (cap_std::fs::MetadataExt::uid(it), cap_std::fs::MetadataExt::gid(it)));
        #[cfg(not(unix))]
        let owner = None;
        let original = Original { path: path.into(), state: found.state.clone(), owner, bytes };
        let line = line(&original)?;
        let entry = Entry { original, latest, content_at: self.end + line.len() as u64 };
        let append = || {
            let mut writer = BufWriter::with_capacity(bytes.min(1 << 18) as usize + 4096, self.at(self.end)?);
            writer.write_all(&line)?;
            if io::copy(&mut content.take(bytes), &mut writer)? < bytes {
                return Err(io::Error::other("another program is changing it"));
            }
            writer.write_all(&[b'\n'; SLOT as usize][..(entry.slot_at() - entry.content_at - bytes) as usize])?;
            writer.write_all(&slot(&entry.latest)?)?;
            writer.flush()
        };
        append().or_else(|error| self.file.set_len(self.end).and(Err(error)))?;
        self.end = entry.slot_at() + SLOT;
        self.entries.push(entry);
        Ok(self.entries.len() - 1)
    }

    pub fn set_latest(&mut self, index: usize, latest: Latest) -> io::Result<()> {
        let slot = slot(&latest)?;
        self.entries[index].latest = latest;
        self.at(self.entries[index].slot_at())?.write_all(&slot)
    }

    pub fn content(&self, entry: &Entry) -> io::Result<io::Take<&File>> {
        Ok(self.at(entry.content_at)?.take(entry.original.bytes))
    }

    /// Whether what was `found` is the original. Times alone prove nothing: a guest can set them.
    pub fn is_original(&self, entry: &Entry, found: &Found) -> io::Result<bool> {
        Ok(found.state == entry.original.state
            && (!matches!(found.state, State::File { .. }) || found.content_hash()? == hash(self.content(entry)?)?))
    }

    pub fn changes(&self) -> Vec<Change> {
        let mut changes: Vec<_> = self.entries.iter().filter_map(Entry::change).collect();
        changes.sort_by(|a, b| a.path.cmp(&b.path));
        changes
    }

    /// Deletes the file if it has nothing left to restore.
    pub fn discard_if_spent(&self) {
        if !self.entries.is_empty() && self.entries.iter().all(|entry| entry.latest == Latest::Restored) {
            // One that stays is empty to every reader, and is evicted in its turn.
            let _ = std::fs::remove_file(&self.path);
        }
    }

    fn at(&self, offset: u64) -> io::Result<&File> {
        (&self.file).seek(SeekFrom::Start(offset))?;
        Ok(&self.file)
    }
}

fn line(value: &impl Serialize) -> io::Result<Vec<u8>> {
    let mut line = serde_json::to_vec(value)?;
    line.push(b'\n');
    Ok(line)
}

fn slot(latest: &Latest) -> io::Result<[u8; SLOT as usize]> {
    let mut slot = [b' '; SLOT as usize];
    slot[SLOT as usize - 1] = b'\n';
    serde_json::to_writer(&mut slot[..], latest)?;
    Ok(slot)
}

/// `None` at the end, and for a line that was cut short.
fn read_line(reader: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    let mut line = Vec::new();
    reader.take(MAX_LINE).read_until(b'\n', &mut line)?;
    Ok(line.ends_with(b"\n").then_some(line))
}
