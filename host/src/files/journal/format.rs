//! One call's journal file. `docs/journal.md` describes the format.
//!
//! A record is written before the change that it tells of, so one that a crash cut short tells of nothing. A node's
//! record ends with a slot for its status. That is rewritten in place and never crosses a page: a kill cannot tear it,
//! and a full disk cannot refuse it.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, ErrorKind, Read};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::originals::{Kept, Piece, Slice, Store};
use super::tree::{NodeId, Origin, Site, Status, Tree};
use crate::files::backend::{Backend, Disk, Edit, write_at};
use crate::storage::{check_version, create_private_file};

pub(super) const VERSION: u32 = 2;
const SLOT: u64 = 320;
const PAGE: u64 = 4096;
const MAX_LINE: u64 = 4 << 20;

#[derive(Serialize, Deserialize)]
pub(super) struct Header {
    pub version: u32,
    pub action: String,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Record {
    Node(Origin),
    Move {
        node: NodeId,
        to: Site,
        replaces: Option<NodeId>,
    },
    /// The `bytes` of the original that come after the first `spared`. They follow, unless they lie `apart`.
    Keep {
        node: NodeId,
        spared: u64,
        sample: String,
        bytes: u64,
        apart: Option<String>,
    },
    Carried {
        node: NodeId,
        names: Vec<String>,
    },
}

/// A record as it goes into the file.
pub(super) struct Encoded {
    pub record: Record,
    bytes: Vec<u8>,
    /// Where its slot or its content starts in the file.
    attachment_at: u64,
}

impl Encoded {
    pub fn size(&self) -> u64 {
        self.bytes.len() as u64
    }
}

/// An open journal file. Its lock, if it has been taken, lasts until this is dropped.
pub(super) struct CallFile {
    file: File,
    pub path: PathBuf,
    /// What the call or its run was asked to do.
    pub action: String,
    pub tree: Tree,
    slots: Vec<u64>,
    /// Where the next record goes.
    pub end: u64,
}

impl CallFile {
    pub fn create(path: PathBuf, action: &str) -> io::Result<Self> {
        let file = create_private_file(&path)?;
        file.lock()?;
        let mut call = Self::empty(file, path, action.into());
        let header = line(&Header { version: VERSION, action: action.into() })?;
        write_at(&call.file, 0, &header).inspect_err(|_| call.discard())?;
        call.end = header.len() as u64;
        Ok(call)
    }

    fn empty(file: File, path: PathBuf, action: String) -> Self {
        let tree = Tree::new(&path.extension().unwrap_or_default().to_string_lossy());
        Self { file, path, action, tree, slots: Vec::new(), end: 0 }
    }

    /// `None` for a file that was cut short before it told of anything.
    pub fn header(file: &File) -> io::Result<Option<(Header, u64)>> {
        let Some(line) = read_line(&mut BufReader::new(Slice::of(file, 0, MAX_LINE)))? else { return Ok(None) };
        check_version(&line, VERSION)?;
        Ok(Some((serde_json::from_slice(&line)?, line.len() as u64)))
    }

    /// Reads every record but a last `Move`, which may not have happened, and which is returned.
    pub fn read(file: File, path: PathBuf) -> io::Result<(Self, Option<Encoded>)> {
        let Some((header, start)) = Self::header(&file)? else {
            return Ok((Self::empty(file, path, String::new()), None));
        };
        let (source, length) = (file.try_clone()?, file.metadata()?.len());
        let mut reader = BufReader::new(Slice::of(&source, start, length));
        let mut call = Self { end: start, ..Self::empty(file, path, header.action) };
        while let Some(mut bytes) = read_line(&mut reader)? {
            let record = serde_json::from_slice(&bytes)?;
            let (attachment_at, attached) = attachment(&record, call.end + bytes.len() as u64);
            let end = attachment_at.saturating_add(attached);
            if end > length {
                break;
            }
            reader.by_ref().take(end - call.end - bytes.len() as u64).read_to_end(&mut bytes)?;
            let encoded = Encoded { record, bytes, attachment_at };
            call.check(&encoded.record)?;
            if end == length && matches!(encoded.record, Record::Move { .. }) {
                return Ok((call, Some(encoded)));
            }
            call.take_in(encoded)?;
        }
        Ok((call, None))
    }

    pub fn into_parts(self) -> (File, PathBuf) {
        (self.file, self.path)
    }

    /// `content` is what a `Keep` holds inline. A node starts with the default status.
    pub fn encode(&self, record: Record, content: &[u8]) -> io::Result<Encoded> {
        let mut bytes = line(&record)?;
        let (attachment_at, _) = attachment(&record, self.end + bytes.len() as u64);
        bytes.resize((attachment_at - self.end) as usize, b' ');
        match record {
            Record::Node(_) => bytes.extend(slot(&Status::default())?),
            _ => bytes.extend(content),
        }
        Ok(Encoded { record, bytes, attachment_at })
    }

    /// Puts a record in the file. It counts once [`CallFile::take_in`] has it.
    pub fn write(&self, encoded: &Encoded) -> io::Result<()> {
        write_at(&self.file, self.end, &encoded.bytes)
    }

    /// Cuts off what has not been taken in.
    pub fn take_back(&self) -> io::Result<()> {
        Ok(Disk.edit(&self.path, &self.file, &Edit::Resize(self.end))?)
    }

    pub fn take_in(&mut self, Encoded { record, bytes, attachment_at }: Encoded) -> io::Result<()> {
        match record {
            Record::Node(origin) => {
                self.tree.add(origin, serde_json::from_slice(&bytes[bytes.len() - SLOT as usize..])?);
                self.slots.push(attachment_at);
            }
            Record::Move { node, to, .. } => self.tree.moved(node, to),
            Record::Keep { node, spared, sample, bytes, apart } => {
                let kept = &mut self.tree.nodes[node].kept;
                let mut pieces = vec![Piece { bytes, store: apart.map_or(Store::Inline(attachment_at), Store::Apart) }];
                pieces.extend(kept.take().into_iter().flat_map(|earlier| earlier.pieces));
                *kept = Some(Kept { spared, sample, pieces });
            }
            Record::Carried { node, names } => self.tree.nodes[node].carried.get_or_insert_default().extend(names),
        }
        self.end += bytes.len() as u64;
        Ok(())
    }

    pub fn set_status(&mut self, id: NodeId, status: Status) -> io::Result<()> {
        write_at(&self.file, self.slots[id], &slot(&status)?)?;
        self.tree.set_status(id, status);
        Ok(())
    }

    /// What was copied of a node's original: all that comes after the spared bytes.
    pub fn pieces(&self, id: NodeId) -> io::Result<Box<dyn Read + '_>> {
        let mut content: Box<dyn Read> = Box::new(io::empty());
        for piece in self.tree.nodes[id].kept.iter().flat_map(|kept| &kept.pieces) {
            content = match &piece.store {
                Store::Inline(offset) => Box::new(content.chain(Slice::of(&self.file, *offset, piece.bytes))),
                Store::Apart(name) => {
                    let file = File::open(large_originals(&self.path).join(name));
                    let whole = file.ok().filter(|file| file.metadata().is_ok_and(|it| it.len() == piece.bytes));
                    let lost = || io::Error::other("its original is missing from the journal");
                    Box::new(content.chain(whole.ok_or_else(lost)?))
                }
            };
        }
        Ok(content)
    }

    /// Deletes the file if it has nothing left to restore.
    pub fn discard_if_spent(&self) {
        if !self.tree.nodes.iter().any(|node| node.is_pending()) {
            self.discard();
        }
    }

    pub fn discard(&self) {
        delete(&self.path);
    }

    /// A damaged file must not name nodes that it lacks.
    fn check(&self, record: &Record) -> io::Result<()> {
        let named = match record {
            Record::Node(origin) => [origin.home.folder, None, None],
            Record::Move { node, to, replaces } => [Some(*node), to.folder, *replaces],
            Record::Keep { node, .. } | Record::Carried { node, .. } => [Some(*node), None, None],
        };
        match named.into_iter().flatten().all(|id| id < self.tree.nodes.len()) {
            true => Ok(()),
            false => Err(io::Error::new(ErrorKind::InvalidData, "it is damaged")),
        }
    }
}

/// The folder for those originals of a journal file that lie apart.
pub(super) fn large_originals(journal_file: &Path) -> PathBuf {
    journal_file.with_file_name("large").join(journal_file.file_name().unwrap_or_default())
}

/// What stays after a failure or a kill is evicted in its turn.
pub(super) fn delete(journal_file: &Path) {
    #[cfg(test)]
    if crate::files::backend::faults::step().is_err() {
        return;
    }
    if fs::remove_file(journal_file).is_ok() {
        let _ = fs::remove_dir_all(large_originals(journal_file));
    }
}

/// Where the attachment of a record whose line ends at `offset` starts, and its size.
fn attachment(record: &Record, offset: u64) -> (u64, u64) {
    match record {
        Record::Node(_) if offset % PAGE + SLOT > PAGE => (offset.next_multiple_of(PAGE), SLOT),
        Record::Node(_) => (offset, SLOT),
        Record::Keep { bytes, apart: None, .. } => (offset, *bytes),
        _ => (offset, 0),
    }
}

fn line(value: &impl Serialize) -> io::Result<Vec<u8>> {
    let mut line = serde_json::to_vec(value)?;
    line.push(b'\n');
    Ok(line)
}

fn slot(status: &Status) -> io::Result<[u8; SLOT as usize]> {
    let mut slot = [b' '; SLOT as usize];
    slot[SLOT as usize - 1] = b'\n';
    serde_json::to_writer(&mut slot[..], status)?;
    Ok(slot)
}

/// `None` at the end, and for a line that was cut short.
pub(super) fn read_line(reader: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    let mut line = Vec::new();
    reader.take(MAX_LINE).read_until(b'\n', &mut line)?;
    Ok(line.ends_with(b"\n").then_some(line))
}
