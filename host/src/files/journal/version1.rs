//! Turning a journal file of version 1 into one of today's.
//!
//! That version has an entry for each path: a line with its original, the original's bytes, newlines up to a multiple
//! of 256, and 256 bytes that say how the call left the path. A move was a deletion and a creation.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::format::{CallFile, Record, large_originals, read_line};
use super::originals::{SMALL_BYTES, Slice, copy_to_new_file};
use super::tree::{Doubt, Latest, NodeId, Origin, Site, Status};
use crate::files::Moment;
use crate::files::state::{Found, State};
use crate::policy::Budget;

const SLOT: u64 = 256;

#[derive(Deserialize)]
struct Original {
    path: PathBuf,
    state: State,
    owner: Option<(u32, u32)>,
    bytes: u64,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Outcome {
    Changing(Moment),
    Left { state: State, hash: Option<String> },
    Shared,
    Restored,
}

struct Entry {
    original: Original,
    content_at: u64,
    outcome: Outcome,
}

/// Replaces the file at `path`, which is open as `old`, in one step.
pub(super) fn migrate(old: &File, path: &Path) -> io::Result<()> {
    old.lock()?;
    // Another process may have done it while this one waited.
    let Some((header, start)) = CallFile::header(&File::open(path)?)?.filter(|(header, _)| header.version == 1) else {
        return Ok(());
    };
    let folder = large_originals(path);
    let _ = fs::remove_dir_all(&folder);
    let draft = folder.join(path.file_name().unwrap_or_default());
    let call = CallFile::create(draft.clone(), &header.action)?;
    let mut migration = Migration { old, folder, call, before: HashMap::new(), after: HashMap::new() };
    let mut entries = entries(old, start)?;
    entries.sort_by(|a, b| a.original.path.cmp(&b.original.path));
    for entry in entries {
        migration.add(entry)?;
    }
    File::open(&draft)?.sync_data()?;
    fs::rename(draft, path)
}

fn entries(file: &File, mut offset: u64) -> io::Result<Vec<Entry>> {
    let (mut entries, length) = (Vec::new(), file.metadata()?.len());
    while let Some(line) = read_line(&mut BufReader::with_capacity(1024, Slice::of(file, offset, length)))? {
        let original: Original = serde_json::from_slice(&line)?;
        let content_at = offset + line.len() as u64;
        let slot_at = (content_at + original.bytes.min(length)).next_multiple_of(SLOT);
        offset = slot_at + SLOT;
        if offset > length {
            break;
        }
        let outcome = serde_json::from_str(&io::read_to_string(Slice::of(file, slot_at, SLOT))?)?;
        entries.push(Entry { original, content_at, outcome });
    }
    Ok(entries)
}

struct Migration<'a> {
    old: &'a File,
    /// For large originals.
    folder: PathBuf,
    call: CallFile,
    /// The node of each path before the call, and where another has taken its place, that one.
    before: HashMap<PathBuf, NodeId>,
    after: HashMap<PathBuf, NodeId>,
}

impl Migration<'_> {
    fn add(&mut self, Entry { original, content_at, outcome }: Entry) -> io::Result<()> {
        let Original { path, state, owner, bytes } = original;
        let (latest, doubt, left) = match outcome {
            Outcome::Restored => return Ok(()),
            Outcome::Left { state, hash } => (Latest::Left { state: state.clone(), hash }, None, state),
            Outcome::Changing(began) => (Latest::Changing(began), None, Found::at(&path)?.state),
            Outcome::Shared => {
                let now = Found::at(&path)?.state;
                (Latest::left(now.clone()), Some(Doubt::Shared), now)
            }
        };
        let status = Status { latest, doubt, ..Status::default() };
        let has_other_kind = left.exists() && left.is_folder() != state.is_folder();
        if state.exists() {
            let home = self.site(&path, false)?;
            let id = self.node(Origin { home, state: state.clone(), owner, in_repository: true })?;
            if !state.is_folder() {
                self.keep(id, content_at, bytes)?;
            }
            let gone = Status { latest: Latest::left(State::Absent), ..Status::default() };
            self.call.set_status(id, if has_other_kind { gone } else { status.clone() })?;
            self.before.insert(path.clone(), id);
        }
        if left.exists() && (has_other_kind || !state.exists()) {
            let home = self.site(&path, true)?;
            let id = self.node(Origin { home, state: State::Absent, owner: None, in_repository: false })?;
            self.call.set_status(id, status)?;
            self.after.insert(path, id);
        }
        Ok(())
    }

    fn site(&mut self, path: &Path, is_after: bool) -> io::Result<Site> {
        let (Some(parent), Some(name)) = (path.parent(), path.file_name()) else {
            return Ok(Site { folder: None, name: path.to_string_lossy().into() });
        };
        let (first, second) = if is_after { (&self.after, &self.before) } else { (&self.before, &self.after) };
        let folder = match first.get(parent).or(second.get(parent)) {
            Some(&id) => id,
            None => {
                let found = Found::at(parent)?;
                let (owner, home) = (found.owner(), self.site(parent, is_after)?);
                let state = if found.state.is_folder() { found.state } else { State::Folder { mode: 0o755 } };
                let id = self.node(Origin { home, state, owner, in_repository: false })?;
                self.before.insert(parent.into(), id);
                id
            }
        };
        Ok(Site { folder: Some(folder), name: name.to_string_lossy().into() })
    }

    fn node(&mut self, origin: Origin) -> io::Result<NodeId> {
        self.append(Record::Node(origin), &[])?;
        Ok(self.call.tree.nodes.len() - 1)
    }

    fn keep(&mut self, node: NodeId, offset: u64, bytes: u64) -> io::Result<()> {
        let (mut content, apart) = (Vec::new(), (bytes > SMALL_BYTES).then(|| format!("{node}-0")));
        match &apart {
            Some(name) => {
                copy_to_new_file((self.old, offset, bytes), &self.folder.join(name), &Budget::unlimited(), |_| Ok(()))?;
                File::open(self.folder.join(name))?.sync_data()?;
            }
            None => _ = Slice::of(self.old, offset, bytes).read_to_end(&mut content)?,
        }
        self.append(Record::Keep { node, spared: 0, sample: String::new(), bytes, apart }, &content)
    }

    fn append(&mut self, record: Record, content: &[u8]) -> io::Result<()> {
        let record = self.call.encode(record, content)?;
        self.call.write(&record)?;
        self.call.take_in(record)
    }
}
