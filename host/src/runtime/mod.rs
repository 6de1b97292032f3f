//! Which guest runs a command or a script.

mod context;

use std::sync::Arc;

pub(crate) use self::context::{Context, Shared};
use crate::Error;
use crate::sandbox::files::path;
use crate::sandbox::{Call, Component, Launcher, MAX_COMPONENT_BYTES, Process};

/// Starts the programs of one session.
pub(crate) struct Runtimes {
    context: Context,
}

impl Runtimes {
    pub fn new(context: Context) -> Self {
        Self { context }
    }

    async fn run_component(&self, call: &Arc<Call>, file: &str, process: Process) -> Result<u8, Error> {
        let bytes = call.files.read(file, MAX_COMPONENT_BYTES).map_err(|error| error.about("run", file))?;
        let component = Component::load(&self.context.shared.engine()?, &call.events, file, bytes, None).await?;
        if !component.interface.is_command() {
            return Err(Error::Unsupported(format!("{file} is not a command: call one of its functions by name")));
        }
        component.compiled.run_command(call, process).await
    }
}

#[async_trait::async_trait]
impl Launcher for Runtimes {
    async fn launch(&self, call: &Arc<Call>, process: Process) -> Result<u8, Error> {
        let program = &process.args[0];
        if !program.ends_with(".wasm") {
            return Err(Error::NotFound(format!("{program}: the sandbox has no such command")));
        }
        self.run_component(call, &path::join(&process.cwd, program), process).await
    }

    fn which(&self, _call: &Call, _name: &str) -> Option<String> {
        None
    }

    async fn answer(&self, _call: &Arc<Call>, topic: &str, _payload: Vec<u8>) -> Result<Vec<u8>, Error> {
        Err(Error::NotFound(format!("the host has no service called {topic}")))
    }
}
