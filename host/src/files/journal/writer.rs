//! How a restore reaches the disk. An undo is a transaction like any other, and a redo is the undo of that.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::Path;

use super::Transaction;
use crate::files::Effects;
use crate::files::backend::{Backend, Disk, Edit, Operation};
use crate::files::{Closing, FileError, Result};

pub(super) struct Writer {
    way_back: Option<Transaction>,
    has_given_up: bool,
}

impl Writer {
    pub fn new(way_back: Option<Transaction>) -> Self {
        Self { way_back, has_given_up: false }
    }

    pub fn create_file(&mut self, path: &Path) -> io::Result<File> {
        self.change(|backend| backend.create_file(path))
    }

    pub fn perform(&mut self, operation: &Operation) -> io::Result<()> {
        self.change(|backend| backend.perform(operation))
    }

    pub fn edit(&mut self, path: &Path, file: &File, edit: &Edit) -> io::Result<()> {
        self.change(|backend| backend.edit(path, file, edit))
    }

    /// On a full disk, getting the user's files back comes before keeping the call's. Returns whether that frees room.
    pub fn give_up_way_back(&mut self) -> bool {
        let Some(transaction) = self.way_back.take() else { return false };
        transaction.forget();
        self.has_given_up = true;
        true
    }

    /// Returns a warning for the user, if there is one.
    pub fn close(self) -> Option<String> {
        if let Some(transaction) = self.way_back {
            transaction.close(Closing::Succeeded, &mut Effects::default());
        }
        self.has_given_up.then(|| "the disk had no room to keep what this removed, so it cannot be reversed".into())
    }

    fn change<T>(&mut self, change: impl Fn(&dyn Backend) -> Result<T>) -> io::Result<T> {
        if let Some(transaction) = &self.way_back {
            match change(transaction) {
                Err(FileError::Unkept(cause)) if is_out_of_room(&cause) => self.give_up_way_back(),
                done => return Ok(done?),
            };
        }
        Ok(change(&Disk)?)
    }
}

pub(super) fn is_out_of_room(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge)
}
