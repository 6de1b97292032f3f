//! Keys and values as files in the skill's data folder, under its quota.
//!
//! A bucket is the folder `keyvalue-1/HASH OF ITS NAME`. An entry is the file `HASH OF ITS KEY`, which holds the key's
//! length in four bytes, little-endian, then the key, then the value. A change to that needs a new folder name.

use std::io::{self, ErrorKind};
use std::sync::Arc;
use std::time::Duration;

use crate::files::locks::Mode;
use crate::files::{DATA, FileError, Files, Handle, Open};
use crate::sandbox::Call;

const MAX_KEY: usize = 4 << 10;
const MAX_VALUE: usize = 16 << 20;
const HEADER: usize = size_of::<u32>();
const KEYS_IN_A_PAGE: usize = 1000;
const PAUSE: Duration = Duration::from_millis(2);

type Pair = (String, Vec<u8>);
type Result<T> = std::result::Result<T, FileError>;

#[derive(Clone)]
pub(super) struct Bucket {
    call: Arc<Call>,
    folder: String,
}

/// A bucket that no other call, in any process, is changing.
pub(super) struct Locked<'a>(pub &'a Bucket);

impl Bucket {
    pub fn new(call: Arc<Call>, name: &str) -> Self {
        Self { call, folder: format!("{DATA}/keyvalue-1/{}", hash(name)) }
    }

    /// Runs `work` on a thread that may block.
    pub async fn read<T: Send + 'static>(&self, work: impl FnOnce(&Self) -> Result<T> + Send + 'static) -> Result<T> {
        let bucket = self.clone();
        tokio::task::spawn_blocking(move || work(&bucket)).await.map_err(io::Error::from)?
    }

    /// The same, once the bucket is free.
    pub async fn change<T: Send + 'static>(
        &self,
        work: impl FnOnce(Locked) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let lock = self.read(|bucket| {
            let (files, path) = (bucket.files(), format!("{}/.lock", bucket.folder));
            let open = || files.open(&path, Open { write: true, create: true, ..Open::default() });
            open().or_else(|_| files.create_dir_all(&bucket.folder).and_then(|()| open()))
        });
        let Handle::File(lock) = lock.await? else { return Err(damaged()) };
        while !lock.try_lock(Mode::Exclusive)? {
            tokio::time::sleep(PAUSE).await;
        }
        self.read(move |bucket| {
            let _held = lock;
            work(Locked(bucket))
        })
        .await
    }

    pub fn get(&self, key: &str) -> Result<Option<Vec<u8>>> {
        let entry = unless_missing(self.files().read(&self.path(key), (HEADER + MAX_KEY + MAX_VALUE) as u64))?;
        entry.map(|entry| entry.strip_prefix(&start_of_entry(key)[..]).map(Into::into).ok_or_else(damaged)).transpose()
    }

    /// Like [`Bucket::get`] for each key. Together they must fit in the call's memory.
    pub fn get_many(&self, keys: Vec<String>) -> Result<Vec<Option<Pair>>> {
        let (mut found, mut held) = (Vec::new(), self.call.budget.memory.share());
        for key in keys {
            self.call.budget.check()?;
            let value = self.get(&key)?;
            held.grow(value.as_ref().map_or(0, |value| value.len() as u64))?;
            found.push(value.map(|value| (key, value)));
        }
        Ok(found)
    }

    pub fn has(&self, key: &str) -> Result<bool> {
        Ok(unless_missing(self.files().stat(&self.path(key), false))?.is_some())
    }

    /// A page of keys, and the cursor of the next. That is the start of a hash, so changes in between shift nothing.
    pub fn keys(&self, cursor: u64) -> Result<(Vec<String>, Option<u64>)> {
        let names = unless_missing(self.files().list(&self.folder))?.unwrap_or_default();
        let entries = names.iter().filter_map(|(name, _)| Some((u64::from_str_radix(name.get(..16)?, 16).ok()?, name)));
        let mut keys = Vec::new();
        for (position, name) in entries.filter(|(position, _)| *position >= cursor) {
            if keys.len() == KEYS_IN_A_PAGE {
                return Ok((keys, Some(position)));
            }
            if let Some(file) = unless_missing(self.files().open_to_read(&format!("{}/{name}", self.folder)))? {
                keys.push(key_of(&file.read_at(0, HEADER + MAX_KEY)?).ok_or_else(damaged)?);
            }
        }
        Ok((keys, None))
    }

    fn files(&self) -> &Files {
        &self.call.files
    }

    fn path(&self, key: &str) -> String {
        format!("{}/{}", self.folder, hash(key))
    }
}

impl Locked<'_> {
    /// A reader finds the old value or the new one, even if this is killed.
    pub fn set(&self, key: &str, value: &[u8]) -> Result<()> {
        if key.len() > MAX_KEY || value.len() > MAX_VALUE {
            return Err(io::Error::other("a key may have 4 KiB and a value 16 MiB; store less in one").into());
        }
        self.0.call.budget.check()?;
        let (files, new) = (self.0.files(), format!("{}/.new", self.0.folder));
        files.write(&new, &[&start_of_entry(key), value].concat()).inspect_err(|_| drop(files.remove_file(&new)))?;
        files.rename(&new, &self.0.path(key))
    }

    pub fn delete(&self, key: &str) -> Result<()> {
        self.0.call.budget.check()?;
        unless_missing(self.0.files().remove_file(&self.0.path(key))).map(drop)
    }

    /// A counter is kept as decimal digits.
    pub fn increment<N: Into<i128> + TryFrom<i128>>(&self, key: &str, delta: N) -> Result<N> {
        let old = self.0.get(key)?.map_or(Some(0), |digits| str::from_utf8(&digits).ok()?.parse::<i128>().ok());
        let old = old.ok_or_else(|| io::Error::other("the value is not a number in decimal digits"))?;
        let sum = old.saturating_add(delta.into());
        let new = N::try_from(sum).map_err(|_| io::Error::other("the sum does not fit in 64 bits"))?;
        self.set(key, sum.to_string().as_bytes())?;
        Ok(new)
    }
}

fn hash(name: &str) -> String {
    blake3::hash(name.as_bytes()).to_hex().to_string()
}

fn start_of_entry(key: &str) -> Vec<u8> {
    [&(key.len() as u32).to_le_bytes(), key.as_bytes()].concat()
}

fn key_of(entry: &[u8]) -> Option<String> {
    let (length, rest) = entry.split_first_chunk()?;
    String::from_utf8(rest.get(..u32::from_le_bytes(*length) as usize)?.into()).ok()
}

fn unless_missing<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.is(ErrorKind::NotFound) => Ok(None),
        other => other.map(Some),
    }
}

fn damaged() -> FileError {
    io::Error::other("the store is damaged; `wasm-skill data --clear` empties it").into()
}
