//! One step of a case: its files, and its call.

use std::path::Path;

use cap_std::fs::Dir;

use super::cases::{self, Action, Case, Input, MAX_FILE_MIB};
use super::compare::Observed;
use crate::Error;
use crate::authoring::build;
use crate::host::Session;
use crate::sandbox::{Ending, Io, Outcome};
use crate::skill::Skill;

/// Writes the step's files. Says why for each that could not be written.
pub fn prepare(step: &Case, workspace: &Dir, skill: &Dir) -> Vec<String> {
    step.files.iter().filter_map(|(path, input)| write(workspace, path, input, skill).err()).collect()
}

fn write(workspace: &Dir, path: &str, input: &Input, skill: &Dir) -> Result<(), String> {
    let content = match input {
        Input::Text(text) => text.clone().into_bytes(),
        Input::Copy { from } => cases::read(skill, from, MAX_FILE_MIB)
            .map_err(|error| format!("cannot read the skill's {from}: {error}"))?,
    };
    let folder = Path::new(".").join(path).with_file_name("");
    let written = workspace.create_dir_all(folder).and_then(|()| workspace.write(path, content));
    written.map_err(|error| format!("cannot write {path}: {error}"))
}

pub async fn run(session: &Session, skill: &Skill, step: &Case) -> Result<Observed, Error> {
    let io = Io::capture().stdin(step.stdin.clone());
    let observed = match step.action().map_err(|fault| Error::Invalid(fault.into()))? {
        Action::Call(function, input) => session.call_with(skill, function, input, io).await.map(observe),
        Action::Script(script, args) => session.exec(skill, script, args, io).await.map(observe),
        Action::Shell(command) => session.shell(Some(skill), command, io).await.map(observe),
        Action::Activate => {
            let activation = session.activate(skill).await;
            activation.map(|activation| Observed { stdout: activation.text().into(), ..Observed::default() })
        }
    };
    observed.or_else(|error| {
        let (status, mut message, mut refusals) = (error.exit_code(), error.to_string(), Vec::new());
        match error {
            // The host's own failure says nothing of the skill.
            Error::Host(_) | Error::Io { .. } | Error::Network { .. } | Error::Program { .. } => return Err(error),
            Error::NotFound(_) if build::buildable(skill.dir()).is_ok_and(|folders| !folders.is_empty()) => {
                message += "\nif its sources have changed, run `wasm-skill build` first";
            }
            Error::Refused(refusal) => refusals.push(refusal),
            _ => {}
        }
        Ok(Observed { status, error: Some(message), refusals, ..Observed::default() })
    })
}

fn observe(outcome: Outcome) -> Observed {
    let status = outcome.exit_code();
    let [stdout, stderr] = [&outcome.stdout, &outcome.stderr].map(|bytes| String::from_utf8_lossy(bytes).into_owned());
    let (result, error) = match outcome.ending {
        Ending::Returned(value) => (Some(value), None),
        Ending::Failed(value) => (None, Some(value.as_str().map_or_else(|| value.to_string(), String::from))),
        Ending::Stopped(stop) => (None, Some(stop.to_string())),
        _ => (None, None),
    };
    Observed { status, result, error, stdout, stderr, refusals: outcome.effects.refusals }
}
