//! What a skill's `package.json` files say. Each is read once.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::package::Package;
use crate::runtime::survey::Sources;
use crate::runtime::survey::budget::LOOKUP;

const MAX_DEPTH: usize = 32;

const SECTIONS: [&str; 4] = ["dependencies", "devDependencies", "optionalDependencies", "peerDependencies"];

/// A package.json that has one of these builds or loads an add-on.
const ADDON_SIGNS: [&str; 7] =
    ["bindings", "gypfile", "nan", "napi", "node-addon-api", "node-gyp-build", "prebuild-install"];

/// Versions by the package's name, or why the file is not JSON.
type Dependencies = Result<HashMap<String, String>, String>;

#[derive(Default)]
pub(super) struct Manifests {
    dependencies: HashMap<PathBuf, Dependencies>,
    addons: HashMap<PathBuf, bool>,
}

impl Manifests {
    /// See [`Package::declared`].
    pub fn declared(&mut self, sources: &Sources, from: &Path, name: &str) -> Option<Result<Package, String>> {
        let folders: Vec<_> = from.ancestors().collect();
        let nearest = folders[folders.len().saturating_sub(MAX_DEPTH)..].iter().copied();
        for folder in nearest.chain([Path::new("scripts")]) {
            let file = folder.join("package.json");
            sources.budget.spend(LOOKUP + file.as_os_str().len());
            let versions = match self.dependencies.entry(file.clone()).or_insert_with(|| dependencies(sources, &file)) {
                Ok(dependencies) => dependencies.get(name),
                Err(error) => return Some(Err(format!("{} is not valid JSON: {error}", file.display()))),
            };
            if let Some(versions) = versions {
                let file = file.display();
                let versions_shown = &versions[..versions.floor_char_boundary(100)];
                sources.budget.spend(versions.len());
                return Some(Package::new(name, versions).ok_or_else(|| {
                    format!(
                        "{file} takes {name} from {versions_shown}, and packages come only from the user's registry"
                    )
                }));
            }
        }
        None
    }

    /// Whether the package in `folder` needs native code.
    pub fn is_addon(&mut self, sources: &Sources, folder: PathBuf) -> bool {
        *self.addons.entry(folder).or_insert_with_key(|folder| {
            let manifest = sources.read(&folder.join("package.json")).unwrap_or_default();
            sources.is_on_disk(&folder.join("binding.gyp"))
                || manifest.contains(".node\"")
                || ADDON_SIGNS.iter().any(|sign| manifest.contains(&format!("\"{sign}\":")))
        })
    }
}

fn dependencies(sources: &Sources, file: &Path) -> Dependencies {
    let mut dependencies = HashMap::new();
    let Some(text) = sources.read(file) else { return Ok(dependencies) };
    let manifest: Value = serde_json::from_str(&text).map_err(|error| error.to_string())?;
    for (name, versions) in SECTIONS.iter().filter_map(|section| manifest[section].as_object()).flatten() {
        if let Some(versions) = versions.as_str() {
            dependencies.entry(name.clone()).or_insert_with(|| versions.into());
        }
    }
    Ok(dependencies)
}
