//! What the file tools share. They reach files only through the sandbox's file layer.

use std::io::{self, ErrorKind};
use std::sync::{Arc, Weak};

use bytesize::ByteSize;

use super::spec::Arguments;
use super::{Answer, State, ToolOutput, report};
use crate::files::{FileError, Files, HOME, OpenFile};
use crate::policy::Share;
use crate::{Error, Refusal};

/// The largest file that a tool reads.
pub(super) const MAX_FILE_BYTES: u64 = 64 << 20;

/// One run of a file tool, on a thread that may block.
pub(super) struct Job<'a> {
    pub files: &'a Files,
    /// Gone once the caller has dropped its future.
    caller: Weak<()>,
}

impl Job<'_> {
    /// Fails once the call is cancelled or out of time.
    pub fn check(&self) -> Result<(), Error> {
        self.caller.upgrade().ok_or_else(|| Error::Host("the call was cancelled".into()))?;
        self.files.ledger.budget.clock.left()?;
        Ok(())
    }

    /// Counts `bytes` as the call's memory until the share is dropped.
    pub fn hold(&self, bytes: usize) -> Result<Share, Error> {
        let mut share = self.files.ledger.budget.memory.share();
        share.grow(bytes as u64)?;
        Ok(share)
    }

    /// A file to read and its size, unless it is too large.
    pub fn open(&self, path: &str) -> Result<(Arc<OpenFile>, usize), FileError> {
        let file = self.files.open_to_read(path)?;
        let size = file.stat()?.size;
        if size > MAX_FILE_BYTES {
            let cause = format!("it has {}, and the limit is {}", ByteSize(size), ByteSize(MAX_FILE_BYTES));
            return Err(io::Error::new(ErrorKind::FileTooLarge, cause).into());
        }
        Ok((file, size as usize))
    }
}

impl State {
    pub(super) async fn with_files(
        &self,
        tool: &str,
        arguments: Arguments,
        work: impl FnOnce(&Job) -> Result<String, Error> + Send + 'static,
    ) -> Answer {
        self.answer_with_files(tool, arguments, |job| work(job).map(ToolOutput::ok)).await
    }

    pub(super) async fn answer_with_files(
        &self,
        tool: &str,
        arguments: Arguments,
        work: impl FnOnce(&Job) -> Answer + Send + 'static,
    ) -> Answer {
        let waiting = Arc::new(());
        let caller = Arc::downgrade(&waiting);
        let run = move |files: &Files| {
            let job = Job { files, caller };
            job.check().and_then(|()| work(&job))
        };
        let (result, mut effects) = self.session.with_files(tool, &arguments.into_json(), run).await?;
        // A refusal that ended the tool is its error, and need not be told twice. A full share shows there only as
        // a full disk.
        let error = result.as_ref().err().map(ToString::to_string);
        let is_untold =
            |it: &Refusal| it.needs.is_empty() && error.as_ref().is_some_and(|text| !text.contains(&it.reason));
        effects.refusals.retain(is_untold);
        Ok(report::with_effects(self, self.answer(result).await, effects))
    }
}

/// `path` as the shell would take it. Left alone, `~/x` would make a folder called `~`.
pub(super) fn expand(path: &str) -> String {
    match path.strip_prefix('~') {
        Some(rest) if rest.is_empty() || rest.starts_with('/') => format!("{HOME}{rest}"),
        _ => path.to_owned(),
    }
}
