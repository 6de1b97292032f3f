//! A file's text, a piece at a time.

use encoding_rs::UTF_8;

use super::files::Job;
use crate::Error;
use crate::files::FileError;

const PIECE_BYTES: usize = 32 << 10;

/// Why a file gave no text, or no more.
pub(super) enum Fault {
    /// With its size.
    Binary(u64),
    File(FileError),
    /// The call is over.
    Ended(Error),
}

impl From<FileError> for Fault {
    fn from(error: FileError) -> Self {
        match error {
            FileError::Stopped(stop) => Self::Ended(stop.into()),
            other => Self::File(other),
        }
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Ended(error)
    }
}

/// Gives all of a file to `take`, and says whether some bytes had to be replaced.
pub(super) fn stream(job: &Job, path: &str, mut take: impl FnMut(&str) -> Result<(), Fault>) -> Result<bool, Fault> {
    let (file, size) = job.open(path)?;
    // A byte becomes at most three.
    let _held = job.hold(4 * PIECE_BYTES.min(size))?;
    let mut decoder = UTF_8.new_decoder();
    let (mut offset, mut replaced, mut text) = (0, false, String::new());
    loop {
        job.check()?;
        let bytes = file.read_at(offset as u64, PIECE_BYTES.min(size - offset))?;
        offset += bytes.len();
        let is_last = bytes.is_empty() || offset == size;
        text.clear();
        text.reserve(decoder.max_utf8_buffer_length(bytes.len()).unwrap_or_default());
        replaced |= decoder.decode_to_string(&bytes, &mut text, is_last).2;
        if text.contains('\0') {
            return Err(Fault::Binary(size as u64));
        }
        take(&text)?;
        if is_last {
            return Ok(replaced);
        }
    }
}
