//! One ecosystem's sets in the cache, each in a folder that never changes once it is there.

use std::path::{Path, PathBuf};

use tracing::Instrument;

use super::{Downloader, Registry, Set, Spec, Staging};
use crate::Error;

pub(crate) struct Shelf<'a, R> {
    cache_dir: &'a Path,
    registry: &'a R,
}

/// The folder of one set.
pub(crate) struct Installed {
    pub dir: PathBuf,
    pub(super) name: String,
}

impl<'a, R: Registry> Shelf<'a, R> {
    pub fn new(cache_dir: &'a Path, registry: &'a R) -> Self {
        Self { cache_dir, registry }
    }

    /// Where `set` is, or will be.
    pub fn place_of(&self, set: &Set<R::Spec>) -> Installed {
        let mut hasher = blake3::Hasher::new();
        hasher.update(self.registry.format().as_bytes());
        for part in [&set.wanted, &set.constraints, &set.granted] {
            hasher.update(b"\0");
            for spec in part {
                hasher.update(format!("{spec}\n").as_bytes());
            }
        }
        let first = set.wanted.first().map_or("none", Spec::name).replace(['@', '/', '.'], "_");
        self.named(format!("{first:.40}-{}", &hasher.finalize().to_hex()[..24]))
    }

    pub(super) fn named(&self, name: String) -> Installed {
        Installed { dir: self.cache_dir.join(R::FOLDER).join("packages").join(&name), name }
    }

    /// Installs `set` unless it is there. The user hears of it as `what`.
    pub async fn fill(&self, set: &Set<R::Spec>, what: &str, downloader: &Downloader) -> Result<Installed, Error> {
        let (installed, list) = (self.place_of(set), set.list());
        let work = async {
            let Some(staging) = Staging::begin(&installed.dir, &downloader.events).await? else { return Ok(()) };
            downloader.events.status(format!("installing {what}, once"));
            let folder = staging.folder("result")?;
            let result = self.registry.install(set, downloader, &staging, &folder).await;
            result.map_err(|cause| Error::program(format_args!("install {list}"), cause))?;
            staging.publish(&folder)
        };
        work.instrument(tracing::info_span!("install_packages", ecosystem = R::TITLE, packages = list)).await?;
        Ok(installed)
    }
}
