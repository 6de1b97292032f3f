//! `wasm-skill test`

mod cases;
mod compare;

use std::io;
use std::path::Path;
use std::process::ExitCode;

use cap_std::ambient_authority;
use cap_std::fs::Dir;
use wasm_skill::{Ending, Error, Event, Grants, Host, Io, Outcome, Policy, Session, Skill};

use self::cases::{Action, Case, Input, MAX_FILE_MIB};
use self::compare::Observed;
use crate::options::Sandbox;
use crate::{build, call, terminal};

/// Where guests find the scratch workspace, so that a path in their output is the same on every run.
const WORKSPACE: &str = "/workspace";
const INTERRUPTED: u8 = 130;

#[derive(clap::Args)]
#[command(mut_arg("workspace", |arg| arg.hide(true)))]
pub struct Args {
    /// A skill's name or folder
    #[arg(default_value = ".")]
    skill: String,
    /// Run only the cases whose names contain this
    #[arg(long, value_name = "TEXT")]
    only: Option<String>,
    #[command(flatten)]
    sandbox: Sandbox,
}

struct Runner<'a> {
    host: &'a Host,
    sandbox: &'a Sandbox,
    skill: Skill,
    folder: Dir,
}

pub async fn run(host: &Host, args: Args) -> anyhow::Result<ExitCode> {
    if args.sandbox.workspace.is_some() {
        return Err(Error::Invalid("each case gets a scratch workspace: leave out --workspace".into()).into());
    }
    let skill = build::find(host, &args.skill)?;
    let folder = Dir::open_ambient_dir(skill.dir(), ambient_authority())?;
    let invalid = |fault: String| Error::Invalid(format!("{}: {fault}", skill.dir().join(cases::FILE).display()));
    let mut cases = cases::load(&folder).map_err(invalid)?;
    cases.retain(|case| case.name.contains(args.only.as_deref().unwrap_or("")));
    if cases.is_empty() {
        let fault = args.only.map_or("it has no [[case]]".into(), |text| format!("no case's name contains {text:?}"));
        return Err(invalid(fault).into());
    }

    let runner = Runner { host, sandbox: &args.sandbox, skill, folder };
    let mut failed = 0;
    for case in &cases {
        let differences = tokio::select! {
            biased;
            _ = call::interrupted() => return Ok(INTERRUPTED.into()),
            differences = runner.case(case) => differences?,
        };
        failed += usize::from(!differences.is_empty());
        let verdict = if differences.is_empty() { "ok" } else { "FAILED" };
        let details: String = differences.iter().map(|difference| format!("\n{difference}")).collect();
        print(format!("{verdict:6} {}{details}", case.name).replace('\n', "\n       "))?;
    }
    print(format!("{}: {} passed, {failed} failed", runner.skill.name(), cases.len() - failed))?;
    Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// A reader that stops early, as `head` does, must not turn a failure into success.
fn print(text: String) -> io::Result<()> {
    terminal::print(text).or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}

impl Runner<'_> {
    /// The differences of the first step that has any.
    async fn case(&self, case: &Case) -> anyhow::Result<Vec<String>> {
        let scratch = tempfile::tempdir()?;
        let workspace = Dir::open_ambient_dir(scratch.path(), ambient_authority())?;
        let env = case.env.iter().fold(Grants::new(), |grants, (name, value)| grants.env(name, value));
        let policy = self.sandbox.apply(Policy::new(scratch.path()).workspace_at(WORKSPACE).grant(env))?;
        let policy = if case.read_only { policy.read_only(true) } else { policy };
        let show_status = |event: &Event| {
            if matches!(event, Event::Status { .. }) {
                terminal::show_event(event);
            }
        };
        let session = self.host.session(policy).on_event(show_status).build()?;

        for (number, step) in (1..).zip(case.steps()) {
            let unready = step.files.iter().filter_map(|(path, input)| self.prepare(&workspace, path, input).err());
            let mut differences: Vec<_> = unready.collect();
            if differences.is_empty() {
                let observed = self.step(&session, step).await?;
                differences = compare::differences(&step.expect, &observed, &workspace, &self.folder);
            }
            if !differences.is_empty() {
                differences.splice(..0, (!case.then.is_empty()).then(|| format!("in step {number}:")));
                return Ok(differences);
            }
        }
        Ok(Vec::new())
    }

    fn prepare(&self, workspace: &Dir, path: &str, input: &Input) -> Result<(), String> {
        let content = match input {
            Input::Text(text) => text.clone().into_bytes(),
            Input::Copy { from } => cases::read(&self.folder, from, MAX_FILE_MIB)
                .map_err(|error| format!("cannot read the skill's {from}: {error}"))?,
        };
        let folder = Path::new(".").join(path).with_file_name("");
        let written = workspace.create_dir_all(folder).and_then(|()| workspace.write(path, content));
        written.map_err(|error| format!("cannot write {path}: {error}"))
    }

    async fn step(&self, session: &Session, step: &Case) -> Result<Observed, Error> {
        let (skill, io) = (&self.skill, Io::capture().stdin(step.stdin.clone()));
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
                Error::Host(_) | Error::Io { .. } => return Err(error),
                Error::NotFound(_) if build::crates(skill.dir()).is_ok_and(|crates| !crates.is_empty()) => {
                    message += "\nif its sources have changed, run `wasm-skill build` first";
                }
                Error::Refused(refusal) => refusals.push(refusal),
                _ => {}
            }
            Ok(Observed { status, error: Some(message), refusals, ..Observed::default() })
        })
    }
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
