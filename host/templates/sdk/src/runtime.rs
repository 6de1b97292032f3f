//! What the macros' output calls. Not part of the API.

use std::process::{ExitCode, Termination};
use std::sync::Once;

pub use wit_bindgen::rt::*;

use crate::{Result, host};

/// Shadows wit-bindgen's function of this name, which its bindings call first in every export.
#[cfg(target_family = "wasm")]
pub fn run_ctors_once() {
    wit_bindgen::rt::run_ctors_once();
    enter();
}

pub fn run_function<T>(function: impl FnOnce() -> Result<T>) -> Result<T, String> {
    function().map_err(String::from)
}

pub fn run_command<T: Termination>(main: fn() -> T) -> ExitCode {
    enter();
    main().report()
}

/// Prepares the instance for the author's code.
fn enter() {
    static ENTERED: Once = Once::new();
    if !host::PRESENT {
        return;
    }
    ENTERED.call_once(|| {
        // The default hook also advises RUST_BACKTRACE, which does nothing in Wasm.
        std::panic::set_hook(Box::new(|panic| eprintln!("{panic}")));
        let folder = host::context::working_dir();
        if let Err(cause) = std::env::set_current_dir(&folder) {
            // Going on would resolve relative paths against `/`.
            panic!("cannot enter the working directory {folder}: {cause}");
        }
    });
}
