//! Permission bits.

use super::bindings::wasm_skill::skill0_1_0::modes;
use super::{Failure, Guest, answer};
use crate::files::pace::paced;

impl modes::Host for Guest {
    fn get_mode(&mut self, path: String) -> wasmtime::Result<Result<u32, Failure>> {
        answer(self.call.files.stat(&path, true).map(|stat| stat.mode).map_err(|error| error.about("read", &path)))
    }

    async fn set_mode(&mut self, path: String, mode: u32) -> wasmtime::Result<Result<(), Failure>> {
        let (call, file) = (self.call.clone(), path.clone());
        let changed = paced(move || call.files.set_mode(&file, mode)).await;
        answer(changed.map_err(|error| error.about("change the mode of", &path)))
    }
}
