//! Installed packages: one folder for each set of requirements, which never changes once it is there.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::Cache;
use super::installer::{Installer, Target};
use super::needs::Requirement;
use crate::Error;
use crate::runtime::staging::Staging;

/// Where guests find those folders: `ROOT` in `runtimes/python/_wasm_skill/packages.py`.
const MOUNT_ROOT: &str = "/opt/wasm-skill/python";

/// Part of each folder's name. Change it with the Python version, or with the way that packages are installed.
const FORMAT: &str = "1 cp314";

/// The folder of one set of requirements.
pub(super) struct Packages {
    pub dir: PathBuf,
    pub guest_path: String,
}

impl Packages {
    pub fn has_module(&self, module: &str) -> bool {
        self.dir.join(module).is_dir() || self.dir.join(format!("{module}.py")).is_file()
    }
}

impl Cache {
    /// Where `requirements` are, or would be, installed together.
    pub(super) fn packages(&self, requirements: &BTreeSet<Requirement>) -> Packages {
        let first = requirements.first().map_or("none", Requirement::name);
        let hash = blake3::hash(format!("{FORMAT}\n{}", texts(requirements).join("\n")).as_bytes()).to_hex();
        let name = format!("{first:.40}-{}", &hash[..24]);
        Packages { dir: self.dir.join("packages").join(&name), guest_path: format!("{MOUNT_ROOT}/{name}") }
    }

    /// The caller has made sure that `requirements` are allowed.
    pub(super) async fn install(&self, requirements: &BTreeSet<Requirement>, packages: &Packages) -> Result<(), Error> {
        let texts = texts(requirements);
        let list = texts.join(", ");
        self.check_online(&format!("the Python package {list}"), "run once without that flag")?;
        let Some(staging) = Staging::begin(&packages.dir, &self.events).await? else { return Ok(()) };
        self.events.status(format!("installing the Python package {list}, once"));
        let failed = |cause| Error::Host(format!("cannot install {list}, of which only wheels are taken: {cause}"));
        let installer = Installer::find(&staging, self).await.map_err(failed)?;
        let folder = staging.folder("result")?;
        installer.install(&texts, Target::Guest, &folder).await.map_err(failed)?;
        staging.publish(&folder)
    }
}

fn texts(requirements: &BTreeSet<Requirement>) -> Vec<String> {
    requirements.iter().map(ToString::to_string).collect()
}
