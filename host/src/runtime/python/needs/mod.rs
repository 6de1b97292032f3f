//! What a Python script needs, found without running it. A failure at run time names its cause from the same tables.

mod declared;
mod imports;
mod requirement;
mod tables;

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::path::{Path, PathBuf};

use cap_std::fs::Dir;
pub(crate) use declared::Declared;
pub(crate) use requirement::Requirement;

/// Only this much of a file is read.
const MAX_FILE_BYTES: u64 = 2 << 20;

/// What it takes to import a module that is not one of the skill's own.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Need {
    /// Nothing: it is in the standard library.
    Standard,
    /// This package, which needs a grant unless [`Requirement::is_well_known`].
    Package(Requirement),
    /// It cannot be imported in the sandbox, for the reason in this sentence.
    Impossible(String),
    /// No table and no declared name matches. It may be inside a declared package of another name.
    Unknown,
}

impl Need {
    /// What the top-level `module` needs, given the packages that are declared or granted. Earlier ones win.
    pub fn of(module: &str, candidates: &[Requirement]) -> Self {
        let listed = |names: &str| names.split_whitespace().any(|name| name == module);
        if listed(tables::STANDARD) {
            return Self::Standard;
        }
        if listed(tables::STANDARD_MISSING) {
            return Self::Impossible(format!(
                "`{module}` is a part of the standard library that Python for WASI lacks"
            ));
        }
        let native = tables::NATIVE.iter().map(|(module, package, _)| (module, package));
        let mut known = tables::WELL_KNOWN.iter().map(|(module, package)| (module, package)).chain(native);
        let known = known.find(|(name, _)| **name == module).map(|(_, package)| Requirement::any_version_of(package));
        match candidates.iter().find(|candidate| candidate.provides(module)).cloned().or(known) {
            Some(package) => package.native_cause().map_or(Self::Package(package), Self::Impossible),
            None => Self::Unknown,
        }
    }
}

/// A module from outside the skill that a script imports, itself or through the skill's other modules.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Import {
    /// The top-level name.
    pub module: String,
    /// Whether each way to it leads through a `try`, an `if` or a function, so that the script may run without it.
    pub optional: bool,
    pub need: Need,
}

/// All that one script needs.
#[derive(Debug)]
pub(crate) struct ScriptNeeds {
    /// Its PEP 723 header. The script does not start unless all of this is valid, granted and installed.
    pub header: Declared,
    /// What the skill's files declare. Each of these is installed only when an import calls for it.
    pub skill: Declared,
    /// Sorted by name.
    pub imports: Vec<Import>,
}

impl ScriptNeeds {
    /// Reads `script`, which is relative to `skill_dir`, and the skill's modules that it imports.
    #[cfg_attr(not(test), allow(dead_code))]
    pub fn read(skill_dir: &Path, script: &Path) -> Self {
        let folder = SkillFolder::open(skill_dir);
        let header = Declared::in_header(&folder.read(script).unwrap_or_default());
        let skill = Declared::in_skill(skill_dir, Some(script));
        let candidates = [header.requirements.as_slice(), &skill.requirements].concat();
        let import =
            |(module, optional): (String, bool)| Import { need: Need::of(&module, &candidates), module, optional };
        Self { imports: folder.outside_modules(script).into_iter().map(import).collect(), header, skill }
    }
}

/// A skill's folder, read so that no link leads out of it.
struct SkillFolder(Option<Dir>);

impl SkillFolder {
    fn open(path: &Path) -> Self {
        Self(Dir::open_ambient_dir(path, cap_std::ambient_authority()).ok())
    }

    fn read(&self, path: &Path) -> Option<String> {
        let file = self.0.as_ref().filter(|dir| dir.is_file(path))?.open(path).ok()?;
        let mut bytes = Vec::new();
        file.take(MAX_FILE_BYTES).read_to_end(&mut bytes).ok()?;
        Some(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
    }

    fn has_module(&self, path: &Path) -> bool {
        self.0.as_ref().is_some_and(|dir| dir.is_dir(path) || dir.is_file(path.with_extension("py")))
    }

    /// The top-level names that `script` imports from elsewhere, each with whether it is optional.
    fn outside_modules(&self, script: &Path) -> BTreeMap<String, bool> {
        let mut outside = BTreeMap::new();
        let mut seen = BTreeSet::new();
        let mut unread = vec![(script.to_owned(), false)];
        while let Some((file, optional)) = unread.pop() {
            if !seen.insert((file.clone(), optional)) {
                continue;
            }
            for statement in imports::statements(&self.read(&file).unwrap_or_default()) {
                let optional = optional || statement.nested;
                let name = statement.module.trim_start_matches('.');
                let top = name.split('.').next().unwrap_or_default();
                // Scripts often add a folder above them, or its `lib` or `src`, to `sys.path`.
                let roots =
                    script.ancestors().skip(1).flat_map(|above| ["", "lib", "src", "scripts"].map(|f| above.join(f)));
                let root = match statement.module.len() - name.len() {
                    0 if Need::of(top, &[]) == Need::Standard => None,
                    0 => roots.into_iter().find(|root| self.has_module(&root.join(top))),
                    dots => file.ancestors().nth(dots).map(Path::to_owned),
                };
                match root {
                    Some(root) => unread.extend(files_of(&root, name, &statement.members).map(|file| (file, optional))),
                    None if name == statement.module => *outside.entry(top.to_owned()).or_insert(true) &= optional,
                    None => {}
                }
            }
        }
        outside
    }
}

/// The files that importing `members` from the dotted `name` may run. Most of them do not exist.
fn files_of(root: &Path, name: &str, members: &[String]) -> impl Iterator<Item = PathBuf> {
    let mut module = root.to_owned();
    let mut modules = Vec::new();
    for part in name.split('.').filter(|part| !part.is_empty()) {
        module.push(part);
        modules.push(module.clone());
    }
    modules.extend(members.iter().map(|member| module.join(member)));
    modules.into_iter().flat_map(|module| [module.with_extension("py"), module.join("__init__.py")])
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn package(text: &str) -> Need {
        Need::Package(Requirement::parse(text).unwrap())
    }

    #[test]
    fn only_the_tables_and_declarations_turn_an_import_into_a_package() {
        let declared = Declared::in_requirements("PyYAML==6.0\nyaml\nsome-tool").requirements;
        assert_eq!(Need::of("json", &[]), Need::Standard);
        assert_eq!(Need::of("yaml", &[]), package("pyyaml"));
        assert_eq!(Need::of("yaml", &declared), package("pyyaml==6.0"));
        assert_eq!(Need::of("some_tool", &[]), Need::Unknown);
        assert_eq!(Need::of("some_tool", &declared), package("some-tool"));
        assert!(matches!(Need::of("docx", &[]), Need::Impossible(cause) if cause.contains("python-docx needs lxml")));
        assert!(matches!(Need::of("ctypes", &[]), Need::Impossible(cause) if cause.contains("standard library")));
    }

    #[test]
    fn a_script_needs_what_its_own_modules_import() {
        let skill = tempfile::tempdir().unwrap();
        for (path, source) in [
            ("scripts/main.py", "import os, helper\nfrom tools import fonts\ndef plot():\n    import charts\n"),
            ("scripts/helper.py", "import yaml, main\ntry:\n    import numpy\nexcept ImportError:\n    pass\n"),
            ("scripts/charts.py", "import matplotlib, yaml\n"),
            ("tools/fonts.py", "from . import glyphs\n"),
            ("tools/glyphs.py", "from PIL import Image\n"),
            ("tools/unused.py", "import torch\n"),
        ] {
            fs::create_dir_all(skill.path().join(path).parent().unwrap()).unwrap();
            fs::write(skill.path().join(path), source).unwrap();
        }
        let needs = ScriptNeeds::read(skill.path(), Path::new("scripts/main.py"));
        let found: Vec<_> = needs.imports.iter().map(|import| (import.module.as_str(), import.optional)).collect();
        assert_eq!(found, [("PIL", false), ("matplotlib", true), ("numpy", true), ("os", false), ("yaml", false)]);
        assert!(needs.header.requirements.is_empty() && needs.skill.requirements.is_empty());
    }
}
