//! Setting up Python ahead of its first use, or on a machine that cannot build it.

use std::path::Path;

use super::Host;
use crate::Error;
use crate::event::{Event, Events};
use crate::languages::python::{Cache, PythonFlavour};
use crate::packages::Downloader;
use crate::programs::usual_workspace;

impl Host {
    /// Builds and compiles the Python runtime, unless that has been done. The first Python script would do the same.
    ///
    /// Building takes the user's Python, with pip or uv, and their package index. A `file` that
    /// [`Host::export_python`] made takes the place of all that.
    pub async fn install_python(
        &self,
        file: Option<&Path>,
        on_event: impl Fn(&Event) + Send + Sync + 'static,
    ) -> Result<(), Error> {
        self.install_python_flavour(PythonFlavour::Plain, file, on_event).await
    }

    /// Like [`Host::install_python`]. Any flavour but the plain one comes with all the well-known packages that it can
    /// run, so that scripts which use those need no download.
    pub async fn install_python_flavour(
        &self,
        flavour: PythonFlavour,
        file: Option<&Path>,
        on_event: impl Fn(&Event) + Send + Sync + 'static,
    ) -> Result<(), Error> {
        self.python_cache(on_event).install(flavour, file).await
    }

    /// The Python runtime as the content of a file, for this version of wasm-skill on any machine. It is built if need be.
    pub async fn export_python(&self, on_event: impl Fn(&Event) + Send + Sync + 'static) -> Result<Vec<u8>, Error> {
        self.export_python_flavour(PythonFlavour::Plain, on_event).await
    }

    /// Like [`Host::export_python`], for [`Host::install_python_flavour`].
    pub async fn export_python_flavour(
        &self,
        flavour: PythonFlavour,
        on_event: impl Fn(&Event) + Send + Sync + 'static,
    ) -> Result<Vec<u8>, Error> {
        self.python_cache(on_event).export(flavour).await
    }

    fn python_cache(&self, on_event: impl Fn(&Event) + Send + Sync + 'static) -> Cache {
        let mut events = Events::default();
        events.listen(on_event);
        let (programs, untrusted) = (self.programs().clone(), Vec::from_iter(usual_workspace()));
        Cache::new(self.shared(), Downloader { events, offline: false, programs, untrusted })
    }
}
