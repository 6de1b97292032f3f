//! The Python component: built once from the sources in `runtimes/python`, or taken from a file.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use tracing::Instrument;

use super::Cache;
use crate::Error;
use crate::packages::pypi::Installer;
use crate::packages::{Staging, installers};
use crate::storage::{create_private_dir, write_atomically};

pub(super) const BUILDER: &str = "componentize-py==0.25.1";
const TIME_ZONES: &str = "tzdata==2026.6";

/// The custom section that ends a finished component. It holds [`ID`], then a hash of all that comes before it.
const SEAL: &[u8] = b"wasm-skill-python";
const MAX_BYTES: u64 = 128 << 20;
const FILE: &str = "python.wasm";

const ELSEWHERE: &str = "or run `wasm-skill runtime export python FILE` on another machine, and \
                         `wasm-skill runtime install python --from FILE` here";

macro_rules! sources {
    ($($name:literal),* $(,)?) => {
        &[$((concat!("python/", $name, ".py"), include_str!(concat!("../../../runtimes/python/", $name, ".py")))),*]
    };
}

const PYTHON: &[(&str, &str)] = sources![
    "app",
    "_wasm_skill/__init__",
    "_wasm_skill/bytecode",
    "_wasm_skill/causes",
    "_wasm_skill/children",
    "_wasm_skill/command_line",
    "_wasm_skill/dates",
    "_wasm_skill/digests",
    "_wasm_skill/event_loop",
    "_wasm_skill/exchange",
    "_wasm_skill/files",
    "_wasm_skill/host",
    "_wasm_skill/installs",
    "_wasm_skill/packages",
    "_wasm_skill/patching",
    "_wasm_skill/pools",
    "_wasm_skill/runner",
    "_wasm_skill/shutdown",
    "_wasm_skill/snapshot",
    "_wasm_skill/sockets",
    "_wasm_skill/stand_ins/fcntl",
    "_wasm_skill/stand_ins/mmap",
    "_wasm_skill/stand_ins/pip",
    "_wasm_skill/stand_ins/pool",
    "_wasm_skill/stand_ins/ssl",
    "_wasm_skill/stand_ins/venv",
    "_wasm_skill/stdlib",
    "_wasm_skill/system",
    "_wasm_skill/threads",
    "_wasm_skill/zones",
];

const WIT: &[(&str, &str)] = &[
    ("wit/interpreter.wit", include_str!("../../../runtimes/wit/interpreter.wit")),
    ("wit/deps/locks/locks.wit", include_str!("../../../wit/locks/locks.wit")),
    ("wit/deps/skill/skill.wit", include_str!("../../../wit/skill.wit")),
];

/// A hex digest of all that the component is made from.
pub(super) static ID: LazyLock<String> = LazyLock::new(|| {
    let mut hasher = blake3::Hasher::new();
    for (name, content) in [(BUILDER, TIME_ZONES)].iter().chain(PYTHON).chain(WIT) {
        hasher.update(name.as_bytes()).update(content.as_bytes());
    }
    hasher.finalize().to_hex()[..32].to_owned()
});

impl Cache {
    fn interpreter_dir(&self) -> PathBuf {
        self.dir.join("interpreters").join(&*ID)
    }

    /// The installed component. If it is damaged it is removed, so that the next attempt builds it anew.
    pub(super) fn read_interpreter(&self) -> Result<Vec<u8>, Error> {
        read_sealed(&self.interpreter_dir().join(FILE)).map_err(|error| {
            let _ = fs::remove_dir_all(self.interpreter_dir());
            Error::Host(format!("{error}; it has been removed from the cache, so try again"))
        })
    }

    /// Installs a component that this version of wasm-skill exported elsewhere.
    pub(super) async fn import_interpreter(&self, file: &Path) -> Result<(), Error> {
        let component = read_sealed(file)?;
        match Staging::begin(&self.interpreter_dir(), &self.downloader.events).await? {
            Some(staging) => publish(staging, &component),
            None => Ok(()),
        }
    }

    /// Builds the component, unless it is there.
    pub(super) async fn build_interpreter(&self) -> Result<(), Error> {
        if self.interpreter_dir().is_dir() {
            return Ok(());
        }
        self.downloader
            .check_online("the Python runtime", &format!("run `wasm-skill runtime install python`, {ELSEWHERE}"))?;
        let Some(staging) = Staging::begin(&self.interpreter_dir(), &self.downloader.events).await? else {
            return Ok(());
        };
        self.build_in(staging).instrument(tracing::info_span!("build_interpreter", runtime = "python", id = *ID)).await
    }

    async fn build_in(&self, staging: Staging) -> Result<(), Error> {
        let failed = |cause: String| {
            let remedy =
                format!("It needs Python with pip or uv, and access to a package index. Provide those, {ELSEWHERE}");
            Error::Program {
                message: format!("cannot build the Python runtime: {cause}. {remedy}"),
                cause: cause.into(),
            }
        };
        let installer = Installer::find(&staging, &self.downloader).await.map_err(failed)?;
        let (tools, sources) = (staging.folder("tools")?, staging.folder("sources")?);

        self.downloader.events.status(format!("setting up Python, once (1/3): downloading {BUILDER}"));
        installer.install_for_host(&[BUILDER, TIME_ZONES], &tools).await.map_err(failed)?;

        self.downloader.events.status("setting up Python, once (2/3): building the interpreter");
        lay_out(&sources, &tools).map_err(Error::io("write the Python runtime's sources"))?;
        let output = sources.join(FILE);
        let mut build = installer.python(
            "import sys; sys.path.insert(0, sys.argv.pop(1)); import componentize_py; sys.exit(componentize_py.script())",
        ).map_err(failed)?;
        build.arg(&tools).arg("--wit-path").arg(sources.join("wit")).args(["--world", "interpreter", "componentize"]);
        build.arg("--python-path").arg(sources.join("python")).arg("--output").arg(&output).arg("app");
        // Without this, componentize-py would look through the user's own packages. Its scratch files go with ours.
        build.env("VIRTUAL_ENV", sources.join("venv")).env("TMPDIR", staging.folder("tmp")?);
        installers::output(&mut build).await.map_err(failed)?;
        let component = fs::read(&output).map_err(Error::io("read the built Python runtime"))?;
        publish(staging, &sealed(component))
    }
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
fn seal_start() -> Vec<u8> {
    let size = 1 + SEAL.len() + ID.len() + blake3::OUT_LEN;
    [&[0, size as u8, SEAL.len() as u8], SEAL, ID.as_bytes()].concat()
}

fn sealed(mut component: Vec<u8>) -> Vec<u8> {
    component.extend(seal_start());
    let hash = blake3::hash(&component);
    component.extend(hash.as_bytes());
    component
}

/// The seal shows damage and a wrong version. It does not show who built the file, which runs as a guest like any other.
fn read_sealed(path: &Path) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    fs::File::open(path)
        .and_then(|file| file.take(MAX_BYTES).read_to_end(&mut bytes))
        .map_err(Error::io(format_args!("read {}", path.display())))?;
    let (content, hash) = bytes.split_at(bytes.len().saturating_sub(blake3::OUT_LEN));
    let problem = if blake3::hash(content).as_bytes() != hash {
        "is damaged, or is not from `wasm-skill runtime export python`"
    } else if !content.ends_with(&seal_start()) {
        "is the Python runtime of another version of wasm-skill; export it with this version"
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
            read_sealed(file.path()).map_err(|error| error.to_string())
        };
        let good = sealed(wat::parse_str("(component)").unwrap());
        assert!(wasmparser::Parser::new(0).parse_all(&read(&good).unwrap()).all(|payload| payload.is_ok()));
        assert!(read(&good[..good.len() - 1]).unwrap_err().contains("damaged"));
        assert!(read(b"").unwrap_err().contains("damaged"));
        let other = [b"other".as_slice(), blake3::hash(b"other").as_bytes()].concat();
        assert!(read(&other).unwrap_err().contains("another version"));
    }
}
