//! Whole files, for the host's own use on a guest's or the model's behalf.

use std::io::{self, ErrorKind};
use std::sync::Arc;

use bytesize::ByteSize;

use super::{Files, Handle, Open, OpenFile, Result, path};

impl Files {
    /// Opens a regular file for reading.
    pub fn open_to_read(&self, path: &str) -> Result<Arc<OpenFile>> {
        regular(self.open(path, Open { follow: true, read: true, ..Open::default() })?)
    }

    /// A file's content, unless it is longer than `limit` bytes.
    pub fn read(&self, path: &str, limit: u64) -> Result<Vec<u8>> {
        let file = self.open_to_read(path)?;
        match file.stat()?.size {
            size if size > limit => {
                let cause = format!("it has {}, and the limit is {}", ByteSize(size), ByteSize(limit));
                Err(io::Error::new(ErrorKind::FileTooLarge, cause).into())
            }
            size => file.read_at(0, size as usize),
        }
    }

    /// Creates or overwrites a file, and the folders above it that are missing.
    pub fn write(&self, path: &str, content: &[u8]) -> Result<()> {
        let path = path::join(&self.workspace, path);
        let open =
            || self.open(&path, Open { follow: true, write: true, create: true, truncate: true, ..Open::default() });
        let file = match (open(), path::parent(&path)) {
            (Err(error), Some(parent)) if error.is(ErrorKind::NotFound) => {
                self.create_dir_all(parent).and_then(|()| open())
            }
            (opened, _) => opened,
        };
        regular(file?)?.write_at(Some(0), content)
    }

    pub fn create_dir_all(&self, path: &str) -> Result<()> {
        path::names(path).try_fold(String::new(), |above, name| {
            let folder = path::join(&above, name);
            match self.create_dir(&folder) {
                Err(error) if !error.is(ErrorKind::AlreadyExists) => Err(error),
                _ => Ok(folder),
            }
        })?;
        Ok(())
    }
}

fn regular(handle: Handle) -> Result<Arc<OpenFile>> {
    match handle {
        Handle::File(file) => Ok(file),
        Handle::Folder { .. } => Err(ErrorKind::IsADirectory.into()),
        Handle::Device(_) => Err(io::Error::new(ErrorKind::Unsupported, "it is a device, not a file").into()),
    }
}
