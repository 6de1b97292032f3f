//! The numbered streams of one process.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;

use super::Channel;
use crate::policy::{Budget, Meter, Share, Stop};

/// Scripts choose lower numbers themselves.
const FIRST_NEW: u32 = 256;
const MAX_OPEN: usize = 4096;
/// About what an entry and an empty pipe take.
const ENTRY_BYTES: u64 = 1 << 10;

/// A clone shares them.
#[derive(Clone)]
pub(crate) struct Descriptors {
    open: Arc<Mutex<BTreeMap<u32, (Channel, Share)>>>,
    memory: Arc<Meter>,
}

impl Descriptors {
    pub fn empty(budget: &Budget) -> Self {
        Self { open: Arc::default(), memory: budget.memory.clone() }
    }

    /// Stdin, stdout and stderr.
    pub fn standard(budget: &Budget, channels: [Channel; 3]) -> Self {
        let descriptors = Self::empty(budget);
        descriptors.open.lock().extend((0..).zip(channels.map(|channel| (channel, budget.memory.share()))));
        descriptors
    }

    pub fn get(&self, number: u32) -> Channel {
        self.open.lock().get(&number).map_or(Channel::Closed, |(channel, _)| channel.clone())
    }

    pub fn set(&self, number: u32, channel: Channel) -> Result<(), Stop> {
        let (mut open, mut memory) = (self.open.lock(), self.memory.share());
        if open.len() >= MAX_OPEN {
            return Err(Stop::Trap(format!(
                "it holds {MAX_OPEN} descriptors; have it close those that it is done with"
            )));
        }
        memory.grow(ENTRY_BYTES)?;
        open.insert(number, (channel, memory));
        Ok(())
    }

    /// Gives the new number.
    pub fn add(&self, channel: Channel) -> Result<u32, Stop> {
        let taken = self.open.lock().range(FIRST_NEW..).zip(FIRST_NEW..).take_while(|((it, _), n)| *it == n).count();
        let number = FIRST_NEW + taken as u32;
        self.set(number, channel).map(|()| number)
    }

    pub fn close(&self, number: u32) {
        self.open.lock().remove(&number);
    }

    pub fn close_all(&self) {
        self.open.lock().clear();
    }

    pub fn all(&self) -> Vec<(u32, Channel)> {
        self.open.lock().iter().map(|(number, (channel, _))| (*number, channel.clone())).collect()
    }
}
