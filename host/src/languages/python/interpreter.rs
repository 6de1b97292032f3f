//! The Python component: built once from the sources in `runtimes/python`, or taken from a file.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use tracing::Instrument;

use super::native::Twins;
use super::{Cache, PythonFlavour};
use crate::Error;
use crate::packages::pypi::Installer;
use crate::packages::{Staging, installers};
use crate::sandbox::blocking;
use crate::storage::{create_private_dir, write_atomically};

pub(crate) const BUILDER: &str = "componentize-py==0.25.1";
pub(crate) const RUN_BUILDER: &str =
    "import sys; sys.path.insert(0, sys.argv.pop(1)); import componentize_py; sys.exit(componentize_py.script())";
const TIME_ZONES: &str = "tzdata==2026.6";

/// The custom section that ends a finished component. It holds its [`id`], then a hash of all that comes before it.
const SEAL: &[u8] = b"wasm-skill-python";
const MAX_BYTES: u64 = 256 << 20;
const FILE: &str = "python.wasm";

macro_rules! sources {
    ($($name:literal),* $(,)?) => {
        &[$((concat!("python/", $name, ".py"), include_str!(concat!("../../../runtimes/python/", $name, ".py")))),*]
    };
}

const PYTHON: &[(&str, &str)] = sources![
    "app",
    "_wasm_skill/__init__",
    "_wasm_skill/adaptations",
    "_wasm_skill/bytecode",
    "_wasm_skill/causes",
    "_wasm_skill/children",
    "_wasm_skill/command_line",
    "_wasm_skill/databases",
    "_wasm_skill/dates",
    "_wasm_skill/descriptors",
    "_wasm_skill/digests",
    "_wasm_skill/event_loop",
    "_wasm_skill/exchange",
    "_wasm_skill/files",
    "_wasm_skill/fonts",
    "_wasm_skill/habits",
    "_wasm_skill/heap",
    "_wasm_skill/held",
    "_wasm_skill/host",
    "_wasm_skill/installs",
    "_wasm_skill/integers",
    "_wasm_skill/linked",
    "_wasm_skill/packages",
    "_wasm_skill/patching",
    "_wasm_skill/pools",
    "_wasm_skill/purity",
    "_wasm_skill/rehearsals",
    "_wasm_skill/runner",
    "_wasm_skill/shutdown",
    "_wasm_skill/snapshot",
    "_wasm_skill/sockets",
    "_wasm_skill/stand_ins/_multiprocessing",
    "_wasm_skill/stand_ins/fcntl",
    "_wasm_skill/stand_ins/grp",
    "_wasm_skill/stand_ins/mmap",
    "_wasm_skill/stand_ins/pip",
    "_wasm_skill/stand_ins/pool",
    "_wasm_skill/stand_ins/popen",
    "_wasm_skill/stand_ins/pwd",
    "_wasm_skill/stand_ins/queues",
    "_wasm_skill/stand_ins/ssl",
    "_wasm_skill/stand_ins/venv",
    "_wasm_skill/stdlib",
    "_wasm_skill/system",
    "_wasm_skill/threads",
    "_wasm_skill/variables",
    "_wasm_skill/waiting",
    "_wasm_skill/zones",
];

const WIT: &[(&str, &str)] = &[
    ("wit/interpreter.wit", include_str!("../../../runtimes/wit/interpreter.wit")),
    ("wit/deps/locks/locks.wit", include_str!("../../../wit/locks/locks.wit")),
    ("wit/deps/skill-0.2.0/skill.wit", include_str!("../../../wit/0.2.0/skill.wit")),
    ("wit/deps/skill/skill.wit", include_str!("../../../wit/skill.wit")),
];

/// A hex digest of all that the component of `flavour` is made from.
pub(super) fn id(flavour: PythonFlavour) -> &'static str {
    static IDS: LazyLock<[String; PythonFlavour::ALL.len()]> = LazyLock::new(|| {
        let mut common = blake3::Hasher::new();
        for (name, content) in [(BUILDER, TIME_ZONES)].iter().chain(PYTHON).chain(WIT) {
            common.update(name.as_bytes()).update(content.as_bytes());
        }
        PythonFlavour::ALL.map(|flavour| {
            let mut hasher = common.clone();
            flavour.packs().for_each(|pack| _ = hasher.update(pack.fingerprint()));
            hasher.finalize().to_hex()[..32].to_owned()
        })
    });
    &IDS[flavour as usize]
}

fn elsewhere(flavour: PythonFlavour) -> String {
    let name = flavour.name();
    format!(
        "or run `wasm-skill runtime export {name} FILE` on another machine, and \
         `wasm-skill runtime install {name} --from FILE` here"
    )
}

impl Cache {
    pub(super) fn interpreter_dir(&self, flavour: PythonFlavour) -> PathBuf {
        self.dir.join("interpreters").join(id(flavour))
    }

    pub(super) fn interpreter_file(&self, flavour: PythonFlavour) -> PathBuf {
        self.interpreter_dir(flavour).join(FILE)
    }

    /// The installed component. If it is damaged it is removed, so that the next attempt builds it anew.
    pub(super) fn read_interpreter(&self, flavour: PythonFlavour) -> Result<Vec<u8>, Error> {
        read_sealed(flavour, &self.interpreter_file(flavour)).map_err(|error| {
            let _ = fs::remove_dir_all(self.interpreter_dir(flavour));
            Error::Host(format!("{error}; it has been removed from the cache, so try again"))
        })
    }

    /// Installs a component that this version of wasm-skill exported elsewhere.
    pub(super) async fn import_interpreter(&self, flavour: PythonFlavour, file: &Path) -> Result<(), Error> {
        let component = read_sealed(flavour, file)?;
        match Staging::begin(&self.interpreter_dir(flavour), &self.downloader.events).await? {
            Some(staging) => publish(staging, &component),
            None => Ok(()),
        }
    }

    /// Builds the component, unless it is there.
    pub(super) async fn build_interpreter(&self, flavour: PythonFlavour) -> Result<(), Error> {
        let folder = self.interpreter_dir(flavour);
        if folder.is_dir() {
            return Ok(());
        }
        let remedy = format!("run `wasm-skill runtime install {}`, {}", flavour.name(), elsewhere(flavour));
        self.downloader.check_online("the Python runtime", &remedy)?;
        let Some(staging) = Staging::begin(&folder, &self.downloader.events).await? else { return Ok(()) };
        let span = tracing::info_span!("build_interpreter", runtime = flavour.name(), id = id(flavour));
        self.build_in(flavour, staging).instrument(span).await
    }

    async fn build_in(&self, flavour: PythonFlavour, staging: Staging) -> Result<(), Error> {
        let failed = |cause: String| {
            let needs = "It needs Python with pip or uv, and access to a package index";
            let message =
                format!("cannot build the Python runtime: {cause}. {needs}. Provide those, {}", elsewhere(flavour));
            Error::Program { message, cause: cause.into() }
        };
        let announce =
            |step: &str| self.downloader.events.status(format!("setting up {}, once {step}", flavour.title()));
        let installer = Installer::find(&staging, &self.downloader).await.map_err(failed)?;
        let (tools, sources, modules) =
            (staging.folder("tools")?, staging.folder("sources")?, staging.folder("modules")?);

        announce(&format!("(1/3): downloading {BUILDER}"));
        let into = modules.clone();
        let unpack = blocking(move || lay_out_modules(flavour, &into).map_err(Error::io("unpack the native modules")));
        let (twins, downloaded) = tokio::join!(unpack, installer.install_for_host(&[BUILDER, TIME_ZONES], &tools));
        let (twins, ()) = (twins?, downloaded.map_err(failed)?);

        announce("(2/3): building the interpreter");
        lay_out(&sources, &tools).map_err(Error::io("write the Python runtime's sources"))?;
        let output = sources.join(FILE);
        let mut build = installer.python(RUN_BUILDER).map_err(failed)?;
        build.arg(&tools).arg("--wit-path").arg(sources.join("wit")).args(["--world", "interpreter", "componentize"]);
        // The guest's `linked.py` relies on this order.
        build.arg("--python-path").arg(sources.join("python")).arg("--python-path").arg(modules);
        build.arg("--output").arg(&output).arg("app");
        // Without this, componentize-py would look through the user's own packages. Its scratch files go with ours.
        build.env("VIRTUAL_ENV", sources.join("venv")).env("TMPDIR", staging.folder("tmp")?);
        installers::output(&mut build).await.map_err(failed)?;
        blocking(move || {
            let component = fs::read(&output).map_err(Error::io("read the built Python runtime"))?;
            let component = twins.restore(&component);
            let component =
                component.map_err(|error| Error::Host(format!("cannot finish the Python runtime: {error}")))?;
            publish(staging, &sealed(flavour, component))
        })
        .await
    }
}

fn lay_out_modules(flavour: PythonFlavour, folder: &Path) -> std::io::Result<Twins> {
    let mut twins = Twins::default();
    flavour.packs().try_for_each(|pack| pack.lay_out(folder, &mut twins))?;
    Ok(twins)
}

fn lay_out(sources: &Path, tools: &Path) -> std::io::Result<()> {
    for (name, content) in PYTHON.iter().chain(WIT) {
        let path = sources.join(name);
        create_private_dir(path.parent().unwrap_or(sources))?;
        fs::write(path, content)?;
    }
    create_private_dir(&sources.join("venv/lib/site-packages"))?;
    fs::rename(tools.join("tzdata"), sources.join("python/tzdata"))
}

fn publish(staging: Staging, component: &[u8]) -> Result<(), Error> {
    let folder = staging.folder("result")?;
    write_atomically(&folder.join(FILE), component).map_err(Error::io("store the Python runtime"))?;
    staging.publish(&folder)
}

/// The start of the seal: a custom section's number and size, its name, and the ID. Both sizes fit in one byte.
fn seal_start(flavour: PythonFlavour) -> Vec<u8> {
    let size = 1 + SEAL.len() + id(flavour).len() + blake3::OUT_LEN;
    [&[0, size as u8, SEAL.len() as u8], SEAL, id(flavour).as_bytes()].concat()
}

fn sealed(flavour: PythonFlavour, mut component: Vec<u8>) -> Vec<u8> {
    component.extend(seal_start(flavour));
    let hash = blake3::hash(&component);
    component.extend(hash.as_bytes());
    component
}

/// The seal shows damage and a wrong version. It does not show who built the file, which runs as a guest like any other.
fn read_sealed(flavour: PythonFlavour, path: &Path) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    fs::File::open(path)
        .and_then(|file| file.take(MAX_BYTES).read_to_end(&mut bytes))
        .map_err(Error::io(format_args!("read {}", path.display())))?;
    let (content, hash) = bytes.split_at(bytes.len().saturating_sub(blake3::OUT_LEN));
    let problem = if blake3::hash(content).as_bytes() != hash {
        format!("is damaged, or is not from `wasm-skill runtime export {}`", flavour.name())
    } else if !content.ends_with(&seal_start(flavour)) {
        "is the Python runtime of another version of wasm-skill; export it with this version".into()
    } else {
        return Ok(bytes);
    };
    Err(Error::Invalid(format!("{} {problem}", path.display())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_source_file_is_embedded() {
        let runtimes = Path::new(env!("CARGO_MANIFEST_DIR")).join("runtimes");
        for entry in walkdir::WalkDir::new(runtimes.join("python")) {
            let path = entry.unwrap().into_path();
            // An empty package needs no file in the build, but mypy wants one.
            if path.extension() == Some("py".as_ref()) && !path.ends_with("stand_ins/__init__.py") {
                assert!(PYTHON.iter().any(|(name, _)| runtimes.join(name) == path), "{}", path.display());
            }
        }
    }

    #[test]
    fn the_seal_tells_damage_from_another_version() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let read = |bytes: &[u8]| {
            fs::write(file.path(), bytes).unwrap();
            read_sealed(PythonFlavour::Plain, file.path()).map_err(|error| error.to_string())
        };
        let good = sealed(PythonFlavour::Plain, wat::parse_str("(component)").unwrap());
        assert!(wasmparser::Parser::new(0).parse_all(&read(&good).unwrap()).all(|payload| payload.is_ok()));
        assert!(read(&good[..good.len() - 1]).unwrap_err().contains("damaged"));
        assert!(read(b"").unwrap_err().contains("damaged"));
        let other = [b"other".as_slice(), blake3::hash(b"other").as_bytes()].concat();
        assert!(read(&other).unwrap_err().contains("another version"));
    }
}
