//! A folder tree of one test's own.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;
use wasm_skill::{Host, HostBuilder, Policy, Session};

use super::{Output, guest, native_probe, preview1_probe};

/// If this variable is set, every kind of probe is a native program that runs confined.
pub const PROBE_CONFINED: &str = "WASM_SKILL_TEST_CONFINED";

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// Holds `work` (the workspace), `skills`, `home` and `state`. Paths are relative to the folder above those.
pub struct World {
    root: PathBuf,
    /// Shared between tests, so that each guest is compiled once.
    pub cache: PathBuf,
    _cleanup: TempDir,
}

impl World {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        for name in ["work", "skills", "home"] {
            fs::create_dir(root.join(name)).unwrap();
        }
        Self { root, cache: Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"), _cleanup: folder }
    }

    /// With the skill `probe`, which has the scripts `sdk.wasm`, `plain.wasm` and `preview1.wasm`.
    pub fn with_probe() -> Self {
        let world = Self::new();
        world.skill("probe", &[("asset.txt", "an asset")]);
        if std::env::var_os(PROBE_CONFINED).is_some() {
            world.write("skills/probe/confined.sh", r#"plain-probe "$@""#);
        }
        for (name, built) in [("sdk", guest("probe")), ("plain", guest("plain-probe")), ("preview1", preview1_probe())]
        {
            world.write(&format!("skills/probe/{name}.wasm"), fs::read(built).unwrap());
        }
        world
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.root.join(path)
    }

    /// An absolute path as text.
    pub fn at(&self, path: &str) -> String {
        self.path(path).to_str().unwrap().trim_end_matches('/').into()
    }

    /// The flag that a refusal to read the hidden file `path` names. A confined program gets no further than its folder.
    pub fn flag_to_read(&self, path: &str) -> String {
        let is_confined = std::env::var_os(PROBE_CONFINED).is_some();
        format!("--allow-read {}", self.at(if is_confined { path.rsplit_once('/').unwrap().0 } else { path }))
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
        self
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    pub fn has(&self, path: &str) -> bool {
        self.path(path).symlink_metadata().is_ok()
    }

    /// Makes `skills/NAME` with a valid SKILL.md and these files.
    pub fn skill(&self, name: &str, files: &[(&str, &str)]) -> &Self {
        self.write(
            &format!("skills/{name}/SKILL.md"),
            format!("---\nname: {name}\ndescription: A test.\n---\nRun it.\n"),
        );
        files.iter().fold(self, |world, (file, text)| world.write(&format!("skills/{name}/{file}"), text))
    }

    /// The binary, in the workspace, with `skills` as its one root.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.bare_command();
        command.arg("--skills").arg(self.path("skills")).args(args);
        command
    }

    /// The binary, in the workspace, with no arguments. Only `state` is its own: installers need the real home folder
    /// for their settings.
    pub fn bare_command(&self) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_wasm-skill"));
        command.current_dir(self.path("work")).env("WASM_SKILL_HOME", self.path("state"));
        command.env("WASM_SKILL_CACHE", &self.cache).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn run(&self, args: &[&str]) -> Output {
        self.command(args).output().unwrap().into()
    }

    pub fn run_with_stdin(&self, args: &[&str], stdin: impl AsRef<[u8]>) -> Output {
        let mut child = self.command(args).stdin(Stdio::piped()).spawn().unwrap();
        let (mut pipe, bytes) = (child.stdin.take().unwrap(), stdin.as_ref().to_vec());
        std::thread::spawn(move || pipe.write_all(&bytes));
        child.wait_with_output().unwrap().into()
    }

    /// `exec FLAGS probe KIND.wasm STEPS`, split at spaces, with `@` for the root folder.
    pub fn probe_command(&self, kind: &str, flags: &str, steps: &str) -> Command {
        let line = match std::env::var_os(PROBE_CONFINED) {
            None => format!("exec {flags} probe {kind}.wasm {steps}"),
            Some(_) => format!("exec {flags} --with host:{} probe confined.sh {steps}", native_probe().display()),
        };
        let args: Vec<_> = line.split_whitespace().map(|word| word.replace('@', &self.at(""))).collect();
        self.command(&args.iter().map(String::as_str).collect::<Vec<_>>())
    }

    /// Runs [`World::probe_command`], and checks that the guest started.
    #[track_caller]
    pub fn probe_as(&self, kind: &str, flags: &str, steps: &str) -> Output {
        Output::from(self.probe_command(kind, flags, steps).output().unwrap()).says("probe started")
    }

    #[track_caller]
    pub fn probe(&self, flags: &str, steps: &str) -> Output {
        self.probe_as("sdk", flags, steps)
    }

    pub fn host_builder(&self) -> HostBuilder {
        Host::builder().skill_root(self.path("skills")).state_dir(self.path("state")).cache_dir(&self.cache)
    }

    pub fn host(&self) -> Host {
        self.host_builder().concurrent_calls(4).build().unwrap()
    }

    pub fn policy(&self) -> Policy {
        Policy::new(self.path("work"))
    }

    pub fn session(&self) -> Session {
        self.host().session(self.policy()).build().unwrap()
    }
}
