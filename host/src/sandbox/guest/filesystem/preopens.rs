//! The folders that a guest starts from. They are conveniences: every path is checked from the root anyway.

use wasmtime::component::Resource;
use wasmtime_wasi::p2::bindings::filesystem::preopens::{self, Descriptor};

use super::cast;
use crate::files::{Handle, path};
use crate::sandbox::guest::Guest;

impl preopens::Host for Guest {
    fn get_directories(&mut self) -> wasmtime::Result<Vec<(Resource<Descriptor>, String)>> {
        let mut preopens = Vec::new();
        for (name, path) in self.preopens() {
            preopens.push((cast(&self.table.push(Handle::Folder { path, stands_for_root: name == "." })?), name));
        }
        Ok(preopens)
    }
}

impl Guest {
    /// Pairs of the name that the guest is told and the folder behind it.
    ///
    /// WASI's C library starts in `/`, and drops the leading slash before it picks a preopen, so `a` and `/a` reach us
    /// as the same path. A guest that never asked for its working directory therefore gets that as `.`, and each
    /// other folder under its full path, unless that would hide an entry of the working directory.
    fn preopens(&self) -> Vec<(String, String)> {
        if self.knows_working_dir {
            return vec![("/".into(), "/".into())];
        }
        let (files, cwd) = (&self.call.files, &self.process.cwd);
        let hides = |folder: &str| files.stat(&path::join(cwd, &folder[1..]), false).is_ok();
        let others = files.top_folders().filter(|folder| !hides(folder)).map(|folder| (folder.clone(), folder));
        std::iter::once((".".into(), cwd.clone())).chain(others).collect()
    }
}
