//! Makes one of this thread's writes to the disk go wrong, for the tests that try each in turn.

use std::cell::Cell;
use std::io::{self, ErrorKind};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    /// That write fails, and later ones work.
    Error(ErrorKind),
    /// Neither that write nor any later one happens, which is all that the disk sees of a kill.
    Kill,
}

thread_local! {
    /// The fault, and how many writes come before it.
    static PLANNED: Cell<Option<(Fault, isize)>> = const { Cell::new(None) };
}

/// Runs `work` with a fault at the write of this number. Returns whether it got that far.
pub fn with_fault(fault: Fault, number: isize, work: impl FnOnce()) -> bool {
    PLANNED.set(Some((fault, number)));
    work();
    PLANNED.take().is_some_and(|(_, before)| before < 0)
}

pub fn step() -> io::Result<()> {
    let Some((fault, before)) = PLANNED.get() else { return Ok(()) };
    PLANNED.set(Some((fault, before - 1)));
    match fault {
        Fault::Error(kind) if before == 0 => Err(kind.into()),
        Fault::Kill if before <= 0 => Err(io::Error::other("killed")),
        _ => Ok(()),
    }
}
