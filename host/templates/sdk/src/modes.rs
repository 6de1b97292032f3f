//! Unix permission bits, which `std::fs` lacks under WASI. Symbolic links are followed.
//!
//! ```no_run
//! use wasm_skill_sdk::modes;
//!
//! std::fs::write("run.sh", "#!/bin/sh\n")?;
//! modes::set("run.sh", modes::get("run.sh")? | 0o111)?;
//! # wasm_skill_sdk::Result::<()>::Ok(())
//! ```

use std::path::Path;

use crate::{Failure, host};

/// Reads the nine permission bits of a file or folder.
pub fn get(path: impl AsRef<Path>) -> Result<u32, Failure> {
    let path = host::absolute(path.as_ref())?;
    host::ask("reading a mode", || host::modes::get_mode(&path))
}

/// Sets the nine permission bits. Higher bits are ignored.
pub fn set(path: impl AsRef<Path>, mode: u32) -> Result<(), Failure> {
    let path = host::absolute(path.as_ref())?;
    host::ask("setting a mode", || host::modes::set_mode(&path, mode))
}
