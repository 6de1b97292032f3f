//! What a runtime is, and the list of them.

use std::sync::Arc;

use super::survey::{Scanner, Sources};
use super::{Context, javascript, python, shell};
use crate::Error;
use crate::policy::Ecosystem;
use crate::sandbox::{Call, Process};

/// A new language, or a new flavour of one, is a folder and a line here. Of two that take a command, the first runs it.
static RUNTIMES: &[&dyn Runtime] = &[&python::Python, &javascript::JavaScript, &shell::Shell];

/// An interpreter that the host ships or builds. What it keeps for a session is in the [`Context`].
#[async_trait::async_trait]
pub(super) trait Runtime: Sync {
    /// Its guest asks for services as `NAME/TOPIC`.
    fn name(&self) -> &'static str;

    fn has_command(&self, name: &str) -> bool;

    /// The command that runs a file with this lower-case extension and no `#!` line.
    fn command_for(&self, extension: &str) -> Option<&'static str>;

    /// Whether its commands stand in for those in a project's own folder of programs, such as `.venv/bin`.
    fn replaces_project_commands(&self) -> bool {
        true
    }

    /// Whether it wants this run of one of its commands. A flavour declines those that it leaves to the next one.
    fn accepts(&self, _call: &Call, _process: &Process) -> bool {
        true
    }

    /// Runs a command line whose `args[0]` is the base name of one of its commands.
    async fn launch(&self, context: &Context, call: &Arc<Call>, process: Process) -> Result<u8, Error>;

    /// The command line that takes the place of `process.args[0]`, if a package of the call's provides that command.
    async fn package_command(&self, _: &Context, _: &Call, _process: &Process) -> Result<Option<Vec<String>>, Error> {
        Ok(None)
    }

    /// Answers its guest. A script can forge any request.
    async fn answer(&self, _context: &Context, _call: &Arc<Call>, topic: &str, _payload: Vec<u8>) -> Answer {
        Err(no_service(topic))
    }

    /// A reader for the scripts of one skill.
    fn scanner(&self) -> Box<dyn Scanner>;

    /// The ecosystem of its packages, if a skill's own files declare one called `name`.
    fn declares(&self, _skill: &Sources, _name: &str) -> Option<Ecosystem> {
        None
    }
}

pub(super) type Answer = Result<Vec<u8>, Error>;

pub(super) fn all() -> impl Iterator<Item = &'static dyn Runtime> {
    RUNTIMES.iter().copied()
}

/// The first runtime that has the command `name`.
pub(super) fn with_command(name: &str) -> Option<&'static dyn Runtime> {
    all().find(|runtime| runtime.has_command(name))
}

/// The runtime that is to run `process`.
pub(super) fn for_process(call: &Call, process: &Process) -> Option<&'static dyn Runtime> {
    all().find(|runtime| runtime.has_command(&process.args[0]) && runtime.accepts(call, process))
}

/// The command that runs files with this lower-case extension.
pub(super) fn command_for(extension: &str) -> Option<&'static str> {
    all().find_map(|runtime| runtime.command_for(extension))
}

pub(super) fn no_service(topic: &str) -> Error {
    Error::NotFound(format!("the host has no service called {topic:.100}"))
}
