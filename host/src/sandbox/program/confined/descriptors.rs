//! Descriptors that pass between the host and its helpers.

use std::fs::File;
use std::io::{self, IoSliceMut, Seek, Write};
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;

use rustix::fs::{MemfdFlags, SealFlags, fcntl_add_seals, memfd_create};
use rustix::net::{RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, recvmsg};

/// A file with no name that nobody can change, even by opening it again through `/proc`.
pub(in crate::sandbox::program) fn sealed(bytes: &[u8]) -> io::Result<File> {
    let mut file = File::from(memfd_create("wasm-skill", MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING)?);
    file.write_all(bytes)?;
    file.rewind()?;
    fcntl_add_seals(&file, SealFlags::SEAL | SealFlags::WRITE | SealFlags::GROW | SealFlags::SHRINK)?;
    Ok(file)
}

/// The descriptor that a helper, which has ended, sent over `socket`.
pub(super) fn receive(socket: &UnixStream) -> io::Result<OwnedFd> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    let flags = RecvFlags::CMSG_CLOEXEC | RecvFlags::DONTWAIT;
    recvmsg(socket, &mut [IoSliceMut::new(&mut [0])], &mut control, flags)?;
    let first = |message| if let RecvAncillaryMessage::ScmRights(mut sent) = message { sent.next() } else { None };
    control.drain().find_map(first).ok_or_else(|| io::Error::other("the helper sent nothing"))
}
