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
use super::{Downloader, Registry, Set, Spec, Staging};
use crate::policy::Ecosystem;

/// Change it with the Python version, or with the way that packages are installed.
const FORMAT: &str = "2 cp314";

/// The packages of one flavour of Python.
pub(crate) struct Pypi {
    /// Versions that the interpreter dictates, such as `numpy==2.3.0` for native modules that are built into it.
    pub fixed: &'static [&'static str],
}

#[async_trait::async_trait]
impl Registry for Pypi {
    type Spec = Requirement;

    const ECOSYSTEM: Ecosystem = Ecosystem::Pypi;
    const TITLE: &'static str = "Python";
    const FOLDER: &'static str = "python";

    fn format(&self) -> String {
        format!("{FORMAT} {}", self.fixed.join(" "))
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
        constraints.extend(self.fixed.iter().map(ToString::to_string));
        let installer = Installer::find(staging, downloader).await?;
        let Err(cause) = installer.install_for_guest(&wanted, &constraints, into).await else { return Ok(()) };
        constraints.retain(|constraint| !wanted.contains(constraint));
        let bounds =
            if constraints.is_empty() { String::new() } else { format!(", within {}", constraints.join("; ")) };
        Err(format!("only wheels are taken{bounds:.300}: {cause}"))
    }
}

impl Pypi {
    fn fixed_versions(&self) -> impl Iterator<Item = Requirement> {
        self.fixed.iter().filter_map(|text| Requirement::parse(text))
    }
}
