//! Keeping slow file work off the threads that run other calls.
//!
//! Most operations take microseconds, far less than a hand-over to another thread. So each is first tried in a hurry.
//! One that meets slow work gives up at [`slow`], before it has changed anything, and starts again where it may block.

use std::cell::Cell;

use parking_lot::{Mutex, MutexGuard};

use super::{FileError, Result};

/// Copying more than this is slow.
const QUICK_BYTES: u64 = 256 << 10;
/// Going through more names than this is slow.
pub(super) const QUICK_NAMES: usize = 256;

thread_local! {
    static IS_HURRIED: Cell<bool> = const { Cell::new(false) };
}

/// Comes before work that may take long. What the operation has done so far must be harmless to do again.
pub(super) fn slow() -> Result<()> {
    if IS_HURRIED.get() { Err(FileError::Slow) } else { Ok(()) }
}

/// Comes before copying or freeing this many bytes.
pub(crate) fn slow_above(bytes: u64) -> Result<()> {
    if bytes > QUICK_BYTES { slow() } else { Ok(()) }
}

/// Locks a mutex that slow work may hold.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> Result<MutexGuard<'_, T>> {
    match mutex.try_lock() {
        Some(guard) => Ok(guard),
        None => slow().map(|()| mutex.lock()),
    }
}

/// Runs `work`, which fails with [`FileError::Slow`] rather than take long.
pub(crate) fn hurried<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    struct Relax;
    impl Drop for Relax {
        fn drop(&mut self) {
            IS_HURRIED.set(false);
        }
    }
    IS_HURRIED.set(true);
    let _relax = Relax;
    work()
}

/// Runs `work` here if it is quick, and otherwise on a thread that may block.
pub(crate) async fn paced<T: Send + 'static>(work: impl Fn() -> Result<T> + Send + 'static) -> Result<T> {
    match hurried(&work) {
        Err(FileError::Slow) => tokio::task::spawn_blocking(work).await.map_err(std::io::Error::from)?,
        done => done,
    }
}
