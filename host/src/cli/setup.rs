//! `wasm-skill setup`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use wasm_skill::{Error, Host, Io, Policy};

use crate::agents::settings_file::SettingsFile;
use crate::agents::{Agent, Target, this_program};
use crate::approve::{can_ask, confirm};
use crate::terminal::{self, note};

#[derive(clap::Args)]
pub struct Args {
    agent: Agent,
    /// Change one project's settings instead of your own [default: the working directory]
    #[arg(long, value_name = "DIR", num_args = 0..=1, default_missing_value = ".")]
    project: Option<PathBuf>,
    /// Take the server and the hook out again
    #[arg(long)]
    remove: bool,
    /// Only show what would change
    #[arg(long)]
    dry_run: bool,
    /// Do not ask for confirmation
    #[arg(long, short)]
    yes: bool,
    /// Leave the interpreters to be built at their first use
    #[arg(long)]
    no_build: bool,
}

pub async fn run(host: &Host, args: Args) -> Result<ExitCode> {
    let Args { agent, remove, .. } = args;
    let project = args.project.as_deref().map(project_folder).transpose()?;
    let target = Target { project, program: this_program()?, remove };
    let mut files = agent.adapter().edit(&target)?;
    files.retain(SettingsFile::is_changed);
    files.iter().try_for_each(|file| terminal::print(file.diff()))?;
    if files.is_empty() {
        terminal::print(format_args!("{agent} is {} set up", if remove { "not" } else { "already" }))?;
    } else if args.dry_run {
        note("this was a dry run: nothing was changed");
    } else if args.yes || !can_ask() || confirm("Make these changes?").await {
        write(&files)?;
        note(format_args!("{agent} is {} connected; start it anew", if remove { "no longer" } else { "now" }));
    } else {
        note("nothing was changed");
        return Ok(ExitCode::FAILURE);
    }
    if remove || args.dry_run {
        return Ok(ExitCode::SUCCESS);
    }
    if let Some(setting) = agent.adapter().hooks_are_off(&target) {
        note(format_args!("warning: scripts still run natively until you remove your setting {setting}"));
    }
    agent.adapter().advice(&target).iter().for_each(note);
    if Policy::implied(".").is_ok()
        && std::env::current_dir().is_ok_and(|it| Path::new(&target.program).starts_with(it))
    {
        note(
            "warning: this program lies in the working directory, where a skill could replace it; install it elsewhere",
        );
    }
    if !args.no_build {
        build_interpreters(host).await.context("the settings are in place, but an interpreter is not ready")?;
    }
    Ok(ExitCode::SUCCESS)
}

fn project_folder(folder: &Path) -> Result<PathBuf, Error> {
    let invalid = |cause: &str| Error::Invalid(format!("--project {}: {cause}", folder.display()));
    let real = folder.canonicalize().ok().filter(|it| it.is_dir()).ok_or_else(|| invalid("there is no such folder"))?;
    Policy::implied(&real).map_err(|_| invalid("that is no project; leave --project out for your own settings"))?;
    Ok(real)
}

fn write(files: &[SettingsFile]) -> Result<()> {
    let staged = files.iter().map(SettingsFile::stage).collect::<Result<Vec<_>>>()?;
    files.iter().try_for_each(SettingsFile::check_unchanged)?;
    staged.into_iter().try_for_each(|file| file.commit())
}

/// An agent gives a call less time than compiling can take.
async fn build_interpreters(host: &Host) -> Result<()> {
    let empty = tempfile::tempdir()?;
    let session = host.session(Policy::new(empty.path())).on_event(terminal::show_event).build()?;
    let outcome = session.shell(None, "node -e 0", Io::capture()).await?;
    ensure!(outcome.success(), "a trial of Node failed: {}", String::from_utf8_lossy(&outcome.stderr));
    host.install_python(None, terminal::show_event).await?;
    note("bash, Node and Python are ready");
    Ok(())
}
