//! Where the call runs.

use super::Guest;
use super::bindings::wasm_skill::skill0_1_0::context;

impl context::Host for Guest {
    fn skill_dir(&mut self) -> wasmtime::Result<Option<String>> {
        Ok(self.call.skill_dir.clone())
    }

    fn working_dir(&mut self) -> wasmtime::Result<String> {
        self.knows_working_dir = true;
        Ok(self.process.cwd.clone())
    }
}
