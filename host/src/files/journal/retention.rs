//! Keeping the journal within its bounds. Each workspace has its own, so none can push out another's history.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{SendError, Sender, channel};
use std::time::{Duration, SystemTime};

use super::format::{delete, large_originals};
use super::{FileName, Journal};

pub(super) const MAX_BYTES: u64 = 2 << 30;
const BOUNDS: Bounds =
    Bounds { units: 1000, bytes: MAX_BYTES, total_bytes: u64::MAX, age: Duration::from_secs(30 * 24 * 60 * 60) };

/// Going through the journal takes longer than a small call, so it waits for this much time or growth.
const EVERY: Duration = Duration::from_secs(10);
const EVERY_BYTES: u64 = 16 << 20;

/// For each workspace, but for `total_bytes`.
#[derive(Clone, Copy)]
struct Bounds {
    units: usize,
    bytes: u64,
    total_bytes: u64,
    age: Duration,
}

/// Version 1 kept the user's set-aside edits here, under this name in the place of a workspace's.
const SET_ASIDE: &str = "set-aside";

pub(super) type Evictor = Sender<Box<dyn FnOnce() + Send>>;

/// One thread for good. Each new one would get another of the allocator's arenas, and leave a listing's worth in it.
fn start_evictor() -> Evictor {
    let (sender, jobs): (Evictor, _) = channel();
    let _ =
        std::thread::Builder::new().name("wasm-skill-evict".into()).spawn(|| jobs.into_iter().for_each(|job| job()));
    sender
}

impl Journal {
    /// Notes that a call has `added` bytes. With `aside` it does not wait, as one client must not pay for all.
    pub(super) fn evict_if_due(self: &Arc<Self>, added: u64, aside: bool) {
        let marker = self.dir.join("evicted");
        let is_recent = |time: SystemTime| time.elapsed().is_ok_and(|age| age < EVERY);
        if self.added.fetch_add(added, Relaxed) + added < EVERY_BYTES
            && marker.metadata().and_then(|marker| marker.modified()).is_ok_and(is_recent)
        {
            return;
        }
        if aside && self.is_evicting.swap(true, Relaxed) {
            return;
        }
        self.added.store(0, Relaxed);
        let journal = self.clone();
        let evict = move || {
            let bounds = Bounds { bytes: journal.shares.undo, total_bytes: journal.shares.total_undo, ..BOUNDS };
            // Marked first, so that other processes do not do the same meanwhile.
            let marked = File::create(marker).and_then(|marker| marker.set_modified(SystemTime::now()));
            if let Err(error) = journal.evict(&bounds).and(marked) {
                tracing::warn!("cannot drop old originals from {}: {error}", journal.dir.display());
            }
            journal.is_evicting.store(false, Relaxed);
        };
        if !aside {
            evict();
        } else if let Err(SendError(evict)) = self.evictor.get_or_init(start_evictor).send(Box::new(evict)) {
            evict();
        }
    }

    fn evict(&self, bounds: &Bounds) -> io::Result<()> {
        let mut all: HashMap<String, Vec<FileName>> = HashMap::new();
        for name in self.files()?.into_iter().filter(|name| name.series != SET_ASIDE) {
            all.entry(name.series.clone()).or_default().push(name);
        }
        let sizes = all.values().map(|series| self.evict_from(series, bounds)).collect();
        if let Some(bytes) = fair_level(sizes, bounds.total_bytes) {
            all.values().for_each(|series| _ = self.evict_from(series, &Bounds { bytes, ..*bounds }));
        }
        // A kill can part large originals from their file.
        for folder in self.dir.join("large").read_dir().into_iter().flatten().flatten() {
            if self.dir.join(folder.file_name()).try_exists().is_ok_and(|exists| !exists) {
                let _ = fs::remove_dir_all(folder.path());
            }
        }
        Ok(())
    }

    /// Deletes whole units, oldest first. Those in use stay, and the newest does whatever it takes, until it is old.
    /// Returns the size of what stays.
    fn evict_from(&self, series: &[FileName], bounds: &Bounds) -> u64 {
        let mut units: Vec<(SystemTime, Vec<PathBuf>)> = Vec::new();
        let mut places = HashMap::new();
        for name in series.iter().rev() {
            let place = *places.entry(name.unit.clone()).or_insert(units.len());
            if place == units.len() {
                units.push((name.started, Vec::new()));
            }
            units[place].1.push(self.path(name));
        }
        let (mut bytes, mut staying) = (0, 0);
        for (newer, (last_written, files)) in units.iter().enumerate() {
            let size = files.iter().map(|file| size_with_originals(file)).sum::<u64>();
            bytes += size;
            let is_old = last_written.elapsed().is_ok_and(|age| age > bounds.age);
            let is_too_much = newer > 0 && (newer >= bounds.units || bytes > bounds.bytes);
            let is_idle = |file: &PathBuf| File::open(file).is_ok_and(|file| file.try_lock().is_ok());
            if (is_old || is_too_much) && files.iter().all(is_idle) {
                files.iter().for_each(|file| delete(file));
            } else {
                staying += size;
            }
        }
        staying
    }
}

/// The size to which the largest must shrink for all to fit in `room`. None if they fit as they are.
fn fair_level(mut sizes: Vec<u64>, mut room: u64) -> Option<u64> {
    sizes.sort_unstable();
    for (smaller, size) in sizes.iter().enumerate() {
        let level = room / (sizes.len() - smaller) as u64;
        if *size > level {
            return Some(level);
        }
        room -= size;
    }
    None
}

fn size_with_originals(file: &Path) -> u64 {
    let originals = large_originals(file).read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    originals.chain([file.into()]).filter_map(|file| Some(file.metadata().ok()?.len())).sum()
}

#[cfg(test)]
mod tests {
    use super::super::Series;
    use super::*;

    /// Makes a file of 100 bytes for each of `units`, a day apart and the last one today, and evicts.
    fn left_after(bounds: Bounds, units: &str, in_use: char) -> String {
        let state = tempfile::tempdir().unwrap();
        let journal = Journal::new(state.path());
        let mut locks = Vec::new();
        for (days, unit) in units.chars().rev().enumerate() {
            let mut name = FileName::new(
                Path::new(if unit.is_lowercase() { "/one" } else { "/other" }),
                Series::Done,
                &unit.to_string(),
                &days.to_string(),
            );
            name.started -= Duration::from_secs(days as u64 * 24 * 60 * 60);
            crate::storage::write_atomically(&journal.path(&name), &[0; 100]).unwrap();
            if unit == in_use && locks.is_empty() {
                locks.push(File::open(journal.path(&name)).inspect(|file| file.lock().unwrap()));
            }
        }
        journal.evict(&bounds).unwrap();
        journal.files().unwrap().into_iter().map(|name| name.unit).collect()
    }

    #[test]
    fn each_bound_evicts_whole_units_from_the_oldest() {
        assert_eq!(left_after(BOUNDS, "abbc", ' '), "abbc");
        assert_eq!(left_after(Bounds { units: 2, ..BOUNDS }, "abbc", ' '), "bbc");
        assert_eq!(left_after(Bounds { bytes: 250, ..BOUNDS }, "abbc", ' '), "c");
        assert_eq!(left_after(Bounds { age: Duration::from_secs(36 * 60 * 60), ..BOUNDS }, "abbc", ' '), "bbc");
    }

    #[test]
    fn one_workspace_does_not_evict_another() {
        assert_eq!(left_after(Bounds { units: 2, ..BOUNDS }, "ABabc", ' '), "ABbc");
    }

    #[test]
    fn the_bound_on_all_shortens_the_longest_history() {
        assert_eq!(left_after(Bounds { total_bytes: 550, ..BOUNDS }, "ABabcde", ' '), "ABcde");
    }

    #[test]
    fn the_newest_unit_and_those_in_use_stay() {
        assert_eq!(left_after(Bounds { bytes: 0, ..BOUNDS }, "aabcc", 'a'), "aacc");
    }
}
