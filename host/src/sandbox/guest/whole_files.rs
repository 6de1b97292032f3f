//! `wasm-skill:files`

use wasmtime::component::{HasSelf, Linker};

use super::{Guest, Occupant};
use crate::Error;
use crate::files::{FileError, Files, Kind, path};
use crate::sandbox::blocking;

mod bindings {
    wasmtime::component::bindgen!({ path: "wit/files", imports: { default: async | trappable } });
}

type Answer<T> = wasmtime::Result<Result<T, String>>;

pub(super) fn add_to_linker(linker: &mut Linker<Occupant>) -> wasmtime::Result<()> {
    bindings::Imports::add_to_linker::<_, HasSelf<Guest>>(linker, |guest| &mut **guest)
}

impl Guest {
    async fn on_file<T: Send + 'static>(
        &mut self,
        verb: &'static str,
        name: String,
        work: impl FnOnce(&Files, &str) -> Result<T, FileError> + Send + 'static,
    ) -> Answer<T> {
        let (call, file) = (self.call.clone(), path::join(&self.process.cwd, &name));
        match blocking(move || Ok(work(&call.files, &file))).await? {
            Ok(value) => Ok(Ok(value)),
            Err(error) => match error.about(verb, &name) {
                Error::Stopped(stop) => Err(stop.into()),
                Error::NotFound(_) => Ok(Err(format!("cannot {verb} {name}: no such file or folder"))),
                Error::Refused(refusal) => Ok(Err(format!("cannot {verb} {name}: {}", refusal.reason))),
                other => Ok(Err(other.to_string())),
            },
        }
    }
}

impl bindings::wasm_skill::files::files::Host for Guest {
    async fn read_text(&mut self, path: String) -> Answer<String> {
        Ok(self.read_bytes(path.clone()).await?.and_then(|bytes| match encoding_rs::UTF_8.decode(&bytes) {
            (text, _, false) => Ok(text.into_owned()),
            _ => Err(format!("cannot read {path}: it is not UTF-8; save it as that")),
        }))
    }

    async fn read_bytes(&mut self, path: String) -> Answer<Vec<u8>> {
        // It will be held twice for a moment: here, and in the guest.
        let limit = self.call.budget.limits.memory / 2;
        self.on_file("read", path, move |files, file| files.read(file, limit)).await
    }

    async fn write_text(&mut self, path: String, content: String) -> Answer<()> {
        self.write_bytes(path, content.into_bytes()).await
    }

    async fn write_bytes(&mut self, path: String, content: Vec<u8>) -> Answer<()> {
        self.on_file("write", path, move |files, file| files.write(file, &content)).await
    }

    async fn list_folder(&mut self, path: String) -> Answer<Vec<String>> {
        let marked = |(name, kind)| if kind == Kind::Folder { format!("{name}/") } else { name };
        self.on_file("list", path, move |files, folder| Ok(files.list(folder)?.into_iter().map(marked).collect())).await
    }

    async fn remove_file(&mut self, path: String) -> Answer<()> {
        self.on_file("delete", path, Files::remove_file).await
    }
}
