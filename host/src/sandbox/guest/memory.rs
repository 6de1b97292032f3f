//! Counting a guest's memories and tables against the call's limit.

use wasmtime::{ResourceLimiter, Result};

use crate::policy::Share;

pub(in crate::sandbox) struct Memory(pub Share);

impl Memory {
    /// Passing the limit stops the call: a guest that sees a failed allocation rarely says so clearly.
    fn grow(&mut self, current: usize, desired: usize, maximum: Option<usize>, unit: usize) -> Result<bool> {
        if maximum.is_some_and(|maximum| desired > maximum) {
            return Ok(false);
        }
        self.0.grow(desired.saturating_sub(current).saturating_mul(unit) as u64)?;
        Ok(true)
    }
}

impl ResourceLimiter for Memory {
    fn memory_growing(&mut self, current: usize, desired: usize, maximum: Option<usize>) -> Result<bool> {
        self.grow(current, desired, maximum, 1)
    }

    fn table_growing(&mut self, current: usize, desired: usize, maximum: Option<usize>) -> Result<bool> {
        self.grow(current, desired, maximum, size_of::<usize>())
    }
}
