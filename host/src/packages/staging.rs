//! Making a folder in the cache so that it appears whole or not at all, and only one process does the work.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::TempDir;

use crate::Error;
use crate::event::Events;
use crate::storage::create_private_dir;

const RETRY: Duration = Duration::from_millis(100);

/// The sole right to make one folder. Dropping it removes all unfinished work.
pub(crate) struct Staging {
    destination: PathBuf,
    scratch: TempDir,
    _lock: File,
}

impl Staging {
    /// Waits for any other process that is making `destination`. `None` if the folder is there by then.
    pub async fn begin(destination: &Path, events: &Events) -> Result<Option<Self>, Error> {
        let failed = || Error::io(format!("write to the cache at {}; set WASM_SKILL_CACHE", destination.display()));
        let attempts = destination.with_extension("partial");
        create_private_dir(destination.parent().unwrap_or(destination)).map_err(failed())?;
        let lock = File::create(destination.with_extension("lock")).map_err(failed())?;
        let mut announced = false;
        while let Err(error) = lock.try_lock() {
            if let TryLockError::Error(error) = error {
                return Err(failed()(error));
            }
            if !std::mem::replace(&mut announced, true) {
                events.status("waiting for another installation to finish");
            }
            tokio::time::sleep(RETRY).await;
        }
        if destination.is_dir() {
            return Ok(None);
        }
        // The installer of a killed process may still be writing to its own attempt, so each gets a new name.
        let _ = fs::remove_dir_all(&attempts);
        let scratch = create_private_dir(&attempts).and_then(|()| TempDir::new_in(&attempts)).map_err(failed())?;
        Ok(Some(Self { destination: destination.to_owned(), scratch, _lock: lock }))
    }

    /// A new, empty, private folder to work in.
    pub fn folder(&self, name: &str) -> Result<PathBuf, Error> {
        let path = self.scratch.path().join(name);
        create_private_dir(&path).map_err(Error::io(format_args!("create {}", path.display())))?;
        Ok(path)
    }

    /// Makes one of those folders the result.
    pub fn publish(self, folder: &Path) -> Result<(), Error> {
        fs::rename(folder, &self.destination).map_err(Error::io(format_args!("create {}", self.destination.display())))
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(self.destination.with_extension("partial"));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_second_installer_waits_and_finds_the_work_done() {
        let cache = tempfile::tempdir().unwrap();
        let (destination, events) = (cache.path().join("made"), Events::default());
        let first = Staging::begin(&destination, &events).await.unwrap().unwrap();
        let mut second = Box::pin(Staging::begin(&destination, &events));
        assert!(futures::poll!(&mut second).is_pending());
        let folder = first.folder("result").unwrap();
        fs::write(folder.join("file"), "whole").unwrap();
        first.publish(&folder).unwrap();
        assert!(second.await.unwrap().is_none());
        assert_eq!(fs::read_to_string(destination.join("file")).unwrap(), "whole");
    }

    #[tokio::test]
    async fn interrupted_work_leaves_nothing() {
        let cache = tempfile::tempdir().unwrap();
        let destination = cache.path().join("made");
        let left_by_a_kill = cache.path().join("made.partial/old");
        fs::create_dir_all(&left_by_a_kill).unwrap();
        let staging = Staging::begin(&destination, &Events::default()).await.unwrap().unwrap();
        assert!(!left_by_a_kill.exists());
        fs::write(staging.folder("result").unwrap().join("file"), "half").unwrap();
        drop(staging);
        let left: Vec<_> = fs::read_dir(cache.path()).unwrap().map(|entry| entry.unwrap().file_name()).collect();
        assert_eq!(left, ["made.lock"]);
    }
}
