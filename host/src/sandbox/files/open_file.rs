//! Reading and writing an open file.

use std::io::{ErrorKind, Read, Seek, SeekFrom, Write};
use std::sync::Arc;
use std::time::SystemTime;

use cap_std::fs::Metadata;
use parking_lot::Mutex;

use super::ledger::Name;
use super::walk::Entry;
use super::{Ledger, Result, Stat};
use crate::sandbox::budget::Share;

pub(crate) struct OpenFile {
    /// Locked because each use starts by seeking.
    file: Mutex<std::fs::File>,
    /// What it was called when it was opened.
    name: Name,
    pub readable: bool,
    pub writable: bool,
    ledger: Arc<Ledger>,
    _slot: Share,
}

impl OpenFile {
    pub(super) fn new(
        file: cap_std::fs::File,
        entry: &Entry,
        readable: bool,
        writable: bool,
        ledger: &Arc<Ledger>,
        slot: Share,
    ) -> Self {
        let (file, name) = (Mutex::new(file.into_std()), entry.into());
        Self { file, name, readable, writable, ledger: ledger.clone(), _slot: slot }
    }

    pub fn path(&self) -> &str {
        &self.name.guest
    }

    pub fn stat(&self) -> Result<Stat> {
        Ok(Stat::from(&Metadata::from_file(&self.file.lock())?))
    }

    /// At most `length` bytes, and none at the end of the file.
    pub fn read_at(&self, offset: u64, length: usize) -> Result<Vec<u8>> {
        if !self.readable {
            return Err(ErrorKind::PermissionDenied.into());
        }
        let mut file = self.file.lock();
        file.seek(SeekFrom::Start(offset))?;
        let mut bytes = Vec::with_capacity(length);
        (&*file).take(length as u64).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// Writes at `offset`, or at the end.
    pub fn write_at(&self, offset: Option<u64>, bytes: &[u8]) -> Result<()> {
        if bytes.is_empty() {
            return Ok(());
        }
        // A hole takes no disk here, but it does in every copy that is made of the file.
        let cost = |size| (bytes.len() as u64).saturating_add(offset.map_or(0, |offset| offset.saturating_sub(size)));
        self.change(cost, |mut file| {
            file.seek(offset.map_or(SeekFrom::End(0), SeekFrom::Start))?;
            file.write_all(bytes)
        })
    }

    pub fn set_len(&self, length: u64) -> Result<()> {
        self.change(|size| length.saturating_sub(size), |file| file.set_len(length))
    }

    pub fn set_times(&self, accessed: Option<SystemTime>, modified: Option<SystemTime>) -> Result<()> {
        let times = std::fs::FileTimes::new();
        let times = accessed.map_or(times, |time| times.set_accessed(time));
        let times = modified.map_or(times, |time| times.set_modified(time));
        self.change(|_| 0, |file| file.set_times(times))
    }

    pub fn sync(&self) -> Result<()> {
        Ok(self.file.lock().sync_data()?)
    }

    /// `cost` turns the file's present size into the bytes that the change is charged.
    fn change(
        &self,
        cost: impl FnOnce(u64) -> u64,
        change: impl FnOnce(&std::fs::File) -> std::io::Result<()>,
    ) -> Result<()> {
        if !self.writable {
            return Err(ErrorKind::PermissionDenied.into());
        }
        let file = self.file.lock();
        self.ledger.budget.written.spend(cost(file.metadata()?.len()))?;
        self.ledger.write(&self.name, &file, || change(&file))
    }
}
