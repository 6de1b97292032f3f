//! Which program a server's entry means.

use std::path::Path;
use std::process::Command;

use super::entry::{ServerEntry, Settings, expand};
use crate::policy::Refusal;
use crate::programs::{Finder, usual_workspace};
use crate::{Error, Host};

/// What a server inherits, beside a `PATH`. The user's keys are not among it.
const INHERITED: [&str; 14] = [
    "APPDATA",
    "HOME",
    "LANG",
    "LC_ALL",
    "LOCALAPPDATA",
    "LOGNAME",
    "PATHEXT",
    "SHELL",
    "SYSTEMROOT",
    "TEMP",
    "TMPDIR",
    "TZ",
    "USER",
    "USERPROFILE",
];

/// An argument that ends like this is the server itself, and not its data.
const SCRIPTS: [&str; 9] = [".cjs", ".jar", ".js", ".mjs", ".php", ".py", ".rb", ".sh", ".ts"];

/// The command that starts `program`, for a conversation in `workspace`.
pub(super) fn command(
    host: &Host,
    workspace: Option<&Path>,
    entry: &ServerEntry,
    program: &str,
) -> Result<Command, Error> {
    let Settings { args, env, cwd, .. } = &entry.settings;
    let expand = |text: &str| expand(text).map_err(Error::Invalid);
    // `npx` and `python -m` take code from the folder that they start in, so a user's server stays out of the project.
    let base = entry.project.clone().or_else(std::env::home_dir);
    let base = base.ok_or_else(|| Error::Invalid("this user has no home folder to start it in".into()))?;
    let folder = base.join(expand(cwd.as_deref().unwrap_or_default())?);
    let program = expand(program)?;
    let args = args.iter().map(|arg| expand(arg)).collect::<Result<Vec<_>, _>>()?;

    let workspaces = workspace.map(Path::to_owned).into_iter().chain(entry.project.clone()).chain(usual_workspace());
    let mut finder = host.programs().finder(workspaces);
    if let Some(path) = env.get("PATH") {
        finder = finder.searching(expand(path)?.as_ref());
    }
    // What the entry spells out is the user's choice, so it may lie in a workspace that no guest has changed.
    let of_the_past = host.programs().finder([]);
    if entry.project.is_none() {
        check_code(&of_the_past, &folder, &args)?;
    }
    let mut command = if !program.contains(std::path::is_separator) {
        finder.command(&finder.find(&program)?, &folder)?
    } else if entry.project.is_none() {
        finder.command(&folder.join(program), &folder)?
    } else {
        let file = folder.join(program);
        if !entry.is_approved(host) {
            of_the_past.check(&file)?;
        }
        finder.approved_command(&file, &folder)?
    };
    let inherited = INHERITED.iter().filter_map(|name| Some((name.into(), std::env::var_os(name)?)));
    command.args(args).envs(finder.trusted_variables(inherited));
    for (name, value) in env.iter().filter(|(name, _)| *name != "PATH") {
        command.env(name, expand(value)?);
    }
    Ok(command)
}

/// No approval holds a hash of what a user's own server loads, and it starts without a question.
fn check_code(finder: &Finder, folder: &Path, args: &[String]) -> Result<(), Refusal> {
    if let Some(doubt) = finder.doubt(folder) {
        return Err(Refusal::new(format!("start it in {}", folder.display()), format!("that {doubt}"), None));
    }
    for arg in args.iter().filter(|arg| SCRIPTS.iter().any(|ending| arg.ends_with(ending))) {
        let script = folder.join(arg);
        if let Some(doubt) = finder.doubt(&script) {
            return Err(Refusal::new(format!("run {}", script.display()), format!("it {doubt}"), None));
        }
    }
    Ok(())
}
