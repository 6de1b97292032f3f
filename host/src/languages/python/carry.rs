//! Setting up a flavour ahead of its first use, with its packages, and carrying it to another machine as one file.
//!
//! The file of the plain flavour is its component. That of another is a `.tar.gz` with the plain component, its own, and
//! its packages.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;

use super::{Cache, PythonFlavour};
use crate::Error;
use crate::packages::pypi::{Pypi, Requirement, tables};
use crate::packages::{Set, Shelf, Staging};
use crate::sandbox::blocking;

const PACKAGES: &str = "packages";
const MAX_UNPACKED_BYTES: u64 = 2 << 30;

/// Every well-known package that `flavour` can run, as one set.
pub(super) fn prepared_set(flavour: PythonFlavour) -> Set<Requirement> {
    let names = tables::WELL_KNOWN.iter().map(|(_, package)| *package);
    let wanted = names.filter(|name| PythonFlavour::of_package(name) <= flavour).map(Requirement::any_version_of);
    Set { wanted: wanted.collect(), constraints: Default::default(), granted: Default::default() }
}

impl Cache {
    /// Makes `flavour` ready to run, from `file` or by building it.
    pub async fn install(&self, flavour: PythonFlavour, file: Option<&Path>) -> Result<(), Error> {
        match file {
            Some(file) if flavour == PythonFlavour::Plain => self.import_interpreter(flavour, file).await?,
            Some(file) => self.import_bundle(flavour, file).await?,
            None => self.prepare(flavour).await?,
        }
        self.clone().load(PythonFlavour::Plain).await?;
        self.clone().load(flavour).await.map(drop)
    }

    /// The content of a file for [`Cache::install`].
    pub async fn export(self, flavour: PythonFlavour) -> Result<Vec<u8>, Error> {
        self.prepare(flavour).await?;
        if flavour == PythonFlavour::Plain {
            return self.read_interpreter(flavour);
        }
        blocking(move || {
            let pack = || {
                let mut bundle = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
                for each in [PythonFlavour::Plain, flavour] {
                    bundle.append_path_with_name(self.interpreter_file(each), each.name())?;
                }
                bundle.append_dir_all(PACKAGES, self.packages_of(flavour))?;
                bundle.into_inner()?.finish()
            };
            pack().map_err(Error::io(format_args!("pack {}", flavour.title())))
        })
        .await
    }

    async fn prepare(&self, flavour: PythonFlavour) -> Result<(), Error> {
        self.build_interpreter(PythonFlavour::Plain).await?;
        if flavour == PythonFlavour::Plain {
            return Ok(());
        }
        self.build_interpreter(flavour).await?;
        let what = format!("the packages of {}", flavour.title());
        Shelf::new(&self.shared.cache_dir, &Pypi).fill(&prepared_set(flavour), &what, &self.downloader).await.map(drop)
    }

    fn packages_of(&self, flavour: PythonFlavour) -> PathBuf {
        Shelf::new(&self.shared.cache_dir, &Pypi).place_of(&prepared_set(flavour)).dir
    }

    async fn import_bundle(&self, flavour: PythonFlavour, file: &Path) -> Result<(), Error> {
        let events = &self.downloader.events;
        // Never published: it is a place to unpack in, which the next attempt clears.
        let Some(scratch) = Staging::begin(&self.dir.join("imported"), events).await? else { return Ok(()) };
        let folder = scratch.folder("unpacked")?;
        let opened = File::open(file).map_err(Error::io(format_args!("read {}", file.display())))?;
        let into = folder.clone();
        let unpacked = blocking(move || Ok(unpack(opened, &into))).await?;
        match unpacked {
            Err(error) if error.kind() == io::ErrorKind::StorageFull => return Err(Error::io("unpack it")(error)),
            Ok(()) if folder.join(flavour.name()).exists() => {}
            _ => {
                let (file, name) = (file.display(), flavour.name());
                return Err(Error::Invalid(format!(
                    "{file} is damaged, or is not from `wasm-skill runtime export {name}`"
                )));
            }
        }
        for each in [PythonFlavour::Plain, flavour] {
            self.import_interpreter(each, &folder.join(each.name())).await?;
        }
        match Staging::begin(&self.packages_of(flavour), events).await? {
            Some(staging) => staging.publish(&folder.join(PACKAGES)),
            None => Ok(()),
        }
    }
}

fn unpack(file: File, into: &Path) -> io::Result<()> {
    let mut bundle = tar::Archive::new(GzDecoder::new(file).take(MAX_UNPACKED_BYTES));
    for entry in bundle.entries()? {
        let mut entry = entry?;
        if entry.header().entry_type().is_file() {
            entry.unpack_in(into)?;
        }
    }
    // Gzip's checksum comes after the last file.
    io::copy(&mut bundle.into_inner(), &mut io::sink())?;
    fs::metadata(into.join(PACKAGES)).map(drop)
}
