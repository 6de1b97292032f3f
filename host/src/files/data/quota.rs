//! Keeps a data folder within its limit, without measuring it at each write.

use std::io::{self, ErrorKind};
use std::path::Path;

use bytesize::ByteSize;
use parking_lot::Mutex;

use super::DATA;
use crate::files::create::ENTRY_BYTES;
use crate::files::ledger::Name;
use crate::files::{Ledger, Result, pace, path};
use crate::policy::Refusal;

/// Other calls write there too, so a call measures again after adding this part of the limit.
const STRIDE: u64 = 16;

/// How much a call may add before it measures.
#[derive(Default)]
pub(in crate::files) struct Quota(Mutex<u64>);

impl Ledger {
    /// Fails as a full disk does if the data folder or the call's client has no room for `bytes` more in `name`.
    pub(in crate::files) fn make_room(&self, name: &Name, bytes: u64) -> Result<()> {
        self.make_room_for_client(name, bytes)?;
        if name.real || bytes == 0 || !Path::new(&name.guest).starts_with(DATA) {
            return Ok(());
        }
        let (limit, mut allowance) = (self.budget.limits.data, self.quota.0.lock());
        if bytes > *allowance {
            pace::slow()?;
            let root = name.host.ancestors().nth(path::names(&name.guest).count() - 1).unwrap_or(&name.host);
            let room = limit.saturating_sub(size_of_folder(root)?);
            if bytes > room {
                let reason = format!(
                    "the skill's data folder would pass {}; raise that with --max-data, or run `wasm-skill data SKILL --clear`",
                    ByteSize(limit)
                );
                self.note(&Refusal::new(format!("write {}", name.guest), reason, None), false);
                return Err(ErrorKind::StorageFull.into());
            }
            *allowance = room.min(bytes.max(limit / STRIDE));
        }
        *allowance -= bytes;
        Ok(())
    }
}

/// A folder that cannot be listed is an error, or it would hide what is in it.
pub(in crate::files) fn size_of_folder(folder: &Path) -> io::Result<u64> {
    let mut bytes = 0u64;
    for entry in walkdir::WalkDir::new(folder).min_depth(1) {
        match entry.and_then(|entry| entry.metadata()).map_err(io::Error::from) {
            Ok(found) => bytes = bytes.saturating_add(ENTRY_BYTES + if found.is_file() { found.len() } else { 0 }),
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            Err(error) => return Err(error),
        }
    }
    Ok(bytes)
}
