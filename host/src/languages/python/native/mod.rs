//! Packages that are partly native code. Their modules are cross-compiled by `runtimes/python-native`, and linked into
//! the interpreter when it is built.

pub(super) mod fonts;
mod twin;

use std::io::{self, Read};
use std::path::Path;

pub(super) use self::twin::Twins;
use crate::packages::pypi::tables::WITH_NATIVE_PARTS;

/// Which native packages an interpreter holds. Each holds those of the ones before it, and takes longer to build.
///
/// A script gets the first that has what it imports.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum PythonFlavour {
    /// Only the standard library.
    Plain,
    /// lxml and Pillow.
    Office,
    /// Also cryptography, pydantic, jsonschema and regex.
    Documents,
    /// Also numpy, pandas and matplotlib.
    Data,
}

/// The modules of one package, as a `.tar.xz`.
pub(super) struct Pack {
    name: &'static str,
    flavour: PythonFlavour,
    archive: &'static [u8],
}

macro_rules! packs {
    ($($flavour:ident: $($name:literal),*;)*) => {
        &[$($(Pack {
            name: $name,
            flavour: PythonFlavour::$flavour,
            archive: include_bytes!(concat!("../../../../runtimes/python-native/packs/", $name, ".tar.xz")),
        },)*)*]
    };
}

static PACKS: &[Pack] = packs! {
    Plain: "stdlib";
    Office: "lxml", "pillow";
    Documents: "regex", "cryptography", "cffi", "pydantic-core", "jiter", "rpds-py";
    Data: "numpy", "pandas", "matplotlib", "contourpy", "kiwisolver";
};

impl PythonFlavour {
    pub(super) const ALL: [Self; 4] = [Self::Plain, Self::Office, Self::Documents, Self::Data];

    /// As `wasm-skill runtime` takes it.
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Plain => "python",
            Self::Office => "python-office",
            Self::Documents => "python-documents",
            Self::Data => "python-data",
        }
    }

    pub(super) fn title(self) -> &'static str {
        match self {
            Self::Plain => "Python",
            Self::Office => "Python for Office files",
            Self::Documents => "Python for documents",
            Self::Data => "Python for data",
        }
    }

    /// The first that can run `package`, as far as its name tells.
    pub(super) fn of_package(package: &str) -> Self {
        let native = WITH_NATIVE_PARTS.iter().find(|(known, _)| *known == package).map_or(package, |(_, it)| it);
        PACKS.iter().find(|pack| pack.name == native).map_or(Self::Plain, |pack| pack.flavour)
    }

    pub(super) fn packs(self) -> impl Iterator<Item = &'static Pack> {
        PACKS.iter().filter(move |pack| pack.flavour <= self)
    }
}

impl Pack {
    /// Changes when the content does: xz ends with its checksum and length, which saves hashing megabytes at each start.
    pub fn fingerprint(&self) -> &'static [u8] {
        ending(self.archive)
    }

    /// Writes its modules into `folder`, in the form that the builder accepts.
    pub fn lay_out(&self, folder: &Path, twins: &mut Twins) -> io::Result<()> {
        for entry in open(self.archive).entries()? {
            let (mut entry, mut module) = (entry?, Vec::new());
            entry.read_to_end(&mut module)?;
            std::fs::write(folder.join(entry.path()?), twins.stand_in_for(module).map_err(io::Error::other)?)?;
        }
        Ok(())
    }
}

fn ending(archive: &[u8]) -> &[u8] {
    &archive[archive.len().saturating_sub(256)..]
}

fn open(archive: &[u8]) -> tar::Archive<impl Read> {
    tar::Archive::new(lzma_rust2::XzReader::new(archive, false))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::packages::pypi::tables::FIXED;

    #[test]
    fn each_pack_is_embedded_and_its_version_fixed() {
        let index = include_str!("../../../../runtimes/python-native/packs/modules.json");
        let index: serde_json::Value = serde_json::from_str(index).unwrap();
        for (name, entry) in index["packages"].as_object().unwrap() {
            assert!(name == "fonts" || PACKS.iter().any(|pack| pack.name == name), "{name}");
            let fixed = FIXED.iter().find(|(package, _)| package == name).map(|(_, version)| *version);
            assert_eq!(fixed, entry["version"].as_str(), "{name}");
        }
        assert!(WITH_NATIVE_PARTS.iter().all(|(package, _)| PythonFlavour::of_package(package) > PythonFlavour::Plain));
    }
}
