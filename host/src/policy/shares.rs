//! How much of one host each of its clients may have.

const MIB: u64 = 1 << 20;
const GIB: u64 = 1 << 30;

/// Bounds on the sessions that [name a client](super::Policy::client). Sizes are in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Shares {
    /// Calls of one client that run at once. Default: 8.
    pub calls: u32,
    /// Calls of one client that wait for those. A further one fails with [`Error::Busy`](crate::Error::Busy).
    /// Default: 64.
    pub waiting: u32,
    /// Guest memory and output of one client's calls together, but never less than one call may have. Default: 1 GiB.
    pub memory: u64,
    /// The same for all clients. The last quarter is kept for those who hold little. Default: 4 GiB.
    pub total_memory: u64,
    /// Long results that are kept on disk for one client's model to read on in. Default: 64 MiB.
    pub results: u64,
    /// One client's workspace, `/tmp`, `$HOME` and kept results. Past it, a write fails. Default: 4 GiB.
    pub disk: u64,
    /// Clients' writes fail while the disk has less than this free. Default: 128 MiB.
    pub keep_free: u64,
    /// The undo history of one workspace, with a client or without. Default: 2 GiB.
    pub undo: u64,
    /// That of all workspaces. Past it, the longest histories are shortened. Default: 64 GiB.
    pub total_undo: u64,
}

impl Default for Shares {
    fn default() -> Self {
        Self {
            calls: 8,
            waiting: 64,
            memory: GIB,
            total_memory: 4 * GIB,
            results: 64 * MIB,
            disk: 4 * GIB,
            keep_free: 128 * MIB,
            undo: 2 * GIB,
            total_undo: 64 * GIB,
        }
    }
}

/// What a host's calls are using at one moment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Load {
    /// Calls that have a place.
    pub running: u32,
    /// Calls that wait for one.
    pub waiting: u32,
    /// Bytes of guest memory and output that clients' calls hold.
    pub memory: u64,
    /// Whether a client that has nothing running has been waiting for over a second. New work should be turned away.
    pub is_overloaded: bool,
}
