//! What the builds of Python and TypeScript share: builders in the cache, and a copy of the sources to work on.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use super::Build;
use super::compiler::{Artifact, Compiled};
use crate::Error;
use crate::authoring::temporary_folder;
use crate::packages::{Downloader, Staging};
use crate::programs::usual_workspace;
use crate::sandbox::blocking;
use crate::storage::TempFolder;

/// The folder, beside the code, that gets the types of its WIT world.
pub const TYPES: &str = ".wit-types";

/// One build of one folder.
pub struct Workshop {
    pub downloader: Downloader,
    cache_dir: PathBuf,
    original: PathBuf,
    name: String,
    scratch: TempFolder,
}

impl Workshop {
    pub async fn open(build: &Build, folder: &Path) -> Result<Self, Error> {
        // A second component needs a name of its own.
        let named_after = if folder.ends_with("component") { build.skill.dir() } else { folder };
        let (events, programs) = (build.events.clone(), build.host.programs().clone());
        let workshop = Self {
            downloader: Downloader { events, offline: false, programs, untrusted: Vec::from_iter(usual_workspace()) },
            cache_dir: build.host.shared().cache_dir.clone(),
            original: folder.into(),
            name: named_after.file_name().unwrap_or_default().to_string_lossy().into(),
            scratch: temporary_folder()?,
        };
        blocking(move || {
            let copied = copy(&workshop.original, &workshop.sources());
            copied.map_err(Error::io(format_args!("copy {}", workshop.original.display())))?;
            Ok(workshop)
        })
        .await
    }

    /// The copy. A builder runs the code's top level, and shows it this folder.
    pub fn sources(&self) -> PathBuf {
        self.scratch.path().join("component")
    }

    pub fn output(&self) -> PathBuf {
        self.scratch.path().join("component.wasm")
    }

    /// A new, empty folder.
    pub fn folder(&self, name: &str) -> Result<PathBuf, Error> {
        let folder = self.scratch.path().join(name);
        fs::create_dir_all(&folder).map_err(Error::io("make a temporary folder"))?;
        Ok(folder)
    }

    /// The folder in the cache that holds the packages `wanted`. On first use, `install` fills it.
    pub async fn builder(
        &self,
        wanted: &[&str],
        install: impl AsyncFnOnce(&Staging, &Path) -> Result<(), String>,
    ) -> Result<PathBuf, Error> {
        let names = wanted.join(", ");
        let folder = self.cache_dir.join("builders").join(&blake3::hash(names.as_bytes()).to_hex()[..32]);
        if !folder.is_dir()
            && let Some(staging) = Staging::begin(&folder, &self.downloader.events).await?
        {
            self.downloader.events.status(format!("downloading {names}, once"));
            let into = staging.folder("result")?;
            install(&staging, &into).await.map_err(|cause| Error::program(format_args!("install {names}"), cause))?;
            staging.publish(&into)?;
        }
        Ok(folder)
    }

    /// Says what of the skill's own code is about to run.
    pub fn announce(&self, entry: &str) {
        self.downloader.events.status(format!(
            "building {}: its top level runs now, in the builder's own Wasm sandbox, on a copy of its folder",
            self.original.join(entry).display()
        ));
    }

    /// Gives the author's editor the types that a builder has written to `made`.
    pub fn hand_over_types(&self, made: &Path) -> Result<(), Error> {
        let types = self.original.join(TYPES);
        let replace = || {
            let staging = TempFolder::staging(&self.original)?;
            copy(made, &staging.path().join("new"))?;
            if types.symlink_metadata().is_ok() {
                fs::rename(&types, staging.path().join("old"))?;
            }
            fs::rename(staging.path().join("new"), &types)
        };
        replace().map_err(Error::io(format_args!("write {}", types.display())))
    }

    pub fn finish(self, succeeded: bool, messages: String) -> Compiled {
        let artifact = Artifact { file: self.output(), name: self.name, is_command: false, source: self.original };
        Compiled { artifacts: succeeded.then(|| vec![artifact]), messages, scratch: Some(self.scratch) }
    }
}

/// Leaves out hidden names, and links, which could lead anywhere.
fn copy(from: &Path, to: &Path) -> io::Result<()> {
    let is_shown =
        |entry: &walkdir::DirEntry| entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.');
    for entry in walkdir::WalkDir::new(from).into_iter().filter_entry(is_shown) {
        let entry = entry?;
        let target = to.join(entry.path().strip_prefix(from).map_err(io::Error::other)?);
        if entry.depth() == 0 || entry.file_type().is_dir() {
            fs::create_dir(target)?;
        } else if entry.file_type().is_file() {
            fs::copy(entry.path(), target)?;
        } else {
            tracing::warn!("{} is left out of the build, as it is a link; put a copy there", entry.path().display());
        }
    }
    Ok(())
}
