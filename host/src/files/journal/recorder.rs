//! Carrying out a call's changes so that each can be taken back: first the record, then the change, then its outcome.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use super::format::{CallFile, Encoded, Record};
use super::tree::{Doubt, Latest, NodeId, Origin, Position, Site, Status};
use super::unfinished::Marker;
use super::{FileName, Label};
use crate::files::backend::{Backend, Disk, Edit, Operation};
use crate::files::rules::{git_part, is_git_directory};
use crate::files::state::{Found, State};
use crate::files::{FileError, Result, Stat};
use crate::policy::Budget;
use crate::policy::Share;

/// About what a node takes in memory beside its path, here and in the summary of the call.
const NODE_BYTES: u64 = 768;

const SMALL_RECORD: u64 = 64 << 10;

type FileId = (u64, u64);

/// The journal of a call that has begun to write.
pub(super) struct Recorder {
    pub label: Arc<Label>,
    pub budget: Arc<Budget>,
    pub call: CallFile,
    pub marker: Option<Marker>,
    /// The room that all of it takes on the disk.
    pub bytes: u64,
    pub memory: Share,
    /// An open file keeps its identity when it is renamed or linked, and a write changes all its names.
    names_of: HashMap<FileId, Vec<NodeId>>,
    file_of: HashMap<NodeId, FileId>,
    /// Nodes with someone else's edit in them, of which there is no copy yet.
    pub edited_by_others: HashSet<NodeId>,
    pub set_aside: Vec<(PathBuf, PathBuf)>,
    /// The files of which `set_aside` has a copy.
    pub copied_aside: HashSet<FileId>,
    /// Owners to whom a file can be given back, by device.
    pub restorable_owners: HashSet<(u64, (u32, u32))>,
    /// The file no longer says all that has happened, so nothing more may.
    pub is_broken: bool,
}

/// A node, with where and what it is now.
pub(super) struct Tracked<'a> {
    pub id: NodeId,
    pub path: &'a Path,
    pub found: Found,
}

impl Recorder {
    pub fn start(label: &Arc<Label>, budget: &Arc<Budget>) -> io::Result<Self> {
        let Label { journal, run, .. } = &**label;
        let (unit, action) = run.as_ref().map_or((&label.call, &label.action), |run| (&run.id, &run.action));
        let name = FileName::new(&label.workspace, label.series(), unit, &label.call);
        run.iter().filter(|_| !label.is_restore()).try_for_each(|run| run.pin(journal, &name))?;
        let call = CallFile::create(journal.path(&name), action)?;
        let marker = label.is_of_replica.then(|| Marker::set(journal, &label.workspace, &call.path));
        Ok(Self {
            marker: marker.transpose().inspect_err(|_| call.discard())?,
            call,
            label: label.clone(),
            budget: budget.clone(),
            bytes: 0,
            memory: budget.memory.share(),
            names_of: HashMap::new(),
            file_of: HashMap::new(),
            edited_by_others: HashSet::new(),
            set_aside: Vec::new(),
            copied_aside: HashSet::new(),
            restorable_owners: HashSet::new(),
            is_broken: false,
        })
    }

    pub fn create_file(&mut self, path: &Path) -> Result<File> {
        let new = self.track_new(path, false)?;
        self.change(&[new], || Disk.create_file(path))
    }

    pub fn perform(&mut self, operation: &Operation) -> Result<()> {
        let touched = match operation {
            Operation::CreateFolder { path } => self.track_new(path, true)?,
            Operation::CreateLink { path, .. } => self.track_new(path, false)?,
            Operation::HardLink { from, to } => {
                // The first name may be open for writing, and its original must be kept under that name.
                self.track(from)?;
                self.track_new(to, false)?
            }
            Operation::Remove { path } => self.track_doomed(path)?,
            Operation::Rename { from, to } => return self.rename(from, to, || Disk.perform(operation)),
            Operation::SetMode { path, .. } | Operation::SetTimes { path, .. } | Operation::SetOwner { path, .. } => {
                self.track(path)?
            }
        };
        self.change(&[touched], || Disk.perform(operation))
    }

    pub fn edit(&mut self, path: &Path, file: &File, edit: &Edit) -> Result<()> {
        let stat = Stat::of_file(file)?;
        let has_names = |recorder: &Self| recorder.names_of.get(&stat.id).is_some_and(|names| !names.is_empty());
        if stat.links > 0 && !has_names(self) {
            self.track(path)?;
            if !has_names(self) {
                return Err(FileError::Unkept(io::Error::other("another program has moved it since it was opened")));
            }
        }
        let names = self.names_of.get(&stat.id).cloned().unwrap_or_default();
        let found = Found::from(stat);
        for &id in &names {
            self.notice(id, &found.state)?;
            self.keep_content(id, path, file, &found, edit.spares(found.state.size()))?;
            self.set_latest(id, Latest::Changing(SystemTime::now().into()))?;
        }
        let result = Disk.edit(path, file, edit);
        let after = Stat::of_file(file).map(Found::from);
        for &id in &names {
            self.settle(id, after.as_ref().ok());
        }
        result
    }

    fn rename(&mut self, from: &Path, to: &Path, rename: impl FnOnce() -> Result<()>) -> Result<()> {
        let source = self.track(from)?;
        let replaced = if Disk::stat(to)?.is_some() { Some(self.track_doomed(to)?) } else { None };
        let node = &self.call.tree.nodes[source.id];
        if node.is_made() && node.status.doubt.is_none() && !source.found.state.is_folder() {
            // The call's own file needs no way back. Saving by rename is thus an edit of the file that it replaces.
            let target = replaced.map_or_else(|| self.track_new(to, false), Ok)?;
            return self.change(&[source, target], rename);
        }
        if source.found.state.is_folder() {
            self.keep_listing(source.id, from)?;
        }
        let site = self.site(to)?;
        if replaced.is_none()
            && let Some(&earlier) = self.call.tree.at.get(&site)
        {
            self.notice(earlier, &State::Absent)?;
        }
        let record = Record::Move { node: source.id, to: site, replaces: replaced.as_ref().map(|it| it.id) };
        let record = self.encode(record, &[])?;
        let status = Status { latest: Latest::left(source.found.state.clone()), ..self.status(source.id) };
        let heading = source.found.inode().map(|inode| (Position::AsLeft, inode));
        self.set_status(source.id, Status { heading, ..status.clone() })?;
        let moved = self.write(&record).and_then(|()| rename().inspect_err(|_| self.take_back()));
        if moved.is_ok() {
            self.call.take_in(record)?;
            replaced.iter().for_each(|replaced| self.settle(replaced.id, Some(&Found::NOTHING)));
        }
        // With the heading still there, the next reader looks on the disk for what happened.
        self.is_broken = self.is_broken || self.call.set_status(source.id, status).is_err();
        moved
    }

    /// Runs an operation that changes each of `touched`, whole or not at all.
    fn change<T>(&mut self, touched: &[Tracked], operation: impl FnOnce() -> Result<T>) -> Result<T> {
        let changing = Latest::Changing(SystemTime::now().into());
        let marked = touched.iter().try_for_each(|it| self.set_latest(it.id, changing.clone()));
        let result = marked.and_then(|()| operation());
        for Tracked { id, path, found } in touched {
            // After a failure, whatever is new at the path is someone else's.
            let after = if result.is_ok() { Found::at(path).ok() } else { Some(found.clone()) };
            self.settle(*id, after.as_ref());
        }
        result
    }

    /// Notes what came of a change. The change stands even if that fails.
    fn settle(&mut self, id: NodeId, found: Option<&Found>) {
        let Some(found) = found else { return self.is_broken = true };
        self.identify(id, found);
        self.is_broken |= self.set_latest(id, Latest::left(found.state.clone())).is_err();
    }

    /// The node of what is at `path`.
    pub fn track<'a>(&mut self, path: &'a Path) -> Result<Tracked<'a>> {
        let found = Found::at(path)?;
        if !found.state.exists() {
            return Err(io::ErrorKind::NotFound.into());
        }
        let site = self.site(path)?;
        let id = match self.call.tree.at.get(&site) {
            Some(&id) => {
                self.notice(id, &found.state)?;
                self.notice_swap(id, &found)?;
                id
            }
            None => self.add(site, path, &found)?,
        };
        self.identify(id, &found);
        Ok(Tracked { id, path, found })
    }

    /// The node of what is about to be deleted or replaced, with all of its original kept.
    fn track_doomed<'a>(&mut self, path: &'a Path) -> Result<Tracked<'a>> {
        let doomed = self.track(path)?;
        self.keep_whole(&doomed)?;
        Ok(doomed)
    }

    /// The node for what is about to be made at `path`. What is made where the call deleted its like takes that node.
    fn track_new<'a>(&mut self, path: &'a Path, is_folder: bool) -> Result<Tracked<'a>> {
        if Disk::stat(path)?.is_some() {
            return Err(io::ErrorKind::AlreadyExists.into());
        }
        let site = self.site(path)?;
        if let Some(&id) = self.call.tree.at.get(&site) {
            self.notice(id, &State::Absent)?;
            let earlier = &self.call.tree.nodes[id];
            if earlier.is_made() || (earlier.origin.state.is_folder() == is_folder && earlier.is_kept_whole()) {
                return Ok(Tracked { id, path, found: Found::NOTHING });
            }
        }
        Ok(Tracked { id: self.add(site, path, &Found::NOTHING)?, path, found: Found::NOTHING })
    }

    /// The site of `path`, with a node for each folder above it, as far up as the workspace.
    fn site(&mut self, path: &Path) -> Result<Site> {
        let text = |name: &std::ffi::OsStr| {
            let not_text = || FileError::Unkept(io::Error::new(io::ErrorKind::InvalidData, "its path is not UTF-8"));
            name.to_str().map(str::to_owned).ok_or_else(not_text)
        };
        let (Some(parent), Some(name)) = (path.parent().filter(|_| path != self.label.workspace), path.file_name())
        else {
            return Ok(Site { folder: None, name: text(path.as_os_str())? });
        };
        let above = self.site(parent)?;
        let folder = match self.call.tree.at.get(&above) {
            Some(&id) => id,
            None => self.add(above, parent, &Found::at(parent)?)?,
        };
        Ok(Site { folder: Some(folder), name: text(name)? })
    }

    fn add(&mut self, home: Site, path: &Path, found: &Found) -> Result<NodeId> {
        self.memory.grow(NODE_BYTES + 2 * path.as_os_str().len() as u64)?;
        // Any guest may make a folder called `HEAD`, since git ignores that.
        let has =
            |part: &str| path.with_file_name(part).symlink_metadata().is_ok_and(|it| part != "HEAD" || !it.is_dir());
        let in_repository = git_part(home.name.as_ref()).is_some() && is_git_directory(has);
        self.append(
            Record::Node(Origin { home, state: found.state.clone(), owner: found.owner(), in_repository }),
            &[],
        )?;
        Ok(self.call.tree.nodes.len() - 1)
    }

    /// Notes it if a node is not as the call left it.
    fn notice(&mut self, id: NodeId, now: &State) -> Result<()> {
        if self.call.tree.nodes[id].expected() == now {
            return Ok(());
        }
        self.edited_by_others.insert(id);
        self.set_status(id, Status { latest: Latest::left(now.clone()), doubt: Some(Doubt::Shared), ..self.status(id) })
    }

    /// A guest can give its file the size and time of another, but not its identity.
    fn notice_swap(&mut self, id: NodeId, found: &Found) -> Result<()> {
        let (Some(known), Some(stat)) = (self.file_of.get(&id), &found.stat) else { return Ok(()) };
        if *known == stat.id || *self.call.tree.nodes[id].expected() != found.state {
            return Ok(());
        }
        self.edited_by_others.insert(id);
        let status = self.status(id);
        self.set_status(id, Status { doubt: status.doubt.or(Some(Doubt::Swapped)), ..status })
    }

    /// Ahead of closing, after which identities are forgotten.
    pub fn notice_swaps(&mut self) {
        for id in self.file_of.keys().copied().collect::<Vec<_>>() {
            if self.call.tree.nodes[id].is_pending()
                && let Ok(found) = Found::at(&self.call.tree.path(id))
            {
                self.is_broken |= self.notice_swap(id, &found).is_err();
            }
        }
    }

    fn identify(&mut self, id: NodeId, found: &Found) {
        let file = found.stat.as_ref().filter(|_| found.state.is_file()).map(|stat| stat.id);
        if self.file_of.get(&id) == file.as_ref() {
            return;
        }
        if let Some(earlier) = self.file_of.remove(&id)
            && let Some(mut names) = self.names_of.remove(&earlier).filter(|names| names.len() > 1)
        {
            names.retain(|other| *other != id);
            self.names_of.insert(earlier, names);
        }
        if let Some(file) = file {
            self.names_of.entry(file).or_default().push(id);
            self.file_of.insert(id, file);
        }
    }

    pub fn append(&mut self, record: Record, content: &[u8]) -> Result<()> {
        let record = self.encode(record, content)?;
        self.write(&record)?;
        Ok(self.call.take_in(record)?)
    }

    fn encode(&mut self, record: Record, content: &[u8]) -> Result<Encoded> {
        let record = self.call.encode(record, content).map_err(FileError::Unkept)?;
        self.charge(record.size())?;
        Ok(record)
    }

    fn write(&mut self, record: &Encoded) -> Result<()> {
        self.call.write(record).map_err(FileError::Unkept).inspect_err(|_| self.take_back())
    }

    fn take_back(&mut self) {
        self.is_broken |= self.call.take_back().is_err();
    }

    /// Counts room that the journal is about to take.
    pub fn charge(&mut self, bytes: u64) -> Result<()> {
        self.budget.written.spend(bytes)?;
        if let Some(run) = self.label.run.as_ref().filter(|_| !self.label.is_restore()) {
            run.make_room(bytes, self.budget.limits.written).map_err(FileError::Unkept)?;
        }
        let Label { client, journal, .. } = &*self.label;
        // Small records may use the room that is kept free. That is what it is for.
        if bytes > SMALL_RECORD && client.as_ref().is_some_and(|client| !client.has_room_near(&journal.dir, bytes)) {
            return Err(FileError::Unkept(io::ErrorKind::StorageFull.into()));
        }
        self.bytes += bytes;
        Ok(())
    }

    fn status(&self, id: NodeId) -> Status {
        self.call.tree.nodes[id].status.clone()
    }

    fn set_latest(&mut self, id: NodeId, latest: Latest) -> Result<()> {
        self.set_status(id, Status { latest, ..self.status(id) })
    }

    fn set_status(&mut self, id: NodeId, status: Status) -> Result<()> {
        self.call.set_status(id, status).map_err(FileError::Unkept)
    }
}
