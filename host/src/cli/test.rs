//! `wasm-skill test`

use std::io;
use std::process::ExitCode;

use wasm_skill::authoring::{self, Tests};
use wasm_skill::{Error, Event, Host, Policy};

use crate::options::Sandbox;
use crate::{call, terminal};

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

pub async fn run(host: &Host, args: Args) -> anyhow::Result<ExitCode> {
    if args.sandbox.workspace.is_some() {
        return Err(Error::Invalid("each case gets a scratch workspace: leave out --workspace".into()).into());
    }
    let skill = authoring::find(host, &args.skill).await?;
    let mut tests = Tests::load(host, &skill).await?;
    if let Some(text) = &args.only {
        tests = tests.only(text)?;
    }
    let mut tests = tests.policy(args.sandbox.apply(Policy::new("."))?).on_event(|event| {
        if matches!(event, Event::Status { .. }) {
            terminal::show_event(event);
        }
    });

    let (mut passed, mut failed) = (0, 0);
    loop {
        let next = tokio::select! {
            biased;
            _ = call::interrupted() => return Ok(call::INTERRUPTED.into()),
            next = tests.run_next() => next?,
        };
        let Some(case) = next else { break };
        let (count, verdict) = if case.passed() { (&mut passed, "ok") } else { (&mut failed, "FAILED") };
        *count += 1;
        let step = case.failed_step.map(|number| format!("in step {number}:"));
        let details: String = step.iter().chain(&case.differences).map(|line| format!("\n{line}")).collect();
        print(format!("{verdict:6} {}{details}", case.name).replace('\n', "\n       "))?;
    }
    print(format!("{}: {passed} passed, {failed} failed", skill.name()))?;
    Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// A reader that stops early, as `head` does, must not turn a failure into success.
fn print(text: String) -> io::Result<()> {
    terminal::print(text).or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}
