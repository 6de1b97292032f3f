//! The guest's numbered streams, and how its WASI files become some.

use wasmtime::component::Resource;
use wasmtime_wasi::p2::StreamError;

use super::bindings::wasm_skill::runtime::sharing;
use super::bindings::wasm_skill::skill0_2_0::descriptors::{self, Access};
use super::{Failure, Guest};
use crate::files::pace::paced;
use crate::files::{Device, FileError, Handle, Open, path};
use crate::sandbox::process::{Channel, SharedFile, Sharer, pipe};
use crate::sandbox::stdio::Source;

type Answer<T> = wasmtime::Result<Result<T, Failure>>;

pub(super) fn not_open(number: u32) -> Failure {
    Failure::NotFound(format!("{number}: Bad file descriptor"))
}

/// `None` for the end of a stream.
fn streamed<T>(result: Result<T, StreamError>) -> Answer<Option<T>> {
    match result {
        Ok(value) => Ok(Ok(Some(value))),
        Err(StreamError::Closed) => Ok(Ok(None)),
        Err(StreamError::Trap(stop)) => Err(stop),
        Err(StreamError::LastOperationFailed(error)) => match error.downcast::<FileError>() {
            Ok(error) => failure(error),
            Err(error) => Ok(Err(Failure::Failed(error.to_string()))),
        },
    }
}

/// In the words of `strerror`. The call's record has the details of a refusal.
fn failure<T>(error: FileError) -> Answer<T> {
    Ok(Err(match error {
        FileError::Stopped(stop) => return Err(stop.into()),
        FileError::Refused(_) => Failure::Refused("Permission denied".into()),
        other => match super::filesystem::reason(&other) {
            missing @ "No such file or directory" => Failure::NotFound(missing.into()),
            reason => Failure::Failed(reason.into()),
        },
    }))
}

impl Guest {
    pub(super) fn channel_of(&self, device: Device) -> Channel {
        match device {
            Device::Null => Channel::Null,
            Device::Zero => Channel::Zero,
            Device::Random => Channel::Random,
            Device::Descriptor(number) => self.process.descriptors.get(number),
        }
    }

    fn add_descriptor(&self, channel: Channel, missing: impl FnOnce() -> Failure) -> Answer<u32> {
        match channel {
            Channel::Closed => Ok(Err(missing())),
            open => Ok(Ok(self.process.descriptors.add(open)?)),
        }
    }
}

impl descriptors::Host for Guest {
    fn pipe(&mut self) -> wasmtime::Result<(u32, u32)> {
        let (reader, writer) = pipe(&self.call.budget);
        Ok((self.process.descriptors.add(reader)?, self.process.descriptors.add(writer)?))
    }

    fn from_bytes(&mut self, bytes: Vec<u8>) -> wasmtime::Result<u32> {
        Ok(self.process.descriptors.add(Channel::Source(Source::counted(bytes, &self.call.budget)?))?)
    }

    async fn open(&mut self, path: String, access: Access) -> Answer<u32> {
        let (call, path) = (self.call.clone(), path::join(&self.process.cwd, &path));
        let how = Open {
            follow: true,
            read: access.contains(Access::READ),
            write: access.intersects(Access::WRITE | Access::APPEND),
            create: access.contains(Access::CREATE),
            truncate: access.contains(Access::TRUNCATE),
            ..Open::default()
        };
        let channel = match paced(move || call.files.open(&path, how)).await {
            Ok(Handle::File(file)) => {
                Channel::File(SharedFile::new(file, (!access.contains(Access::APPEND)).then_some(0)))
            }
            Ok(Handle::Device(device)) => self.channel_of(device),
            Ok(Handle::Folder { .. }) => return failure(std::io::ErrorKind::IsADirectory.into()),
            Err(error) => return failure(error),
        };
        self.add_descriptor(channel, || Failure::NotFound("No such file or directory".into()))
    }

    fn duplicate(&mut self, number: u32, to: Option<u32>) -> Answer<u32> {
        match (self.process.descriptors.get(number), to) {
            (Channel::Closed, _) => Ok(Err(not_open(number))),
            (channel, None) => Ok(Ok(self.process.descriptors.add(channel)?)),
            (channel, Some(to)) => Ok(Ok(self.process.descriptors.set(to, channel).map(|()| to)?)),
        }
    }

    fn close(&mut self, number: u32) -> wasmtime::Result<()> {
        self.process.descriptors.close(number);
        Ok(())
    }

    fn list_open(&mut self) -> wasmtime::Result<Vec<u32>> {
        Ok(self.process.descriptors.all().into_iter().map(|(number, _)| number).collect())
    }

    fn read(&mut self, number: u32, most: u32, until: Option<u8>) -> Answer<Option<Vec<u8>>> {
        let read = streamed(self.process.descriptors.get(number).read(most as usize, until))?;
        Ok(read.map(|bytes| bytes.map_or(Some(Vec::new()), |bytes| (!bytes.is_empty()).then(|| bytes.into()))))
    }

    async fn write(&mut self, number: u32, mut bytes: Vec<u8>) -> Answer<Option<u32>> {
        let channel = self.process.descriptors.get(number);
        let write = async {
            bytes.truncate(channel.room()?);
            let count = bytes.len() as u32;
            if count > 0 {
                channel.write(bytes.into())?;
                channel.settle().await?;
            }
            Ok(count)
        };
        streamed(write.await)
    }
}

impl sharing::Host for Guest {
    fn share_examined(&mut self, position: Option<u64>) -> Answer<u32> {
        let handle = self.locks.last_examined.unwrap_or(u32::MAX);
        let channel = match self.table.get(&Resource::<Handle>::new_borrow(handle)) {
            Ok(Handle::Device(device)) => self.channel_of(*device),
            Ok(Handle::File(file)) if position.is_none() => Channel::File(SharedFile::new(file.clone(), None)),
            Ok(Handle::File(file)) => {
                let fresh = || Sharer::new(SharedFile::new(file.clone(), position));
                let sharer = self.sharers.entry(handle).or_insert_with(fresh);
                sharer.stand_at(position.unwrap_or(0));
                Channel::File(sharer.shared.clone())
            }
            _ => Channel::Closed,
        };
        self.add_descriptor(channel, || Failure::Failed("only a file or a pipe can be shared".into()))
    }

    fn position_of_examined(&mut self, position: u64) -> wasmtime::Result<Option<u64>> {
        let sharer = self.locks.last_examined.and_then(|handle| self.sharers.get(&handle));
        Ok(sharer.inspect(|sharer| sharer.stand_at(position)).map(|sharer| sharer.catch_up()))
    }

    fn widen_pipes(&mut self) -> wasmtime::Result<()> {
        for (_, channel) in self.process.descriptors.all() {
            if let Channel::Reader(pipe) = channel {
                pipe.widen();
            }
        }
        Ok(())
    }
}
