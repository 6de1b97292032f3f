//! The content that a change would have lost.
//!
//! Only what a change destroys is copied. A file that grows needs nothing but its length, and one that is cut needs its
//! tail. Small pieces lie in the call's journal file, and large ones in files of their own, which can be reflinks.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use crate::files::Result;
use crate::files::backend::read_at;
use crate::files::state::hash;
use crate::policy::Budget;

/// A file of at most this size is copied whole, and into the journal file itself.
pub(super) const SMALL_BYTES: u64 = 64 << 10;
/// A copy looks at the clock after each of these.
const STRIDE_BYTES: u64 = 8 << 20;

/// An original is the first `spared` bytes of the file itself, and then the pieces.
pub(super) struct Kept {
    pub spared: u64,
    /// The [`sample`] of those bytes.
    pub sample: String,
    pub pieces: Vec<Piece>,
}

pub(super) struct Piece {
    pub bytes: u64,
    pub store: Store,
}

pub(super) enum Store {
    /// At this offset in the journal file.
    Inline(u64),
    /// In the file of this name among the call's large originals.
    Apart(String),
}

/// A hash of both ends of the first `length` bytes. It tells a file that has grown from one that was rewritten.
pub(super) fn sample(file: &File, length: u64) -> io::Result<String> {
    let end = length.min(SMALL_BYTES / 2);
    hash(Slice::of(file, 0, end).chain(Slice::of(file, length - end, end)))
}

/// Reads a part of a file that others may be reading too.
pub(super) struct Slice<'a> {
    file: &'a File,
    offset: u64,
    left: u64,
}

impl<'a> Slice<'a> {
    pub fn of(file: &'a File, offset: u64, length: u64) -> Self {
        Self { file, offset, left: length }
    }
}

impl Read for Slice<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.left.min(buffer.len() as u64) as usize;
        let count = read_at(self.file, self.offset, &mut buffer[..length])?;
        self.offset += count as u64;
        self.left -= count as u64;
        Ok(count)
    }
}

/// Copies `length` bytes of `source` from `offset` on into the new file `to`, or leaves no such file.
///
/// `charge` hears of the room that this takes, before it does. A reflink takes none.
pub(in crate::files) fn copy_to_new_file(
    (mut source, offset, length): (&File, u64, u64),
    to: &Path,
    budget: &Budget,
    charge: impl FnOnce(u64) -> Result<()>,
) -> Result<()> {
    #[cfg(test)]
    crate::files::backend::faults::step()?;
    let mut target = crate::storage::create_private_file(to)?;
    let copy = || {
        if offset == 0 && reflink(source, &target) {
            return Ok(target.set_len(length)?);
        }
        charge(length)?;
        source.seek(SeekFrom::Start(offset))?;
        let mut left = length;
        while left > 0 {
            budget.check()?;
            match io::copy(&mut source.take(left.min(STRIDE_BYTES)), &mut target)? {
                0 => return Err(changed_meanwhile().into()),
                copied => left -= copied,
            }
        }
        Ok(())
    };
    copy().inspect_err(|_| drop(std::fs::remove_file(to)))
}

pub(super) fn changed_meanwhile() -> io::Error {
    io::Error::other("another program is changing it")
}

#[cfg(target_os = "linux")]
fn reflink(source: &File, target: &File) -> bool {
    rustix::fs::ioctl_ficlone(target, source).is_ok()
}

#[cfg(not(target_os = "linux"))]
fn reflink(_: &File, _: &File) -> bool {
    false
}
