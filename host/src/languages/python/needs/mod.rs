//! What a Python script needs, found without running it. A failure at run time names its cause from the same tables.

mod declared;
mod lines;
mod reach;
mod scan;
mod standard;

use std::collections::HashSet;
use std::sync::LazyLock;

pub(crate) use declared::Declared;
pub(super) use reach::{MAX_FILE_BYTES, Reach, Search};
pub(crate) use scan::Scanner;

use crate::packages::pypi::{Requirement, tables};

/// What it takes to import a module that is not one of the skill's own.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Need {
    /// Nothing: it is in the standard library.
    Standard,
    /// This package, which needs a grant unless it is well known.
    Package(Requirement),
    /// It cannot be imported in the sandbox, for the reason in this sentence.
    Impossible(String),
    /// No table and no declared name matches. It may be inside a declared package of another name.
    Unknown,
}

impl Need {
    pub fn is_standard(module: &str) -> bool {
        static NAMES: LazyLock<HashSet<&str>> = LazyLock::new(|| standard::STANDARD.split_whitespace().collect());
        NAMES.contains(module)
    }

    /// What the top-level `module` needs, given the packages that are declared or granted. Earlier ones win.
    pub fn of(module: &str, candidates: &[Requirement]) -> Self {
        if Self::is_standard(module) {
            return Self::Standard;
        }
        if standard::STANDARD_MISSING.split_whitespace().any(|name| name == module) {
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::packages::Spec;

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
        assert!(matches!(Need::of("markitdown", &[]), Need::Impossible(cause) if cause.contains("needs onnxruntime")));
        assert!(matches!(Need::of("ctypes", &[]), Need::Impossible(cause) if cause.contains("standard library")));
    }
}
