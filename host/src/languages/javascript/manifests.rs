//! What a skill's `package.json` files say. Each is read once.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::languages::survey::Sources;
use crate::languages::survey::budget::LOOKUP;
use crate::packages::Spec;
use crate::packages::npm::Package;
use crate::policy::Ecosystem;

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
    /// The packages in `skill.toml`.
    requested: Option<Vec<Package>>,
}

impl Manifests {
    /// What the skill declares of the package `name`, nearest to its folder `from`. An error says why it is refused.
    pub fn declared(&mut self, sources: &Sources, from: &Path, name: &str) -> Option<Result<Package, String>> {
        let in_package_json = self.in_package_json(sources, from, name);
        in_package_json.or_else(|| self.requested(sources).iter().find(|it| it.name() == name).cloned().map(Ok))
    }

    /// The nearest declaration of each package. Those that would be refused are left out.
    pub fn all_declared(&mut self, sources: &Sources, from: &Path) -> BTreeSet<Package> {
        let mut names: BTreeSet<_> = self.requested(sources).iter().map(|it| it.name().to_owned()).collect();
        for folder in folders_near(from) {
            names.extend(dependencies(sources, &folder.join("package.json")).unwrap_or_default().into_keys());
        }
        let names = names.iter().take_while(|_| !sources.budget.is_exhausted());
        names.filter_map(|name| self.declared(sources, from, name)?.ok()).collect()
    }

    fn requested(&mut self, sources: &Sources) -> &[Package] {
        self.requested.get_or_insert_with(|| {
            let entries = sources.requested_packages(Ecosystem::Npm);
            entries.iter().filter_map(|entry| Package::parse(entry.requirement())).collect()
        })
    }

    /// Like [`Manifests::declared`], without `skill.toml`.
    pub fn in_package_json(&mut self, sources: &Sources, from: &Path, name: &str) -> Option<Result<Package, String>> {
        for folder in folders_near(from) {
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

/// Where a `package.json` speaks for a file in the folder `from`, nearest first.
fn folders_near(from: &Path) -> Vec<&Path> {
    let mut folders: Vec<_> = from.ancestors().collect();
    folders.drain(..folders.len().saturating_sub(MAX_DEPTH));
    folders.push(Path::new("scripts"));
    folders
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
