//! Python: CPython as a pre-initialised component, with its packages and bytecode. The guest is `runtimes/python`.

mod bytecode;
mod carry;
mod choice;
mod command;
mod entry_points;
mod interpreter;
mod native;
mod needs;
mod packages;
mod services;
mod snapshots;
mod wish;

use std::path::PathBuf;
use std::sync::Arc;

use tracing::Instrument;

use self::command::{Command, Program};
pub(crate) use self::interpreter::{BUILDER, RUN_BUILDER};
pub use self::native::PythonFlavour;
use self::needs::Declared;
pub(crate) use self::snapshots::Attempts;
use super::registry::{Answer, Runtime};
use super::survey::{Scanner, Sources};
use super::{Context, Shared, locate, noted};
use crate::Error;
use crate::packages::pypi::Requirement;
use crate::packages::{Downloader, Spec};
use crate::policy::Ecosystem;
use crate::sandbox::{Call, Compiled, Process};

/// Holds the requirements that a program's ancestors were started with: `_WITH` in the guest's `installs.py`.
const STARTED_WITH: &str = "WASM_SKILL_PYTHON_WITH";

pub(super) struct Python;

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
                process.args = args;
                call.launcher.launch(call, process).await
            }
            Command::Python(mut args) => {
                if let Program::Script(at) = command::parse(&args).program {
                    args[at] = locate::script(call, &process.cwd, &args[at]);
                }
                process.args = args;
                let choice = choice::of(context, call, &mut process).await?;
                let (flavour, interpreter) = interpreter_for(context, call, choice.flavour).await?;
                let snapshot = match choice.outlook {
                    Some(outlook) => snapshots::find(context, call, &process, flavour, &interpreter, outlook).await,
                    None => None,
                };
                snapshot.unwrap_or(interpreter).run_interpreter(call, process).await
            }
        }
    }

    async fn package_command(
        &self,
        context: &Context,
        call: &Call,
        process: &Process,
    ) -> Result<Option<Vec<String>>, Error> {
        entry_points::find(context, call, process).await
    }

    async fn answer(&self, context: &Context, call: &Arc<Call>, topic: &str, payload: Vec<u8>) -> Answer {
        services::answer(context, call, topic, payload).await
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
#[derive(Clone)]
pub(crate) struct Cache {
    shared: Arc<Shared>,
    dir: PathBuf,
    downloader: Downloader,
}

impl Cache {
    pub fn new(shared: &Arc<Shared>, downloader: Downloader) -> Self {
        Self { dir: shared.cache_dir.join("python"), shared: shared.clone(), downloader }
    }

    /// The interpreter, ready to run. The first time it is built and compiled.
    async fn load(self, flavour: PythonFlavour) -> Result<Compiled, Error> {
        self.build_interpreter(flavour).await?;
        let engine = self.shared.engine()?;
        let read = move |will_compile| {
            if will_compile {
                let title = flavour.title();
                self.downloader.events.status(format!("setting up {title}, once (3/3): compiling it for this machine"));
            }
            self.read_interpreter(flavour)
        };
        engine.load_flattened("the Python runtime", interpreter::id(flavour), read).await
    }

    /// The smallest interpreter that is there and can do all that `flavour` can.
    fn built(&self, flavour: PythonFlavour) -> Option<PythonFlavour> {
        PythonFlavour::ALL.into_iter().find(|other| *other >= flavour && self.interpreter_dir(*other).is_dir())
    }
}

async fn interpreter_for(
    context: &Context,
    call: &Call,
    needed: PythonFlavour,
) -> Result<(PythonFlavour, Compiled), Error> {
    let _pause = call.budget.clock.pause();
    let cache = Cache::new(&context.shared, Downloader::of_call(call, context.offline));
    if needed > PythonFlavour::Plain {
        native::fonts::mount(context, call).await?;
    }
    // A larger one starts more slowly, which most scripts should not pay for.
    let built =
        cache.built(needed).filter(|built| needed > PythonFlavour::Plain || *built == needed || context.offline);
    let loaded = match built {
        Some(built) => cache.load(built).await,
        // A task of its own, so that it goes on if the caller gives up.
        None => tokio::spawn(cache.load(needed).in_current_span())
            .await
            .unwrap_or_else(|error| Err(Error::Host(format!("setting up Python was cut short: {error}")))),
    };
    Ok((built.unwrap_or(needed), loaded.map_err(|error| noted(call, error))?))
}

/// Any interpreter that is there, as the one that runs is.
async fn compiler_for(context: &Context, call: &Call) -> Result<Compiled, Error> {
    let _pause = call.budget.clock.pause();
    let cache = Cache::new(&context.shared, Downloader::of_call(call, context.offline));
    let flavour = cache.built(PythonFlavour::Plain).unwrap_or(PythonFlavour::Plain);
    cache.load(flavour).await
}
