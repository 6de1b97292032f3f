//! Reading and writing an open file.

use std::fs::File;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use parking_lot::Mutex;

use super::backend::{Backend, Disk, Edit, read_at};
use super::ledger::Name;
use super::walk::Entry;
use super::{Ledger, Result, Stat, pace};
use crate::policy::Share;

pub(crate) struct OpenFile {
    pub(super) file: File,
    /// The ledger keeps it up to date when this call moves the file or a folder above it.
    name: Arc<Mutex<Name>>,
    pub readable: bool,
    pub writable: bool,
    pub(super) ledger: Arc<Ledger>,
    _slot: Share,
}

impl OpenFile {
    pub(super) fn new(
        file: File,
        entry: &Entry,
        readable: bool,
        writable: bool,
        ledger: &Arc<Ledger>,
        slot: Share,
    ) -> Self {
        Self { file, name: ledger.follow(entry.into()), readable, writable, ledger: ledger.clone(), _slot: slot }
    }

    pub fn path(&self) -> String {
        self.name.lock().guest.clone()
    }

    pub(super) fn host_path(&self) -> PathBuf {
        self.name.lock().host.clone()
    }

    pub fn stat(&self) -> Result<Stat> {
        Ok(Stat::of_file(&self.file)?)
    }

    /// At most `length` bytes, and none at the end of the file.
    pub fn read_at(&self, offset: u64, length: usize) -> Result<Vec<u8>> {
        if !self.readable {
            return Err(ErrorKind::PermissionDenied.into());
        }
        let (mut bytes, mut filled) = (vec![0; length], 0);
        while filled < length
            && let count @ 1.. = read_at(&self.file, offset.saturating_add(filled as u64), &mut bytes[filled..])?
        {
            filled += count;
        }
        bytes.truncate(filled);
        Ok(bytes)
    }

    /// Writes at `offset`, or at the end.
    pub fn write_at(&self, offset: Option<u64>, bytes: &[u8]) -> Result<()> {
        if bytes.is_empty() { Ok(()) } else { self.edit(&Edit::Write(offset, bytes)) }
    }

    pub fn set_len(&self, length: u64) -> Result<()> {
        self.edit(&Edit::Resize(length))
    }

    pub fn set_times(&self, accessed: Option<SystemTime>, modified: Option<SystemTime>) -> Result<()> {
        self.edit(&Edit::SetTimes { accessed: accessed.map(Into::into), modified: modified.map(Into::into) })
    }

    pub fn sync(&self) -> Result<()> {
        pace::slow()?;
        Ok(self.file.sync_data()?)
    }

    fn edit(&self, edit: &Edit) -> Result<()> {
        if !self.writable {
            return Err(ErrorKind::PermissionDenied.into());
        }
        let size = self.file.metadata()?.len();
        // A hole takes no disk here, but it does in every copy that is made of the file.
        let (cost, work) = match *edit {
            Edit::Write(offset, bytes) => {
                let hole = offset.map_or(0, |offset| offset.saturating_sub(size));
                (hole.saturating_add(bytes.len() as u64), bytes.len() as u64)
            }
            Edit::Resize(length) => (length.saturating_sub(size), size.saturating_sub(length)),
            Edit::SetTimes { .. } => (0, 0),
        };
        pace::slow_above(work)?;
        let name = self.name.lock().clone();
        let backend: &dyn Backend = if name.real { self.ledger.backend() } else { &Disk };
        self.ledger.make_room(&name, cost)?;
        self.ledger.spending(cost, || self.ledger.changing(&name, || backend.edit(&name.host, &self.file, edit)))
    }
}
