//! Keeps a data folder within its limit, without measuring it at each write.

use std::io::{self, ErrorKind};
use std::path::Path;

use bytesize::ByteSize;
use cap_fs_ext::DirExt;
use cap_std::fs::{Dir, DirEntry};
use parking_lot::Mutex;

use super::DATA;
use crate::files::create::ENTRY_BYTES;
use crate::files::ledger::Name;
use crate::files::walk::MAX_PATH_DEPTH;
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
    unless_gone(Dir::open_ambient_dir(folder, cap_std::ambient_authority()).and_then(|folder| size_within(&folder, 0)))
}

/// By handles, as moves can make a path longer than the system takes.
fn size_within(folder: &Dir, depth: usize) -> io::Result<u64> {
    if depth > 2 * MAX_PATH_DEPTH {
        return Err(io::Error::other("its folders nest too deeply"));
    }
    let size_of = |entry: DirEntry| match entry.metadata()? {
        found if found.is_dir() => size_within(&folder.open_dir_nofollow(entry.file_name())?, depth + 1),
        found => Ok(if found.is_file() { found.len() } else { 0 }),
    };
    folder.entries()?.try_fold(0u64, |bytes, entry| {
        Ok(bytes.saturating_add(ENTRY_BYTES).saturating_add(unless_gone(entry.and_then(size_of))?))
    })
}

fn unless_gone(size: io::Result<u64>) -> io::Result<u64> {
    size.or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(0) } else { Err(error) })
}
