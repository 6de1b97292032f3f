//! The processes of one call, and what joins them.
//!
//! Each has a table of `descriptors`, whose entries are `channel`s: a `pipe`'s end, a `shared_file` or one of the call's
//! own streams. The `family` runs them all, and `life` is what a parent knows of a child.

mod channel;
mod descriptors;
mod family;
mod life;
mod pipe;
mod shared_file;

use std::sync::Arc;

pub(crate) use self::channel::Channel;
pub(crate) use self::descriptors::Descriptors;
pub(crate) use self::family::Family;
pub(super) use self::family::{MAX_GUESTS, spawn};
pub(super) use self::life::{Fate, Life};
pub(super) use self::pipe::pipe;
pub(super) use self::shared_file::{SharedFile, Sharer};
use super::Call;
use crate::Error;

/// What one guest or program starts with. A clone is the same process.
#[derive(Clone)]
pub(crate) struct Process {
    /// The program, then its arguments.
    pub args: Vec<String>,
    pub env: Vec<(String, String)>,
    /// An absolute guest path.
    pub cwd: String,
    pub descriptors: Descriptors,
    /// How many ancestors it has.
    pub depth: u32,
    pub(super) life: Arc<Life>,
}

impl Process {
    /// One that has no parent.
    pub fn first(args: Vec<String>, env: Vec<(String, String)>, cwd: String, descriptors: Descriptors) -> Self {
        Self { args, env, cwd, descriptors, depth: 0, life: Arc::default() }
    }

    /// One that works for the host, and so runs on while the call's clock stands still.
    pub fn helper(name: &str, descriptors: Descriptors) -> Self {
        Self {
            life: Arc::new(Life::of_helper()),
            ..Self::first(vec![name.into()], Vec::new(), "/".into(), descriptors)
        }
    }

    /// Runs a child with these standard streams to its end.
    pub async fn run_child(
        &self,
        call: &Arc<Call>,
        args: Vec<String>,
        env: Vec<(String, String)>,
        cwd: String,
        channels: [Channel; 3],
    ) -> Result<u8, Error> {
        let (_, child) = spawn(call, self, args, env, cwd, Descriptors::standard(&call.budget, channels)).await?;
        let _waiting = self.life.waiting();
        child.ending().await;
        match child.take_fate() {
            Some(Fate::Exited(status)) => Ok(status),
            Some(Fate::Failed(error)) => Err(error),
            // Only together with this process.
            Some(Fate::Killed(_)) | None => Ok(137),
        }
    }

    /// Lets the parent go on. This must come before anything that may wait for the parent.
    pub fn announce_start(&self) {
        self.life.announce_start();
    }
}
