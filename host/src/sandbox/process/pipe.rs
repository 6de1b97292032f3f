//! A bounded pipe between processes. What it holds counts as the call's memory.

use std::collections::VecDeque;
use std::sync::Arc;

use bytes::Bytes;
use tokio::sync::watch;
use wasmtime_wasi::p2::{StreamError, StreamResult};

use super::Channel;
use crate::policy::{Budget, Share, Stop};

const CAPACITY: usize = 64 << 10;

struct State {
    bytes: VecDeque<u8>,
    capacity: usize,
    /// Covers the most that `bytes` has held.
    memory: Share,
    is_read: bool,
    is_written: bool,
}

type Pipe = watch::Sender<State>;

pub(crate) struct Reader(Pipe);
pub(crate) struct Writer(Pipe);

/// The end to read, and the end to write.
pub(in crate::sandbox) fn pipe(budget: &Budget) -> (Channel, Channel) {
    let memory = budget.memory.share();
    let pipe = Pipe::new(State { bytes: VecDeque::new(), capacity: CAPACITY, memory, is_read: true, is_written: true });
    (Channel::Reader(Arc::new(Reader(pipe.clone()))), Channel::Writer(Arc::new(Writer(pipe))))
}

fn change<T: Default>(pipe: &Pipe, change: impl FnOnce(&mut State) -> T) -> T {
    let mut result = T::default();
    pipe.send_modify(|state| result = change(state));
    result
}

async fn wait_for(pipe: &Pipe, condition: impl FnMut(&State) -> bool) {
    // The sender is `pipe` itself, so the channel cannot close.
    let _ = pipe.subscribe().wait_for(condition).await;
}

impl State {
    fn make_room(&mut self, count: usize) -> Result<(), Stop> {
        self.memory.grow(((self.bytes.len() + count) as u64).saturating_sub(self.memory.amount()))
    }
}

impl Reader {
    pub fn read(&self, most: usize, until: Option<u8>) -> StreamResult<Bytes> {
        let (is_empty, is_written) = {
            let state = self.0.borrow();
            (state.bytes.is_empty(), state.is_written)
        };
        if is_empty {
            return if is_written { Ok(Bytes::new()) } else { Err(StreamError::Closed) };
        }
        Ok(change(&self.0, |state| {
            let waiting = state.bytes.as_slices().0;
            let taken = Bytes::copy_from_slice(super::channel::record(waiting, most, until));
            state.bytes.drain(..taken.len());
            taken
        }))
    }

    pub async fn readable(&self) {
        wait_for(&self.0, |state| !state.bytes.is_empty() || !state.is_written).await;
    }

    /// Puts back what was read last.
    #[cfg(unix)]
    pub fn unread(&self, bytes: &[u8]) -> Result<(), Stop> {
        let put_back = |state: &mut State| {
            state.make_room(bytes.len())?;
            state.bytes.extend(bytes);
            state.bytes.rotate_right(bytes.len());
            Ok(())
        };
        change(&self.0, |state| put_back(state).err()).map_or(Ok(()), Err)
    }

    /// From now on only the call's memory bounds it.
    pub fn widen(&self) {
        change(&self.0, |state| state.capacity = usize::MAX);
    }
}

impl Writer {
    pub fn room(&self) -> StreamResult<usize> {
        let state = self.0.borrow();
        state.is_read.then(|| state.capacity.saturating_sub(state.bytes.len()).min(CAPACITY)).ok_or(StreamError::Closed)
    }

    /// Takes all of `bytes`, since another writer may have used the room that this one was promised.
    pub fn write(&self, bytes: &[u8]) -> StreamResult<()> {
        self.room()?;
        let refusal = change(&self.0, |state| state.make_room(bytes.len()).map(|()| state.bytes.extend(bytes)).err());
        refusal.map_or(Ok(()), |stop| Err(StreamError::Trap(stop.into())))
    }

    pub async fn writable(&self) {
        wait_for(&self.0, |state| state.bytes.len() < state.capacity || !state.is_read).await;
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        change(&self.0, |state| state.is_read = false);
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        change(&self.0, |state| state.is_written = false);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn random_reads_and_writes_keep_every_byte_in_order() {
        for seed in 0..50 {
            let (mut rng, budget) = (fastrand::Rng::with_seed(seed), Budget::unlimited());
            let (reader, writer) = pipe(&budget);
            let (mut sent, mut received) = (Vec::new(), Vec::new());
            for _ in 0..200 {
                let bytes: Vec<u8> = (0..rng.usize(..=writer.room().unwrap().min(9000))).map(|_| rng.u8(..)).collect();
                writer.write(bytes.clone().into()).unwrap();
                sent.extend(bytes);
                let until = rng.bool().then_some(b'\n');
                let taken = reader.read(rng.usize(1..9000), until).unwrap();
                assert!(until.is_none() || !taken.iter().rev().skip(1).any(|byte| *byte == b'\n'), "seed {seed}");
                received.extend(taken);
            }
            assert!(budget.memory.peak() <= CAPACITY as u64);
            drop(writer);
            while let Ok(bytes) = reader.read(CAPACITY, None) {
                received.extend(bytes);
            }
            assert!(sent == received, "seed {seed}");
        }
    }
}
