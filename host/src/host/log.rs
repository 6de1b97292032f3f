//! The audit log on disk: one line of JSON for each call.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Once;

use parking_lot::Mutex;

use super::Host;
use crate::Error;
use crate::sandbox::CallRecord;
use crate::storage::{check_version, open_private};

pub(super) const VERSION: u32 = 1;
/// A file of this size replaces the older one, and a new one begins.
const MAX_BYTES: u64 = 32 << 20;

pub(super) struct Log {
    path: PathBuf,
    max_bytes: u64,
    file: Mutex<Option<File>>,
    warning: Once,
}

impl Log {
    pub fn new(state_dir: &Path) -> Self {
        Self {
            path: state_dir.join("log/calls.jsonl"),
            max_bytes: MAX_BYTES,
            file: Mutex::default(),
            warning: Once::new(),
        }
    }

    /// The call has happened by now, so a failure here is only a warning.
    ///
    /// A network filesystem does not append in one step, so a writer that `is_replica` takes the file's lock.
    pub fn append(&self, record: &impl serde::Serialize, is_replica: bool) {
        if let Err(error) = self.try_append(record, is_replica) {
            let path = self.path.display();
            self.warning.call_once(|| tracing::warn!("cannot log calls in {path}: {error}; set WASM_SKILL_HOME"));
        }
    }

    fn try_append(&self, record: &impl serde::Serialize, locks: bool) -> io::Result<()> {
        let mut line = Vec::with_capacity(1024);
        serde_json::to_writer(&mut line, record)?;
        line.push(b'\n');
        let mut slot = self.file.lock();
        let is_full = |file: &File| file.metadata().is_ok_and(|metadata| metadata.len() >= self.max_bytes);
        let mut file = match slot.take() {
            Some(file) if !is_full(&file) => file,
            _ => self.open()?,
        };
        // One write in append mode, so that lines from several processes do not mix.
        if locks {
            file.lock()?;
        }
        file.write_all(&line)?;
        if locks {
            file.unlock()?;
        }
        *slot = Some(file);
        Ok(())
    }

    fn open(&self) -> io::Result<File> {
        let open = || open_private(&self.path, File::options().read(true).append(true).create(true));
        let mut file = open()?;
        if file.metadata()?.len() >= self.max_bytes {
            // Of several processes that find it full, only the first may move it.
            file.lock()?;
            if self.path.metadata().is_ok_and(|now| now.len() >= self.max_bytes) {
                fs::rename(&self.path, self.older())?;
            }
            file = open()?;
        }
        // A full disk or a crash may have left half a line.
        let mut last = [0];
        if file.seek(SeekFrom::End(-1)).and_then(|_| file.read_exact(&mut last)).is_ok() && last != *b"\n" {
            file.write_all(b"\n")?;
        }
        Ok(file)
    }

    fn older(&self) -> PathBuf {
        self.path.with_extension("1.jsonl")
    }
}

impl Host {
    /// The last `count` calls in the log that `wanted` accepts, oldest first. All sessions and processes with this
    /// state folder share the log.
    pub fn log(&self, count: usize, wanted: impl Fn(&CallRecord) -> bool) -> Result<Vec<CallRecord>, Error> {
        let mut records = VecDeque::new();
        for path in [self.0.log.older(), self.0.log.path.clone()] {
            let read = File::open(&path).and_then(|file| {
                for line in BufReader::new(file).split(b'\n') {
                    records.extend(parse(&line?)?.filter(&wanted));
                    if records.len() > count {
                        records.pop_front();
                    }
                }
                Ok(())
            });
            match read {
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                read => read.map_err(Error::io(format_args!("read the log {}", path.display())))?,
            }
        }
        Ok(records.into())
    }
}

/// `None` for a line that was cut short.
fn parse(line: &[u8]) -> io::Result<Option<CallRecord>> {
    match serde_json::from_slice::<CallRecord>(line) {
        Ok(record) if record.version <= VERSION => Ok(Some(record)),
        _ => match check_version(line, VERSION) {
            Err(newer) if newer.kind() == ErrorKind::Unsupported => Err(newer),
            _ => Ok(None),
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_writers_share_a_bounded_log() {
        let state = tempfile::tempdir().unwrap();
        let logs = [(); 2].map(|()| Log { max_bytes: 6, ..Log::new(state.path()) });
        (0..8).for_each(|number| logs[number % 2].append(&number, number > 3));
        assert_eq!(fs::read_to_string(logs[0].older()).unwrap(), "3\n4\n5\n");
        assert_eq!(fs::read_to_string(&logs[0].path).unwrap(), "6\n7\n");
    }
}
