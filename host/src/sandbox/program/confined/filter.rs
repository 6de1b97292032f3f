//! The system calls that namespaces do not contain, or that would hold memory which nobody counts.

use std::collections::BTreeMap;

use seccompiler::{BackendError, BpfProgram, SeccompAction, SeccompFilter, SeccompRule};
use seccompiler::{SeccompCmpArgLen, SeccompCmpOp, SeccompCondition};

const REFUSED: [libc::c_long; 12] = [
    // The user's keyrings.
    libc::SYS_add_key,
    libc::SYS_keyctl,
    libc::SYS_request_key,
    // Large parts of the kernel that ordinary programs do without. A ring could also make any kind of socket.
    libc::SYS_bpf,
    libc::SYS_io_uring_setup,
    libc::SYS_perf_event_open,
    libc::SYS_userfaultfd,
    libc::SYS_syslog,
    // Memory that belongs to no process.
    libc::SYS_memfd_create,
    libc::SYS_memfd_secret,
    libc::SYS_msgget,
    libc::SYS_shmget,
];
/// Others, such as a virtual machine's sockets to its host, pass through a network namespace.
const SOCKETS: [libc::c_int; 4] = [libc::AF_UNIX, libc::AF_INET, libc::AF_INET6, libc::AF_NETLINK];
/// On x86-64, each call has a second number with this bit.
const X32: i64 = 0x4000_0000;

/// The filter as bubblewrap reads it. A refused call fails as on a kernel that lacks it.
pub(super) fn compile() -> Result<Vec<u8>, BackendError> {
    let is_not = |family| SeccompCondition::new(0, SeccompCmpArgLen::Dword, SeccompCmpOp::Ne, family as u64);
    let other_socket = SeccompRule::new(SOCKETS.into_iter().map(is_not).collect::<Result<_, _>>()?)?;
    let mut rules = BTreeMap::new();
    for (call, when) in
        REFUSED.map(|call| (call, Vec::new())).into_iter().chain([(libc::SYS_socket, vec![other_socket])])
    {
        rules.insert(call | X32, when.clone());
        rules.insert(call, when);
    }
    let refuse = SeccompAction::Errno(libc::ENOSYS as u32);
    let filter = SeccompFilter::new(rules, SeccompAction::Allow, refuse, std::env::consts::ARCH.try_into()?)?;
    let mut bytes = Vec::new();
    for step in BpfProgram::try_from(filter)? {
        bytes.extend(step.code.to_ne_bytes().into_iter().chain([step.jt, step.jf]).chain(step.k.to_ne_bytes()));
    }
    Ok(bytes)
}
