//! What a program starts with when it runs outside the sandbox.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use super::streams::{self, Reach};
use super::{abridged, need_for};
use crate::Error;
use crate::policy::Refusal;
use crate::sandbox::{Call, Process};

/// Who and where the user is. None of the host's other variables is passed on unless it was granted.
const PASSED_ON: [&str; 3] = ["HOME", "LOGNAME", "USER"];
/// Shells and interpreters set these by themselves.
const SET_UNASKED: [&str; 5] = ["_", "LC_CTYPE", "OLDPWD", "PWD", "SHLVL"];
const MAX_NAMED: usize = 5;

pub(super) async fn run(call: &Call, grant: &str, file: &Path, process: Process) -> Result<u8, Error> {
    let command = command(call, file, &process)?;
    let real = file.canonicalize().as_deref().unwrap_or(file).display().to_string();
    if call.contacts.note_program(abridged(real, command.get_args().map(|argument| argument.to_string_lossy()))) {
        call.events.status(format!("running {} outside the sandbox; undo does not cover it", file.display()));
    }
    note_what_stays_behind(call, grant, &process);
    let _seat = call.family.seat(&process, &call.budget).await?;
    streams::run(command, &process, Reach::Unconfined).await
}

/// The guest's own environment is left out: through `LD_PRELOAD` and the like it would choose what runs.
fn command(call: &Call, file: &Path, process: &Process) -> Result<Command, Error> {
    let folder = call.files.host_path(&process.cwd).filter(|folder| folder.is_dir()).ok_or_else(|| {
        Error::Invalid(format!("cannot run {} in {}: change to a granted folder first", file.display(), process.cwd))
    })?;
    // A placeholder means nothing out there, and would hide the program's own login.
    let is_secret = |name: &str| call.grants.secrets().any(|secret| secret.name == name);
    let mut command = call.finder().command(file, &folder).map_err(|error| match error {
        Error::Refused(refusal) => call.refuse(refusal),
        other => other,
    })?;
    command.args(process.args[1..].iter().map(|argument| for_host(call, argument)));
    command.env("LANG", "C.UTF-8");
    command.envs(PASSED_ON.iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
    command.envs(call.grants.variables().filter(|(name, _)| name != "PATH" && !is_secret(name)));
    Ok(command)
}

/// `/tmp/a` and `--out=/tmp/a` mean the guest's private `/tmp`, which the program finds under another path.
fn for_host(call: &Call, argument: &str) -> OsString {
    let start = argument.find("=/").filter(|_| argument.starts_with('-')).map_or(0, |equals| equals + 1);
    let (option, path) = argument.split_at(start);
    let Some(real) = path.starts_with('/').then(|| call.files.moved_to(path)).flatten() else { return argument.into() };
    let slash = if path.ends_with('/') { "/" } else { "" };
    [option.as_ref(), real.as_os_str(), slash.as_ref()].into_iter().collect()
}

/// Tells the user of the variables and the files in `$HOME` that a script may have prepared for the program.
fn note_what_stays_behind(call: &Call, grant: &str, process: &Process) {
    let note = |names: Vec<String>, reason: &str| {
        if !names.is_empty() {
            let action = format!("pass {} on to {grant}", names[..names.len().min(MAX_NAMED)].join(", "));
            let need = cfg!(target_os = "linux").then(|| need_for(grant));
            call.files.ledger.note(&Refusal::new(action, reason, need), false);
        }
    };
    let usual = call.environment();
    let added = process.env.iter().filter(|it| !usual.contains(it) && !SET_UNASKED.contains(&it.0.as_str()));
    note(
        added.map(|(name, _)| name.clone()).collect(),
        "outside the sandbox, a program gets no variable that a script set",
    );
    note(
        call.files.ledger.left_in_home(),
        "outside the sandbox, a program has your home folder and not the private one",
    );
}
