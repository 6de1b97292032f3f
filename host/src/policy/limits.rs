//! How much one call may use.

use std::time::Duration;

const MIB: u64 = 1 << 20;

/// Bounds on one call, children included. A call that passes one is stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// Wall-clock time, sleeping and waiting included. Default: 60 seconds.
    pub time: Duration,
    /// Bytes of guest memory at any one time. Default: 512 MiB.
    pub memory: u64,
    /// Bytes of stdout, stderr, log lines and result together. Default: 64 MiB.
    pub output: u64,
    /// Bytes written to files. Default: 1 GiB.
    pub written: u64,
    /// Files and folders open at any one time. Default: 256.
    pub open_files: u64,
    /// How deep children may nest. Default: 16.
    pub depth: u32,
    /// Bytes in the skill's data folder. Past it a write fails as on a full disk, and the call goes on. Default: 256 MiB.
    pub data: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            time: Duration::from_secs(60),
            memory: 512 * MIB,
            output: 64 * MIB,
            written: 1024 * MIB,
            open_files: 256,
            depth: 16,
            data: 256 * MIB,
        }
    }
}
