//! The whole text of a conversation's long results, by number. All of a client's conversations share one bound.

use std::cmp::Reverse;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use super::Space;
use crate::storage::{create_private_file, open_private};

const RESULTS: &str = "results";
/// Its length is the last number that was given out. So a number is never used twice, and no kill can tear it.
const COUNTER: &str = "last-result";
const MAX_RESULTS: usize = 256;

impl Space {
    /// The oldest make room. The newest is always kept.
    pub fn keep_result(&self, text: &str) -> io::Result<u64> {
        let folder = self.folder()?;
        self.drop_old_results(text.len() as u64)?;
        if !self.home.has_room_near(&folder, text.len() as u64) {
            return Err(ErrorKind::StorageFull.into());
        }
        let counter = open_private(&folder.join(COUNTER), File::options().write(true).create(true))?;
        counter.lock()?;
        let number = counter.metadata()?.len() + 1;
        counter.set_len(number)?;
        drop(counter);
        // Nobody knows the number until this is whole. After a crash it need not be there, so it is not synced.
        let file = folder.join(RESULTS).join(number.to_string());
        create_private_file(&file)?.write_all(text.as_bytes()).inspect_err(|_| drop(fs::remove_file(&file)))?;
        Ok(number)
    }

    pub fn result(&self, number: u64) -> io::Result<String> {
        fs::read_to_string(self.folder()?.join(RESULTS).join(number.to_string()))
    }

    fn drop_old_results(&self, mut bytes: u64) -> io::Result<()> {
        let list = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
        let files = list(&self.home.folder()?).flat_map(|conversation| list(&conversation.join(RESULTS)));
        let mut kept = Vec::new();
        for file in files {
            kept.extend(file.metadata().and_then(|found| Ok((Reverse(found.modified()?), found.len(), file))));
        }
        kept.sort();
        for (newer, (_, size, file)) in kept.into_iter().enumerate() {
            bytes += size;
            if bytes > self.home.shares.results || newer + 1 >= MAX_RESULTS {
                // Another call may be at it too.
                let _ = fs::remove_file(file);
            }
        }
        Ok(())
    }
}
