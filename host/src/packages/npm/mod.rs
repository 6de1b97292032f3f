//! Installing with the user's own npm. It runs natively, so nothing that a guest could have written may steer it.

mod package;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Stdio;

use serde_json::json;
use tokio::process::Command;

pub(crate) use self::package::Package;
use super::installers::output;
use super::{Downloader, Registry, Set, Spec, Staging};
use crate::Error;
use crate::policy::Ecosystem;
use crate::storage::create_private_dir;

/// Change it with the way that packages are installed.
const FORMAT: &str = "2";

/// Each round binds the versions of one more layer of dependencies.
const MAX_ROUNDS: usize = 8;

/// npm may start no program. `--ignore-scripts` alone is not enough: npm still builds a dependency that comes from Git.
const GUARD: &str = "
const children = require('child_process');
children.ChildProcess.prototype.spawn = children.spawnSync = () => {
  throw new Error('wasm-skill installs from the registry only, and runs no program for a package');
};
";

pub(crate) struct Npm;

#[async_trait::async_trait]
impl Registry for Npm {
    type Spec = Package;

    const ECOSYSTEM: Ecosystem = Ecosystem::Npm;
    const TITLE: &'static str = "npm";
    const FOLDER: &'static str = "javascript";

    fn format(&self) -> String {
        FORMAT.into()
    }

    /// npm has no constraints. So a declared package that turns out to be needed becomes a dependency of the project,
    /// which npm then shares with every package whose range allows it. A granted version overrides those ranges.
    async fn install(
        &self,
        set: &Set<Package>,
        downloader: &Downloader,
        staging: &Staging,
        into: &Path,
    ) -> Result<(), String> {
        let (mut dependencies, overrides) = (ranges(&set.wanted), ranges(&set.granted));
        let mut unused = ranges(&set.constraints);
        unused.retain(|name, _| !overrides.contains_key(name));
        let modules = into.join("node_modules");
        for _ in 0..MAX_ROUNDS {
            let manifest = json!({ "private": true, "dependencies": dependencies, "overrides": overrides });
            fs::write(into.join("package.json"), manifest.to_string()).map_err(|error| error.to_string())?;
            output(&mut install_command(downloader, staging, into)?).await?;
            if !set.wanted.iter().all(|package| modules.join(package.name()).is_dir()) {
                return Err("npm installed nothing; see its settings".into());
            }
            let needed: Vec<_> = unused.extract_if(.., |name, _| modules.join(name).is_dir()).collect();
            if needed.is_empty() {
                return Ok(());
            }
            dependencies.extend(needed);
            // npm would keep the versions that it has chosen.
            fs::remove_dir_all(into).and_then(|()| create_private_dir(into)).map_err(|error| error.to_string())?;
        }
        Err(format!("its declared dependencies did not settle in {MAX_ROUNDS} rounds"))
    }
}

fn ranges<'a>(packages: impl IntoIterator<Item = &'a Package>) -> BTreeMap<&'a str, &'a str> {
    packages.into_iter().map(|package| (package.name(), package.versions().unwrap_or("*"))).collect()
}

/// `npm install`, for the project in `folder`.
pub(crate) fn install_command(downloader: &Downloader, staging: &Staging, folder: &Path) -> Result<Command, String> {
    let finder = downloader.finder();
    let npm = finder.find("npm").map_err(|error| match error {
        Error::NotFound(_) => "found no npm on PATH; install Node.js".to_owned(),
        refused => format!("found no npm on PATH that it can trust, and {refused}"),
    })?;
    let guard = staging.folder("guard").map_err(|error| error.to_string())?.join("guard.cjs");
    fs::write(&guard, GUARD).map_err(|error| error.to_string())?;

    let mut command = Command::from(finder.tool(&npm, folder).map_err(|error| error.to_string())?);
    command.args(["install", "--ignore-scripts", "--no-bin-links", "--omit=optional", "--no-audit", "--no-fund"]);
    command.args(["--no-update-notifier", "--no-global", "--loglevel=error", "--logs-max=0", "--prefix"]).arg(folder);
    let options = std::env::var("NODE_OPTIONS").unwrap_or_default();
    let mut options = shlex::split(&options).unwrap_or_default();
    // The others may load code from the workspace.
    options.retain(|option| option.starts_with("--use-") || option.starts_with("--dns-"));
    options.push(format!("--require {}", json!(guard.to_string_lossy())));
    command.env("NODE_OPTIONS", options.join(" ")).env_remove("NODE_PATH").env_remove("PWD");
    // As variables, because an older npm passes over those that it does not know.
    command.envs(["git", "remote", "file", "directory"].map(|source| (format!("npm_config_allow_{source}"), "none")));
    command.stdin(Stdio::null()).kill_on_drop(true);
    Ok(command)
}
