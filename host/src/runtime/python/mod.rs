//! Python: CPython as a pre-initialised component, with its packages and bytecode. The guest is `runtimes/python`.

mod bytecode;
mod command;
mod installer;
mod interpreter;
pub(crate) mod needs;
mod services;
mod store;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicU32;

use self::command::Command;
pub(super) use self::command::has_command;
use super::{Context, Shared, locate};
use crate::Error;
use crate::event::Events;
use crate::policy::Refusal;
use crate::programs::Programs;
use crate::sandbox::{Call, Compiled, Process};

/// Python for one session.
#[derive(Default)]
pub(crate) struct Python {
    /// How often guests have had the host start an installer.
    installations: AtomicU32,
}

impl Python {
    /// Runs a command line of `python`, `pip` or `uv`, whose `args[0]` is the command's base name.
    pub async fn launch(&self, context: &Context, call: &Arc<Call>, process: Process) -> Result<u8, Error> {
        match command::translate(&process.args).map_err(|error| noted(call, error))? {
            Command::Other(args) => call.launcher.launch(call, Process { args, ..process }).await,
            Command::Python(mut args) => {
                if let Some(script) = command::script_operand(&mut args) {
                    *script = locate::script(call, &process.cwd, script);
                }
                interpreter_for(context, call).await?.run_interpreter(call, Process { args, ..process }).await
            }
        }
    }
}

/// Python's part of the cache, and what may be done to fill it.
pub(crate) struct Cache {
    shared: Arc<Shared>,
    dir: PathBuf,
    events: Events,
    offline: bool,
    programs: Arc<Programs>,
    /// Where no installer is taken from, beside what `programs` knows of.
    untrusted: Vec<PathBuf>,
}

impl Cache {
    pub fn new(
        shared: &Arc<Shared>,
        events: Events,
        offline: bool,
        programs: Arc<Programs>,
        untrusted: Vec<PathBuf>,
    ) -> Self {
        Self { dir: shared.cache_dir.join("python"), shared: shared.clone(), events, offline, programs, untrusted }
    }

    fn of_call(context: &Context, call: &Call) -> Self {
        Self::new(&context.shared, call.events.clone(), context.offline, call.programs.clone(), call.untrusted_roots())
    }

    /// The interpreter, ready to run. The first time it is built, or taken from `file`, and compiled.
    pub async fn load_interpreter(self, file: Option<&Path>) -> Result<Compiled, Error> {
        match file {
            Some(file) => self.import_interpreter(file).await?,
            None => self.build_interpreter().await?,
        }
        let engine = self.shared.engine()?;
        let read = move || {
            self.events.status("setting up Python, once (3/3): compiling it for this machine");
            self.read_interpreter()
        };
        engine.load("the Python runtime", &interpreter::ID, read).await
    }

    /// The interpreter as a file for [`Cache::load_interpreter`].
    pub async fn export_interpreter(self) -> Result<Vec<u8>, Error> {
        self.build_interpreter().await?;
        self.read_interpreter()
    }

    fn check_online(&self, what: &str, remedy: &str) -> Result<(), Error> {
        if self.offline {
            let reason = format!("it is not in the cache, and --offline forbids downloads; {remedy}");
            return Err(Refusal::new(format!("download {what}"), reason, None).into());
        }
        Ok(())
    }
}

async fn interpreter_for(context: &Context, call: &Call) -> Result<Compiled, Error> {
    let _pause = call.budget.clock.pause();
    Cache::of_call(context, call).load_interpreter(None).await.map_err(|error| noted(call, error))
}

/// Puts a refusal on the call's record.
fn noted(call: &Call, error: Error) -> Error {
    match error {
        Error::Refused(refusal) => call.refuse(refusal),
        other => other,
    }
}
