//! Which package a JavaScript guest's request comes to, and which versions bind for it.

use std::collections::BTreeSet;
use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use super::manifests::Manifests;
use super::tables;
use crate::Error;
use crate::files::path;
use crate::languages::Context;
use crate::languages::survey::Sources;
use crate::packages::npm::{Npm, Package};
use crate::packages::{Set, Spec};
use crate::policy::{Ecosystem, Need, PackageGrant, Refusal};
use crate::sandbox::Call;

const MAX_MANIFEST_BYTES: u64 = 1 << 20;

/// A package that no `node_modules` holds.
#[derive(Deserialize)]
pub(super) struct Missing {
    request: String,
    /// The guest folder of the file that wants it.
    importer: String,
    /// Whether a command such as `npm install` named it, which declares it.
    named: bool,
}

/// Gives the guest path of a `node_modules` that holds the package, if it is well known or the user agrees.
pub(super) async fn supply(context: &Context, call: &Call, missing: &Missing) -> Result<String, Error> {
    let refusal =
        |reason: String| Refusal::new(format!("install the npm package {:.200}", missing.request), reason, None);
    let asked = match Package::parse(&missing.request) {
        Some(asked) => asked,
        None if missing.named => return Err(refusal("packages come only from the user's registry".into()).into()),
        None => return Err(Error::NotFound("no package has such a name".into())),
    };
    if let Some(cause) = tables::impossible(asked.name()) {
        return Err(Error::Unsupported(cause));
    }
    let supply = context.supply(&Npm, call).await?;
    let granted = supply.granted();
    let mut pins: BTreeSet<_> = granted.iter().filter(|grant| grant.versions().is_some()).cloned().collect();
    let pin = pins.iter().rfind(|grant| grant.name() == asked.name()).cloned();
    let (declared, mut constraints) = declarations(call, missing, &asked);
    if declared.is_none() && !missing.named && !asked.is_allowed_by(&granted) {
        let flag = Need::Package(PackageGrant::new(Ecosystem::Npm, asked.name())).flag().unwrap_or_default();
        return Err(Error::NotFound(format!("it is neither declared nor well known; if it is a package, pass {flag}")));
    }
    let package = match declared {
        _ if asked.versions().is_some() => asked,
        Some(Ok(declared)) if declared.versions().is_some() => declared,
        Some(Err(reason)) if pin.is_none() => return Err(refusal(reason).into()),
        _ => supply.recall(asked),
    };
    supply.allow(std::slice::from_ref(&package)).await?;

    pins.retain(|other| other.name() != package.name());
    constraints.retain(|other| other.name() != package.name() && other.versions().is_some());
    let set =
        |wanted: Package| Set { wanted: [wanted].into(), constraints: constraints.clone(), granted: pins.clone() };
    let mut installed = None;
    if let Some(both) = pin.as_ref().and_then(|pin| pin.narrowed_by(&package)) {
        // If no version suits both, the user's outranks the skill's.
        installed = supply.install(&set(both)).await.ok();
    }
    let installed = match installed {
        Some(installed) => installed,
        None => supply.install(&set(pin.unwrap_or_else(|| package.clone()))).await?,
    };
    if missing.named {
        supply.remember(&package);
    }
    Ok(format!("{}/node_modules", supply.mount(&installed)?))
}

/// The file of the command `name`, if a package that is granted, or that a command has installed, provides it.
pub(super) async fn command(context: &Context, call: &Call, name: &str) -> Result<Option<String>, Error> {
    let packages = context.supply(&Npm, call).await?;
    let (granted, importer) = (packages.granted(), call.skill_dir.clone().unwrap_or_default());
    let namesakes = granted.iter().filter(|package| package.name() == name);
    let remembered = packages.remembered();
    for package in packages.certain().iter().chain(namesakes).chain(&remembered).filter(|it| it.is_allowed_by(&granted))
    {
        let missing = Missing { request: package.name().into(), importer: importer.clone(), named: false };
        let Ok(modules) = supply(context, call, &missing).await else { continue };
        let folder = path::join(&modules, package.name());
        let manifest = call.files.read(&path::join(&folder, "package.json"), MAX_MANIFEST_BYTES).unwrap_or_default();
        let commands = &serde_json::from_slice::<Value>(&manifest).unwrap_or_default()["bin"];
        let is_namesake = package.name().rsplit('/').next() == Some(name);
        if let Some(file) = commands.as_str().filter(|_| is_namesake).or(commands[name].as_str()) {
            return Ok(Some(path::tidy(&path::join(&folder, file))));
        }
    }
    Ok(None)
}

/// What the skill declares of `asked`, and of all packages.
fn declarations(
    call: &Call,
    missing: &Missing,
    asked: &Package,
) -> (Option<Result<Package, String>>, BTreeSet<Package>) {
    let Some(folder) = call.skill_dir.as_deref() else { return (None, BTreeSet::new()) };
    let from = Path::new(&missing.importer).strip_prefix(folder).unwrap_or(Path::new(""));
    let (sources, mut manifests) = (Sources::open(Path::new(folder)), Manifests::default());
    (manifests.declared(&sources, from, asked.name()), manifests.all_declared(&sources, from))
}
