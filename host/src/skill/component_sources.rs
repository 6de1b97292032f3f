//! Telling the code that a skill's components are built from, which nobody runs, from its scripts.

use std::collections::HashSet;

const CRATE_PARTS: [&str; 5] = ["Cargo.", "build.rs", "src/", "vendor/", "wit/"];
const MATERIAL: [&str; 3] = ["assets/", "examples/", "templates/"];

/// Folders of a skill, each with its slash.
pub(crate) struct ComponentSources {
    crates: HashSet<String>,
    /// Those in Python or TypeScript, which hold nothing else.
    apps: HashSet<String>,
}

impl ComponentSources {
    /// From all the files of a skill.
    pub fn among(files: &[String]) -> Self {
        let has_component = files.iter().any(|file| file.ends_with(".wasm"));
        let is_own = |folder: &&str| !MATERIAL.iter().any(|material| folder.starts_with(material));
        let crates = files.iter().filter(|_| has_component).filter_map(|file| file.strip_suffix("Cargo.toml"));

        let parts = || files.iter().filter_map(|file| file.split_once('/')).filter(|(folder, _)| *folder != "scripts");
        let with_wit: HashSet<_> = parts().filter(|(_, rest)| rest.starts_with("wit/")).map(|part| part.0).collect();
        let apps = parts().filter(|(folder, rest)| matches!(*rest, "app.py" | "app.ts") && with_wit.contains(folder));
        Self {
            crates: crates.filter(is_own).map(Into::into).collect(),
            apps: apps.map(|(folder, _)| format!("{folder}/")).collect(),
        }
    }

    pub fn holds(&self, file: &str) -> bool {
        let mut starts = [0].into_iter().chain(file.match_indices('/').map(|(at, _)| at + 1));
        starts.any(|start| {
            let (folder, rest) = file.split_at(start);
            let is_of_crate = self.crates.contains(folder) && CRATE_PARTS.iter().any(|part| rest.starts_with(part));
            is_of_crate || self.apps.contains(folder)
        })
    }
}
