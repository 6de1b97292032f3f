//! What the JavaScript guest asks of the host. A script can forge any of these requests, so each is checked here.

use std::path::Path;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use serde::Deserialize;

use super::package::Package;
use super::{npm, tables};
use crate::Error;
use crate::policy::{Grants, Refusal, flag};
use crate::runtime::survey::Sources;
use crate::runtime::{Context, imports, locate};
use crate::sandbox::Call;

/// Installing stops the clock and fills the disk outside any quota, so a session gets only so many tries.
const MAX_INSTALLATIONS: u32 = 64;

const MAX_REQUEST_BYTES: usize = 16 << 10;

/// Where guests find installed packages.
const MOUNT_ROOT: &str = "/opt/wasm-skill/javascript";

/// JavaScript for one session.
#[derive(Default)]
pub(crate) struct JavaScript {
    installations: AtomicU32,
}

/// The path of a script, as a command line has it.
#[derive(Deserialize)]
struct Script {
    cwd: String,
    given: String,
}

/// A file or folder that an import has led to.
#[derive(Deserialize)]
struct Found {
    path: String,
    /// The guest folder of the file that wants it.
    importer: String,
    /// Whether it was found by a name, and not by a relative path.
    searched: bool,
}

/// A package that no `node_modules` holds.
#[derive(Deserialize)]
struct Missing {
    request: String,
    /// The guest folder of the file that wants it.
    importer: String,
    /// Whether a command such as `npm install` named it, which declares it.
    named: bool,
}

impl JavaScript {
    /// Answers `javascript/TOPIC` with a guest path, which is empty for one that may not be loaded.
    pub async fn answer(&self, context: &Context, call: &Call, topic: &str, payload: &[u8]) -> Result<Vec<u8>, Error> {
        let unknown = || Error::Invalid("the host has no such service for JavaScript".into());
        let path = match topic {
            _ if payload.len() > MAX_REQUEST_BYTES => return Err(Error::Invalid("the path is too long".into())),
            "locate" => {
                let Script { cwd, given } = serde_json::from_slice(payload).map_err(|_| unknown())?;
                locate::script(call, &cwd, &given)
            }
            "may-load" => {
                let Found { path, importer, searched } = serde_json::from_slice(payload).map_err(|_| unknown())?;
                let may_load = if searched { imports::may_load_found } else { imports::may_load_relative };
                if !may_load(call, &path, &importer) {
                    imports::note_passed_over(call, &path);
                    return Ok(Vec::new());
                }
                path
            }
            "package" => {
                let missing = serde_json::from_slice(payload).map_err(|_| unknown())?;
                self.install(context, call, &allowed(call, &missing).await?).await?
            }
            _ => return Err(unknown()),
        };
        Ok(path.into_bytes())
    }

    /// Gives the guest path of a `node_modules` that holds `package`.
    async fn install(&self, context: &Context, call: &Call, package: &Package) -> Result<String, Error> {
        let name = npm::folder_name(package);
        let folder = context.shared.cache_dir.join("javascript/packages").join(&name);
        if !folder.is_dir() {
            let refuse = |reason: String| Err(call.refuse(Refusal::new(format!("download {package}"), reason, None)));
            if context.offline {
                return refuse(
                    "it is not in the cache, and --offline forbids downloads; run once without that flag".into(),
                );
            } else if self.installations.fetch_add(1, Relaxed) >= MAX_INSTALLATIONS {
                return refuse(format!(
                    "one conversation may install packages {MAX_INSTALLATIONS} times; start a new one"
                ));
            }
            let _pause = call.budget.clock.pause();
            npm::install(package, &folder, call).await?;
        }
        let guest_path = format!("{MOUNT_ROOT}/{name}/node_modules");
        call.files.mount_read_only(&folder.join("node_modules"), &guest_path)?;
        Ok(guest_path)
    }
}

/// The package to install for `missing`, if it is well known or the user agrees.
async fn allowed(call: &Call, missing: &Missing) -> Result<Package, Error> {
    let refuse = |reason: String, flag| {
        call.refuse(Refusal::new(format!("install the npm package {:.200}", missing.request), reason, flag))
    };
    let asked = match Package::parse(&missing.request) {
        Some(asked) => asked,
        None if missing.named => return Err(refuse("packages come only from the user's registry".into(), None)),
        None => return Err(Error::NotFound("no package has such a name".into())),
    };
    if let Some(cause) = tables::impossible(asked.name()) {
        return Err(Error::Unsupported(cause));
    }
    let approved = call.consent.allowed();
    let granted = Package::granted(call.grants.packages.union(&approved.packages), asked.name());
    if let Some(pinned) = granted.clone().filter(|granted| granted.versions().is_some()) {
        return Ok(pinned);
    }
    let declared = call.skill_dir.as_deref().filter(|_| asked.versions().is_none()).and_then(|folder| {
        let from = Path::new(&missing.importer).strip_prefix(folder).unwrap_or(Path::new(""));
        Package::declared(&Sources::open(Path::new(folder)), from, asked.name())
    });
    let is_declared = declared.is_some() || missing.named;
    let package = declared.transpose().map_err(|reason| refuse(reason, None))?.unwrap_or(asked);
    if granted.is_some() || package.is_well_known() {
        return Ok(package);
    }
    let flag = flag("--with", package.grant());
    if !is_declared {
        return Err(Error::NotFound(format!("it is neither declared nor well known; if it is a package, pass {flag}")));
    }
    let _pause = call.budget.clock.pause();
    if call.consent.ask(Grants::new().allow_package(package.grant())).await {
        return Ok(package);
    }
    Err(refuse("only well-known packages are installed without a grant".into(), Some(flag)))
}
