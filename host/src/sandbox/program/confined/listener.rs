//! The socket at which a confined program, whose network holds nothing else, finds the host's proxy.

use std::fs::File;
use std::io::{self, IoSlice};
use std::mem::MaybeUninit;
use std::net::{Ipv4Addr, SocketAddrV4, TcpListener};
use std::os::fd::{AsFd, AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Command;

use rustix::net::{self, AddressFamily, SendAncillaryBuffer, SendAncillaryMessage, SendFlags, SocketType};
use rustix::process::Pid;
use rustix::thread::{LinkNameSpaceType, move_into_link_name_space};

use super::descriptors;

/// Below the range from which the kernel picks ports, and no usual service's.
pub(super) const PORT: u16 = 31280;

/// Listens in the network of the process `sandbox`. Only a process with one thread may enter that, so a child of the
/// host makes the socket and hands it over. It ends before it would run `unused`.
pub(super) fn open(sandbox: Pid, mut unused: Command) -> io::Result<TcpListener> {
    let network = File::open(format!("/proc/{}/ns/net", sandbox.as_raw_nonzero()))?;
    // SAFETY: the descriptor is open, and this request takes no argument.
    let owner = match unsafe { libc::ioctl(network.as_raw_fd(), libc::NS_GET_USERNS) } {
        -1 => return Err(io::Error::last_os_error()),
        // SAFETY: the kernel has just made this descriptor, and nothing else has it.
        descriptor => unsafe { OwnedFd::from_raw_fd(descriptor) },
    };
    let (ours, theirs) = UnixStream::pair()?;
    let listen = move || {
        move_into_link_name_space(owner.as_fd(), Some(LinkNameSpaceType::User))?;
        move_into_link_name_space(network.as_fd(), Some(LinkNameSpaceType::Network))?;
        let socket = net::socket(AddressFamily::INET, SocketType::STREAM, None)?;
        // Loopback is the only interface there, and may not be up yet.
        net::bind(&socket, &SocketAddrV4::new(Ipv4Addr::UNSPECIFIED, PORT))?;
        net::listen(&socket, 128)?;
        let (mut space, sent) = ([MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))], [socket.as_fd()]);
        let mut control = SendAncillaryBuffer::new(&mut space);
        control.push(SendAncillaryMessage::ScmRights(&sent));
        net::sendmsg(&theirs, &[IoSlice::new(&[0])], &mut control, SendFlags::empty())?;
        // SAFETY: this ends only the child, and runs none of the host's handlers.
        unsafe { libc::_exit(0) }
    };
    // SAFETY: between fork and exit the closure makes only system calls, and neither allocates nor locks.
    unsafe { unused.pre_exec(listen) };
    unused.status()?;
    let listener = TcpListener::from(descriptors::receive(&ours)?);
    listener.set_nonblocking(true)?;
    Ok(listener)
}
