//! Python's packages: wheels from the user's own index.

mod markers;
mod pip;
mod requirement;
pub(crate) mod tables;
mod versions;

use std::path::Path;

pub(crate) use self::pip::Installer;
pub(crate) use self::requirement::Requirement;
pub(crate) use self::versions::{Versions, versions_in};
use super::{Downloader, Registry, Set, Staging};
use crate::policy::Ecosystem;

/// Change it with the Python version, or with the way that packages are installed.
const FORMAT: &str = "3 cp314";

pub(crate) struct Pypi;

#[async_trait::async_trait]
impl Registry for Pypi {
    type Spec = Requirement;

    const ECOSYSTEM: Ecosystem = Ecosystem::Pypi;
    const TITLE: &'static str = "Python";
    const FOLDER: &'static str = "python";

    fn format(&self) -> String {
        format!("{FORMAT} {}", Vec::from_iter(tables::FIXED.iter().map(|(_, version)| *version)).join(" "))
    }

    async fn install(
        &self,
        set: &Set<Requirement>,
        downloader: &Downloader,
        staging: &Staging,
        into: &Path,
    ) -> Result<(), String> {
        let wanted: Vec<_> = set.wanted.iter().map(ToString::to_string).collect();
        let mut constraints: Vec<_> = set.granted.union(&set.constraints).map(ToString::to_string).collect();
        let with_fixed = Vec::from_iter(constraints.iter().cloned().chain(fixed_versions().map(|it| it.to_string())));
        let installer = Installer::find(staging, downloader).await?;
        let Err(cause) = installer.install_for_guest(&wanted, &with_fixed, into).await else {
            return empty_native_files(into).map_err(|error| error.to_string());
        };
        constraints.retain(|constraint| !wanted.contains(constraint));
        let bounds =
            if constraints.is_empty() { String::new() } else { format!(", within {}", constraints.join("; ")) };
        Err(format!("only wheels are taken{bounds:.300}: {cause}"))
    }
}

fn fixed_versions() -> impl Iterator<Item = Requirement> {
    tables::FIXED.iter().filter_map(|(name, _)| Requirement::fixed_version_of(name))
}

/// They are most of a wheel, and never loaded. Their names stay, to tell why an import fails.
fn empty_native_files(folder: &Path) -> std::io::Result<()> {
    for entry in walkdir::WalkDir::new(folder) {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy();
        if entry.file_type().is_file() && (name.ends_with(".so") || name.contains(".so.")) {
            std::fs::File::create(entry.path())?;
        }
    }
    Ok(())
}
