//! Compiling a skill's Rust, Python or TypeScript into `scripts/`.

mod cargo;
mod compiler;
mod component;
mod python;
mod sources;
mod typescript;
mod workshop;

use std::collections::BTreeSet;
use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

pub use self::component::Component;
pub(super) use self::sources::buildable;
use self::sources::{Snapshot, Toolchain};
use crate::Error;
use crate::event::{Event, Events};
use crate::host::Host;
use crate::sandbox::blocking;
use crate::skill::Skill;

const WATCH_INTERVAL: Duration = Duration::from_millis(300);

/// Compiles a skill's components. A crate's build scripts run natively, so build only what you trust.
///
/// Rust takes the user's cargo. For Python and TypeScript, their pip or npm fetches the builders on first use.
#[derive(Clone)]
pub struct Build {
    host: Host,
    skill: Skill,
    inherit_stderr: bool,
    events: Events,
}

/// What a build made.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BuildReport {
    /// The folders of the skill's code, in any language. With none there was nothing to compile, which is no failure.
    pub crates: Vec<PathBuf>,
    /// What they made.
    pub components: Vec<Component>,
    /// Why they made nothing.
    pub failure: Option<BuildFailure>,
    /// What the compilers wrote to stderr, unless that was [inherited](Build::inherit_stderr).
    pub compiler_output: String,
    sources: Snapshot,
}

/// Why a build left `scripts/` as it was.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BuildFailure {
    /// The compiler failed, and has said why.
    #[non_exhaustive]
    DoesNotCompile {
        /// The folder of the code.
        folder: PathBuf,
    },
    /// No crate makes a `.wasm` file.
    NoComponent,
}

impl fmt::Display for BuildFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::DoesNotCompile { folder } => {
                write!(f, "{} does not compile, so scripts/ is unchanged", folder.display())
            }
            Self::NoComponent => f.write_str(
                "no crate makes a .wasm file: add a src/main.rs, or set crate-type = [\"cdylib\"] under [lib]",
            ),
        }
    }
}

impl BuildReport {
    /// Whether all compiled, and the host can use it.
    pub fn success(&self) -> bool {
        self.failure.is_none() && self.components.iter().all(|component| component.faults.is_empty())
    }
}

impl Build {
    /// A build of the skill's folder if that is a crate, or else of each folder directly inside it that is one, or that
    /// has `wit` beside `app.py` or `app.ts`.
    pub fn new(host: &Host, skill: &Skill) -> Self {
        Self { host: host.clone(), skill: skill.clone(), inherit_stderr: false, events: Events::default() }
    }

    /// Lets the compilers write to this process's stderr as they work. Default: the report holds what they wrote.
    pub fn inherit_stderr(mut self, inherit: bool) -> Self {
        self.inherit_stderr = inherit;
        self
    }

    /// Adds a listener, which hears of the host's slow work.
    pub fn on_event(mut self, listener: impl Fn(&Event) + Send + Sync + 'static) -> Self {
        self.events.listen(listener);
        self
    }

    /// Compiles, checks each result as a call would, and then puts those that pass in `scripts/`.
    ///
    /// Dropping the future kills the compiler, and leaves `scripts/` with all of those or none.
    ///
    /// # Errors
    /// Code that does not compile is no error: see [`BuildReport::success`].
    /// - [`Error::NotFound`] if Rust, its Wasm target or Node is not installed.
    /// - [`Error::Program`] if a builder cannot be installed.
    /// - [`Error::Refused`] if a guest could have written the toolchain.
    /// - [`Error::Invalid`] if two targets have one name.
    /// - [`Error::Io`] if a compiler cannot start, or the disk fails.
    #[tracing::instrument(name = "build", skip_all, fields(skill = self.skill.name()))]
    pub async fn run(&self) -> Result<BuildReport, Error> {
        // Taken first, so that an edit during the build is not missed.
        let (folders, sources) = self.sources().await?;
        let crates = folders.iter().map(|(folder, _)| folder.clone()).collect();
        let mut report =
            BuildReport { crates, components: Vec::new(), failure: None, compiler_output: String::new(), sources };
        let (mut artifacts, mut scratch) = (Vec::new(), Vec::new());
        for (folder, toolchain) in &folders {
            let compiled = match toolchain {
                Toolchain::Rust => {
                    let warning = "its build scripts and macros run natively, with all your rights";
                    self.events.status(format!("building {}: {warning}", folder.display()));
                    cargo::build(&self.host, folder, self.inherit_stderr).await?
                }
                Toolchain::Python => python::build(self, folder).await?,
                Toolchain::TypeScript => typescript::build(self, folder).await?,
            };
            scratch.push(compiled.scratch);
            report.compiler_output += &compiled.messages;
            let Some(built) = compiled.artifacts else {
                report.failure = Some(BuildFailure::DoesNotCompile { folder: folder.clone() });
                return Ok(report);
            };
            artifacts.extend(built);
        }
        if artifacts.is_empty() {
            report.failure = (!report.crates.is_empty()).then_some(BuildFailure::NoComponent);
            return Ok(report);
        }
        let mut names = BTreeSet::new();
        if let Some(twin) = artifacts.iter().find(|artifact| !names.insert(&artifact.name)) {
            return Err(Error::Invalid(format!("two targets would both be scripts/{}.wasm: rename one", twin.name)));
        }

        let mut fit = Vec::new();
        for artifact in artifacts {
            let (component, files) = component::check(&self.host, &self.events, artifact).await?;
            if component.faults.is_empty() {
                fit.extend(files);
            }
            report.components.push(component);
        }
        let skill = self.skill.clone();
        blocking(move || component::write(skill.dir(), &fit)).await?;
        Ok(report)
    }

    /// Waits until a source file differs from what `report` was built from.
    ///
    /// # Errors
    /// [`Error::Host`] if the runtime shuts down.
    pub async fn wait_for_change(&self, report: &BuildReport) -> Result<(), Error> {
        loop {
            let (skill, crates) = (self.skill.clone(), report.crates.clone());
            if blocking(move || Ok(sources::snapshot(&skill, &crates))).await? != report.sources {
                return Ok(());
            }
            tokio::time::sleep(WATCH_INTERVAL).await;
        }
    }

    async fn sources(&self) -> Result<(Vec<(PathBuf, Toolchain)>, Snapshot), Error> {
        let skill = self.skill.clone();
        blocking(move || {
            let folders = buildable(skill.dir()).map_err(Error::io(format_args!("list {}", skill.dir().display())))?;
            let snapshot = sources::snapshot(&skill, &Vec::from_iter(folders.iter().map(|it| it.0.clone())));
            Ok((folders, snapshot))
        })
        .await
    }
}
