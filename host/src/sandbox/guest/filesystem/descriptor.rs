//! What a guest can do with an open file or folder.

use std::sync::Arc;

use wasmtime::component::Resource;
use wasmtime_wasi::p2::bindings::filesystem::types::{
    self, Advice, DescriptorFlags, DescriptorStat, DescriptorType, DirectoryEntryStream, ErrorCode, MetadataHashValue,
    NewTimestamp, OpenFlags, PathFlags,
};
use wasmtime_wasi::p2::{DynInputStream, DynOutputStream, FsError, FsResult};

use super::convert::time;
use super::{Listing, cast};
use crate::files::pace::paced;
use crate::files::{Device, FileError, Files, Handle, Open, OpenFile, Stat, path};
use crate::sandbox::guest::Guest;
use crate::sandbox::guest::streams::Target;
use crate::sandbox::process::{Channel, SharedFile, Sharer};
use crate::sandbox::stdio::CHUNK;

type Fd = Resource<types::Descriptor>;

impl Guest {
    fn handle(&self, fd: &Fd) -> FsResult<&Handle> {
        Ok(self.table.get(&cast(fd))?)
    }

    fn file(&self, fd: &Fd) -> FsResult<&Arc<OpenFile>> {
        match self.handle(fd)? {
            Handle::File(file) => Ok(file),
            Handle::Folder { .. } => Err(ErrorCode::IsDirectory.into()),
            Handle::Device(_) => Err(ErrorCode::InvalidSeek.into()),
        }
    }

    /// The absolute path of `relative` in the folder `fd`.
    fn at(&self, fd: &Fd, relative: &str) -> FsResult<String> {
        match self.handle(fd)? {
            Handle::Folder { .. } if relative.is_empty() => Err(ErrorCode::NoEntry.into()),
            Handle::Folder { path, stands_for_root } => {
                if *stands_for_root {
                    self.call.files.explain_if_absolute(path, relative);
                }
                Ok(path::join(path, relative))
            }
            _ => Err(ErrorCode::NotDirectory.into()),
        }
    }

    /// Runs an operation that may turn out to be slow.
    fn on_files<T: Send + 'static, Work>(&self, work: Work) -> impl Future<Output = FsResult<T>> + use<T, Work>
    where
        Work: Fn(&Files) -> Result<T, FileError> + Send + 'static,
    {
        let call = self.call.clone();
        async move { Ok(paced(move || work(&call.files)).await?) }
    }

    fn stat_handle(&self, fd: &Fd) -> FsResult<Stat> {
        Ok(match self.handle(fd)? {
            Handle::File(file) => file.stat()?,
            Handle::Folder { path, .. } => self.call.files.stat(path, true)?,
            Handle::Device(device) => Stat::of_device(*device),
        })
    }

    /// Opening `/dev/fd/N` copies that descriptor. A file that the guest has itself shared comes back as a file.
    fn open_descriptor(&mut self, number: u32) -> FsResult<Fd> {
        let is_own = |shared| number > 2 && self.sharers.values().any(|sharer| Arc::ptr_eq(&sharer.shared, shared));
        match &self.process.descriptors.get(number) {
            Channel::Closed => Err(ErrorCode::NoEntry.into()),
            Channel::File(shared) if is_own(shared) => {
                let handle = self.table.push(Handle::File(shared.file.clone()))?;
                self.sharers.insert(handle.rep(), Sharer::new(shared.clone()));
                Ok(cast(&handle))
            }
            channel => {
                let copy = self.process.descriptors.add(channel.clone()).map_err(FsError::trap)?;
                Ok(cast(&self.table.push(Handle::Device(Device::Descriptor(copy)))?))
            }
        }
    }

    /// With no `position` it appends.
    fn target(&self, fd: &Fd, position: Option<u64>) -> FsResult<Target> {
        Ok(match self.handle(fd)? {
            Handle::Device(Device::Descriptor(number)) => Target::Number(*number),
            Handle::Device(device) => Target::Channel(self.channel_of(*device)),
            _ => Target::Channel(Channel::File(SharedFile::new(self.file(fd)?.clone(), position))),
        })
    }

    fn output_at(&mut self, fd: &Fd, position: Option<u64>) -> FsResult<Resource<DynOutputStream>> {
        if matches!(self.handle(fd)?, Handle::File(file) if !file.writable) {
            return Err(ErrorCode::BadDescriptor.into());
        }
        let target = match self.sharers.get(&fd.rep()).zip(position) {
            Some((sharer, position)) => {
                sharer.stand_at(position);
                Target::Sharer(sharer.clone())
            }
            None => self.target(fd, position)?,
        };
        Ok(self.table.push(self.output(target))?)
    }
}

fn follows(flags: PathFlags) -> bool {
    flags.contains(PathFlags::SYMLINK_FOLLOW)
}

impl types::HostDescriptor for Guest {
    async fn open_at(
        &mut self,
        fd: Fd,
        how: PathFlags,
        path: String,
        open: OpenFlags,
        to: DescriptorFlags,
    ) -> FsResult<Fd> {
        let options = Open {
            follow: follows(how),
            read: to.contains(DescriptorFlags::READ),
            write: to.contains(DescriptorFlags::WRITE),
            create: open.contains(OpenFlags::CREATE),
            exclusive: open.contains(OpenFlags::EXCLUSIVE),
            truncate: open.contains(OpenFlags::TRUNCATE),
            folder: open.contains(OpenFlags::DIRECTORY),
        };
        let path = self.at(&fd, &path)?;
        let handle = self.on_files(move |files| files.open(&path, options)).await?;
        match handle {
            Handle::Device(Device::Descriptor(number)) => self.open_descriptor(number),
            other => Ok(cast(&self.table.push(other)?)),
        }
    }

    fn drop(&mut self, fd: Fd) -> wasmtime::Result<()> {
        self.sharers.remove(&fd.rep());
        if let Handle::Device(Device::Descriptor(number)) = self.table.delete::<Handle>(cast(&fd))? {
            self.process.descriptors.close(number);
        }
        Ok(())
    }

    fn read_via_stream(&mut self, fd: Fd, offset: u64) -> FsResult<Resource<DynInputStream>> {
        Ok(self.table.push(self.input(self.target(&fd, Some(offset))?))?)
    }

    fn write_via_stream(&mut self, fd: Fd, offset: u64) -> FsResult<Resource<DynOutputStream>> {
        self.output_at(&fd, Some(offset))
    }

    fn append_via_stream(&mut self, fd: Fd) -> FsResult<Resource<DynOutputStream>> {
        self.output_at(&fd, None)
    }

    async fn read(&mut self, fd: Fd, length: u64, offset: u64) -> FsResult<(Vec<u8>, bool)> {
        let bytes = self.file(&fd)?.read_at(offset, length.min(CHUNK as u64) as usize)?;
        let at_end = bytes.is_empty() && length > 0;
        Ok((bytes, at_end))
    }

    async fn write(&mut self, fd: Fd, bytes: Vec<u8>, offset: u64) -> FsResult<u64> {
        let file = self.file(&fd)?.clone();
        Ok(paced(move || file.write_at(Some(offset), &bytes).map(|()| bytes.len() as u64)).await?)
    }

    async fn set_size(&mut self, fd: Fd, size: u64) -> FsResult<()> {
        let file = self.file(&fd)?.clone();
        paced(move || file.set_len(size)).await?;
        self.sharers.get(&fd.rep()).inspect(|sharer| sharer.cut_at(size));
        Ok(())
    }

    async fn advise(&mut self, fd: Fd, _offset: u64, _length: u64, _advice: Advice) -> FsResult<()> {
        self.handle(&fd).map(drop)
    }

    async fn sync(&mut self, fd: Fd) -> FsResult<()> {
        let Handle::File(file) = self.handle(&fd)? else { return Ok(()) };
        let file = file.clone();
        Ok(paced(move || file.sync()).await?)
    }

    async fn sync_data(&mut self, fd: Fd) -> FsResult<()> {
        self.sync(fd).await
    }

    async fn get_flags(&mut self, fd: Fd) -> FsResult<DescriptorFlags> {
        let flag = |set: bool, flag| if set { flag } else { DescriptorFlags::empty() };
        Ok(match self.handle(&fd)? {
            Handle::File(file) => {
                flag(file.readable, DescriptorFlags::READ) | flag(file.writable, DescriptorFlags::WRITE)
            }
            Handle::Folder { .. } => DescriptorFlags::READ | DescriptorFlags::MUTATE_DIRECTORY,
            Handle::Device(_) => DescriptorFlags::READ | DescriptorFlags::WRITE,
        })
    }

    async fn get_type(&mut self, fd: Fd) -> FsResult<DescriptorType> {
        Ok(match self.handle(&fd)? {
            Handle::File(_) => DescriptorType::RegularFile,
            Handle::Folder { .. } => DescriptorType::Directory,
            Handle::Device(_) => DescriptorType::CharacterDevice,
        })
    }

    async fn stat(&mut self, fd: Fd) -> FsResult<DescriptorStat> {
        self.locks.last_examined = Some(fd.rep());
        Ok(self.stat_handle(&fd)?.into())
    }

    async fn stat_at(&mut self, fd: Fd, how: PathFlags, path: String) -> FsResult<DescriptorStat> {
        let stat = self.call.files.stat(&self.at(&fd, &path)?, follows(how))?;
        if stat.device.is_some_and(|device| matches!(self.channel_of(device), Channel::Closed)) {
            return Err(ErrorCode::NoEntry.into());
        }
        Ok(stat.into())
    }

    async fn metadata_hash(&mut self, fd: Fd) -> FsResult<MetadataHashValue> {
        Ok(self.stat_handle(&fd)?.into())
    }

    async fn metadata_hash_at(&mut self, fd: Fd, how: PathFlags, path: String) -> FsResult<MetadataHashValue> {
        Ok(self.call.files.stat(&self.at(&fd, &path)?, follows(how))?.into())
    }

    async fn is_same_object(&mut self, a: Fd, b: Fd) -> wasmtime::Result<bool> {
        Ok(matches!((self.stat_handle(&a), self.stat_handle(&b)), (Ok(a), Ok(b)) if a.id == b.id))
    }

    async fn set_times(&mut self, fd: Fd, accessed: NewTimestamp, modified: NewTimestamp) -> FsResult<()> {
        let (accessed, modified) = (time(accessed)?, time(modified)?);
        let (path, follow) = match self.handle(&fd)? {
            Handle::File(file) if file.writable => {
                let file = file.clone();
                return Ok(paced(move || file.set_times(accessed, modified)).await?);
            }
            Handle::File(file) => (file.path(), false),
            Handle::Folder { path, .. } => (path.clone(), true),
            Handle::Device(_) => return Ok(()),
        };
        self.on_files(move |files| files.set_times(&path, follow, accessed, modified)).await
    }

    async fn set_times_at(
        &mut self,
        fd: Fd,
        how: PathFlags,
        path: String,
        a: NewTimestamp,
        m: NewTimestamp,
    ) -> FsResult<()> {
        let (path, accessed, modified) = (self.at(&fd, &path)?, time(a)?, time(m)?);
        self.on_files(move |files| files.set_times(&path, follows(how), accessed, modified)).await
    }

    async fn read_directory(&mut self, fd: Fd) -> FsResult<Resource<DirectoryEntryStream>> {
        let path = self.at(&fd, ".")?;
        let entries = self.on_files(move |files| files.list(&path)).await?;
        let mut memory = self.call.budget.memory.share();
        let size = size_of_val(&entries[..]) + entries.iter().map(|(name, _)| name.len()).sum::<usize>();
        memory.grow(size as u64).map_err(FsError::trap)?;
        Ok(cast(&self.table.push(Listing { entries: entries.into_iter(), _memory: memory })?))
    }

    async fn create_directory_at(&mut self, fd: Fd, path: String) -> FsResult<()> {
        let path = self.at(&fd, &path)?;
        self.on_files(move |files| files.create_dir(&path)).await
    }

    async fn remove_directory_at(&mut self, fd: Fd, path: String) -> FsResult<()> {
        let path = self.at(&fd, &path)?;
        self.on_files(move |files| files.remove_dir(&path)).await
    }

    async fn unlink_file_at(&mut self, fd: Fd, path: String) -> FsResult<()> {
        let path = self.at(&fd, &path)?;
        self.on_files(move |files| files.remove_file(&path)).await
    }

    async fn rename_at(&mut self, fd: Fd, from: String, to_fd: Fd, to: String) -> FsResult<()> {
        let (from, to) = (self.at(&fd, &from)?, self.at(&to_fd, &to)?);
        self.on_files(move |files| files.rename(&from, &to)).await
    }

    async fn link_at(&mut self, fd: Fd, how: PathFlags, from: String, to_fd: Fd, to: String) -> FsResult<()> {
        let (from, to) = (self.at(&fd, &from)?, self.at(&to_fd, &to)?);
        self.on_files(move |files| files.hard_link(&from, follows(how), &to)).await
    }

    async fn symlink_at(&mut self, fd: Fd, target: String, path: String) -> FsResult<()> {
        let path = self.at(&fd, &path)?;
        self.on_files(move |files| files.symlink(&target, &path)).await
    }

    async fn readlink_at(&mut self, fd: Fd, path: String) -> FsResult<String> {
        Ok(self.call.files.read_link(&self.at(&fd, &path)?)?)
    }
}
