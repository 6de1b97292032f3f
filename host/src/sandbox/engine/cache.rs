//! Compiled code and images of memory on disk.
//!
//! Loading native code trusts it, so each entry has a seal: its hash, and the size, inode and times that it had
//! when that hash was last checked. Hashing tens of megabytes at every start would cost more than the call.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use wasmtime::Module;
use wasmtime::component::Component;

use crate::Error;
use crate::storage::{create_private_dir, free_bytes, write_atomically};

/// No entry counts for less, which bounds their number.
const LEAST_BYTES: u64 = 512 << 10;
const LONGEST_WRITE: Duration = Duration::from_secs(5 * 60);

pub(super) trait Artifact: Sized {
    fn to_bytes(&self) -> wasmtime::Result<Vec<u8>>;

    /// # Safety
    /// `file` holds what `to_bytes` gave, and never changes.
    unsafe fn map(engine: &wasmtime::Engine, file: &Path) -> wasmtime::Result<Self>;
}

macro_rules! artifacts {
    ($($kind:ty),*) => {$(
        impl Artifact for $kind {
            fn to_bytes(&self) -> wasmtime::Result<Vec<u8>> {
                self.serialize()
            }

            unsafe fn map(engine: &wasmtime::Engine, file: &Path) -> wasmtime::Result<Self> {
                // SAFETY: the caller promises what this asks for.
                unsafe { Self::deserialize_file(engine, file) }
            }
        }
    )*};
}

artifacts!(Component, Module);

pub(super) struct Cache {
    dir: PathBuf,
    max_bytes: u64,
    engine: wasmtime::Engine,
    /// Differs between engine versions, settings and processors.
    engine_id: u64,
}

impl Cache {
    pub fn new(dir: PathBuf, engine: &wasmtime::Engine, max_bytes: u64) -> Self {
        let mut hasher = DefaultHasher::new();
        engine.precompile_compatibility_hash().hash(&mut hasher);
        Self { dir, max_bytes, engine: engine.clone(), engine_id: hasher.finish() }
    }

    pub fn has(&self, key: &str) -> bool {
        self.entry(key).exists()
    }

    fn entry(&self, key: &str) -> PathBuf {
        self.dir.join(format!("{key}-{:016x}.cwasm", self.engine_id))
    }

    pub fn can_take(&self, bytes: u64) -> bool {
        let is_writable = create_private_dir(&self.dir).and_then(|()| tempfile::tempfile_in(&self.dir)).is_ok();
        is_writable && free_bytes(&self.dir).is_none_or(|free| free >= bytes)
    }

    pub fn get_or_compile<T: Artifact>(
        &self,
        key: &str,
        compile: impl FnOnce() -> Result<T, Error>,
    ) -> Result<T, Error> {
        let entry = self.entry(key);
        if let Some(component) = self.get(key) {
            return Ok(component);
        }
        // The lock only saves work: entries appear whole, so the cache is safe without it.
        let _lock = self.lock(&entry);
        if let Some(component) = self.get(key) {
            return Ok(component);
        }
        let component = compile().inspect_err(|_| {
            // Eviction finds a lock only by its entry.
            let _ = fs::remove_file(entry.with_extension("lock"));
        })?;
        if let Err(error) = self.put(key, &component) {
            tracing::warn!("cannot keep compiled code in {}: {error}; set WASM_SKILL_CACHE", self.dir.display());
        }
        // Mapped from the file, it takes no memory while nothing runs it.
        Ok(self.get(key).unwrap_or(component))
    }

    fn lock(&self, entry: &Path) -> io::Result<File> {
        create_private_dir(&self.dir)?;
        let file = File::create(entry.with_extension("lock"))?;
        file.lock()?;
        Ok(file)
    }

    pub fn get<T: Artifact>(&self, key: &str) -> Option<T> {
        let entry = &self.entry(key);
        let seal = fs::read_to_string(entry.with_extension("seal")).ok()?;
        let (hash, checked) = seal.split_once(' ')?;
        if checked != stamp(entry).ok()? && hash != self.seal_if(entry, |found| found == hash).ok()? {
            return None;
        }
        // SAFETY: `put` wrote this file from this engine's own output, as its seal has just confirmed. No guest can
        // reach the cache, and an entry is replaced by renaming, so the mapped bytes never change.
        unsafe { T::map(&self.engine, entry) }.ok()
    }

    pub fn put(&self, key: &str, artifact: &impl Artifact) -> io::Result<()> {
        let entry = &self.entry(key);
        let code = artifact.to_bytes().map_err(io::Error::other)?;
        self.evict(code.len() as u64)?;
        write_atomically(entry, &code)?;
        let written = blake3::hash(&code).to_hex();
        self.seal_if(entry, |found| found == written.as_str()).map(drop)
    }

    /// Hashes the entry, and seals it if the hash is the right one.
    fn seal_if(&self, entry: &Path, right: impl Fn(&str) -> bool) -> io::Result<String> {
        let stamp = stamp(entry)?;
        let hash = blake3::Hasher::new().update_reader(File::open(entry)?)?.finalize().to_hex().to_string();
        if right(&hash) {
            // In a read-only cache the entry is still good. It is just hashed again next time.
            let _ = write_atomically(&entry.with_extension("seal"), format!("{hash} {stamp}").as_bytes());
        }
        Ok(hash)
    }

    /// Those that a killed process has left.
    fn remove_drafts(&self) -> io::Result<()> {
        for entry in fs::read_dir(&self.dir)?.flatten() {
            let age = || entry.metadata().ok()?.modified().ok()?.elapsed().ok();
            if entry.file_name().as_encoded_bytes().starts_with(b".tmp") && age().is_some_and(|age| age > LONGEST_WRITE)
            {
                let _ = fs::remove_file(entry.path());
            }
        }
        Ok(())
    }

    fn evict(&self, needed: u64) -> io::Result<()> {
        self.remove_drafts()?;
        let mut entries: Vec<_> = fs::read_dir(&self.dir)?
            .filter_map(|entry| {
                let path = entry.ok()?.path();
                let metadata = path.metadata().ok().filter(|_| path.extension() == Some("cwasm".as_ref()))?;
                Some((std::cmp::Reverse(metadata.modified().ok()?), metadata.len(), path))
            })
            .collect();
        entries.sort();
        let mut total = needed;
        for (_, size, path) in entries {
            total += size.max(LEAST_BYTES);
            if total > self.max_bytes {
                for part in ["seal", "cwasm", "lock"] {
                    // Another process may be evicting too.
                    let _ = fs::remove_file(path.with_extension(part));
                }
            }
        }
        Ok(())
    }
}

fn stamp(path: &Path) -> io::Result<String> {
    let metadata = path.metadata()?;
    #[cfg(unix)]
    let identity = {
        use std::os::unix::fs::MetadataExt;
        (metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
    };
    #[cfg(not(unix))]
    let identity = metadata.created()?;
    Ok(format!("{} {:?} {identity:?}", metadata.len(), metadata.modified()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_entries_and_abandoned_drafts_make_room() {
        let (folder, engine) = (tempfile::tempdir().unwrap(), wasmtime::Engine::default());
        let cache = Cache::new(folder.path().into(), &engine, 2 * LEAST_BYTES + (100 << 10));
        let module = Module::from_binary(&engine, &wasm_encoder::Module::new().finish()).unwrap();
        let age = |path: &Path, hours: u64| {
            let time = std::time::SystemTime::now() - Duration::from_secs(hours * 3600);
            File::options().append(true).create(true).open(path).unwrap().set_modified(time).unwrap();
        };
        let [abandoned, under_way] = [".tmpA", ".tmpB"].map(|name| folder.path().join(name));
        age(&abandoned, 1);
        age(&under_way, 0);
        for (key, hours) in [("a", 4), ("b", 3), ("c", 2), ("d", 1)] {
            cache.put(key, &module).unwrap();
            age(&cache.entry(key), hours);
        }
        assert_eq!(["a", "b", "c", "d"].map(|key| cache.get::<Module>(key).is_some()), [false, true, true, true]);
        assert!(!abandoned.exists() && under_way.exists());
    }
}
