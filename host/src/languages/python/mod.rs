//! Python: CPython as a pre-initialised component, with its packages and bytecode. The guest is `runtimes/python`.

mod bytecode;
mod command;
mod interpreter;
mod needs;
mod packages;
mod services;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use self::command::Command;
use self::needs::Declared;
use super::registry::{Answer, Runtime};
use super::survey::{Scanner, Sources};
use super::{Context, Shared, locate, noted};
use crate::Error;
use crate::packages::pypi::{Pypi, Requirement};
use crate::packages::{Downloader, Spec};
use crate::policy::Ecosystem;
use crate::sandbox::{Call, Compiled, Process};

/// Holds the requirements that a program's ancestors were started with: `_WITH` in the guest's `installs.py`.
const STARTED_WITH: &str = "WASM_SKILL_PYTHON_WITH";

pub(super) static PYTHON: Python = Python { pypi: Pypi { fixed: &[] } };

pub(super) struct Python {
    pypi: Pypi,
}

#[async_trait::async_trait]
impl Runtime for Python {
    fn name(&self) -> &'static str {
        "python"
    }

    fn has_command(&self, name: &str) -> bool {
        command::has_command(name)
    }

    fn command_for(&self, extension: &str) -> Option<&'static str> {
        (extension == "py").then_some("python3")
    }

    async fn launch(&self, context: &Context, call: &Arc<Call>, mut process: Process) -> Result<u8, Error> {
        match command::translate(&process.args).map_err(|error| noted(call, error))? {
            Command::Other { args, mut with } => {
                if !with.is_empty() {
                    with.extend(process.env.extract_if(.., |(name, _)| name == STARTED_WITH).map(|(_, lines)| lines));
                    process.env.push((STARTED_WITH.into(), with.join("\n")));
                }
                call.launcher.launch(call, Process { args, ..process }).await
            }
            Command::Python(mut args) => {
                if let Some(script) = command::script_operand(&mut args) {
                    *script = locate::script(call, &process.cwd, script);
                }
                interpreter_for(context, call).await?.run_interpreter(call, Process { args, ..process }).await
            }
        }
    }

    async fn answer(&self, context: &Context, call: &Arc<Call>, topic: &str, payload: Vec<u8>) -> Answer {
        services::answer(&self.pypi, context, call, topic, payload).await
    }

    fn scanner(&self) -> Box<dyn Scanner> {
        Box::<needs::Scanner>::default()
    }

    fn declares(&self, skill: &Sources, name: &str) -> Option<Ecosystem> {
        let (wanted, declared) = (Requirement::parse(name)?, Declared::in_project_files(skill, None));
        declared.requirements.iter().any(|it| it.name() == wanted.name()).then_some(Ecosystem::Pypi)
    }
}

/// The interpreter's part of the cache, and what may be done to fill it.
pub(crate) struct Cache {
    shared: Arc<Shared>,
    dir: PathBuf,
    downloader: Downloader,
}

impl Cache {
    pub fn new(shared: &Arc<Shared>, downloader: Downloader) -> Self {
        Self { dir: shared.cache_dir.join("python"), shared: shared.clone(), downloader }
    }

    /// The interpreter, ready to run. The first time it is built, or taken from `file`, and compiled.
    pub async fn load_interpreter(self, file: Option<&Path>) -> Result<Compiled, Error> {
        match file {
            Some(file) => self.import_interpreter(file).await?,
            None => self.build_interpreter().await?,
        }
        let engine = self.shared.engine()?;
        let read = move || {
            self.downloader.events.status("setting up Python, once (3/3): compiling it for this machine");
            self.read_interpreter()
        };
        engine.load("the Python runtime", &interpreter::ID, read).await
    }

    /// The interpreter as a file for [`Cache::load_interpreter`].
    pub async fn export_interpreter(self) -> Result<Vec<u8>, Error> {
        self.build_interpreter().await?;
        self.read_interpreter()
    }
}

async fn interpreter_for(context: &Context, call: &Call) -> Result<Compiled, Error> {
    let _pause = call.budget.clock.pause();
    let cache = Cache::new(&context.shared, Downloader::of_call(call, context.offline));
    cache.load_interpreter(None).await.map_err(|error| noted(call, error))
}
