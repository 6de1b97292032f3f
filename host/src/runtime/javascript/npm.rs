//! Installing with the user's own npm. It runs natively, so nothing that a guest could have written may steer it.

use std::fs;
use std::path::Path;
use std::process::Stdio;

use serde_json::json;
use tokio::process::Command;

use super::package::Package;
use crate::Error;
use crate::runtime::installers::output;
use crate::runtime::staging::Staging;
use crate::sandbox::Call;

/// Part of each folder's name. Change it with the way that packages are installed.
const FORMAT: u32 = 1;

/// npm may start no program. `--ignore-scripts` alone is not enough: npm still builds a dependency that comes from Git.
const GUARD: &str = "
const children = require('child_process');
children.ChildProcess.prototype.spawn = children.spawnSync = () => {
  throw new Error('wasm-skill installs from the registry only, and runs no program for a package');
};
";

/// The name of the folder for `package` and all that it needs. Such a folder never changes once it is there.
pub(super) fn folder_name(package: &Package) -> String {
    let hash = blake3::hash(format!("{FORMAT} {package}").as_bytes()).to_hex();
    format!("{:.40}-{}", package.name().replace(['@', '/', '.'], "_"), &hash[..24])
}

/// The caller has made sure that `package` is allowed.
pub(super) async fn install(package: &Package, into: &Path, call: &Call) -> Result<(), Error> {
    let Some(staging) = Staging::begin(into, &call.events).await? else { return Ok(()) };
    let failed = |cause: String| Error::Host(format!("cannot install {package}: {cause}"));
    let finder = call.finder();
    let npm = finder.find("npm").map_err(|error| match error {
        Error::NotFound(_) => failed("found no npm on PATH; install Node.js".into()),
        refused => failed(format!("found no npm on PATH that it can trust, and {refused}")),
    })?;
    call.events.status(format!("installing the npm package {package}, once"));

    let (folder, guard) = (staging.folder("result")?, staging.folder("guard")?.join("guard.cjs"));
    let manifest = json!({ "private": true, "dependencies": { package.name(): package.versions().unwrap_or("*") } });
    let written = fs::write(folder.join("package.json"), manifest.to_string()).and_then(|()| fs::write(&guard, GUARD));
    written.map_err(Error::io(format!("write to {}", folder.display())))?;

    let mut command = Command::from(finder.tool(&npm, &folder)?);
    command.args(["install", "--ignore-scripts", "--no-bin-links", "--omit=optional", "--no-audit", "--no-fund"]);
    command.args(["--no-update-notifier", "--no-global", "--loglevel=error", "--logs-max=0", "--prefix"]).arg(&folder);
    let options = std::env::var("NODE_OPTIONS").unwrap_or_default();
    let mut options = shlex::split(&options).unwrap_or_default();
    // The others may load code from the workspace.
    options.retain(|option| option.starts_with("--use-") || option.starts_with("--dns-"));
    options.push(format!("--require {}", json!(guard.to_string_lossy())));
    command.env("NODE_OPTIONS", options.join(" ")).env_remove("NODE_PATH").env_remove("PWD");
    // As variables, because an older npm passes over those that it does not know.
    command.envs(["git", "remote", "file", "directory"].map(|source| (format!("npm_config_allow_{source}"), "none")));
    output(command.stdin(Stdio::null()).kill_on_drop(true)).await.map_err(failed)?;
    if !folder.join("node_modules").join(package.name()).is_dir() {
        return Err(failed("npm installed nothing; see its settings".into()));
    }
    staging.publish(&folder)
}
