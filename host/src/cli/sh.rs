//! `wasm-skill sh`

use std::process::ExitCode;

use wasm_skill::Host;

use crate::call;
use crate::options::Sandbox;

#[derive(clap::Args)]
pub struct Args {
    /// A skill's name or folder [default: none, so only the workspace and the flags' grants]
    skill: Option<String>,
    /// The bash command to run
    #[arg(short, allow_hyphen_values = true)]
    command: String,
    #[command(flatten)]
    sandbox: Sandbox,
}

pub async fn run(host: &Host, args: Args) -> anyhow::Result<ExitCode> {
    let session = call::session(host, &args.sandbox)?;
    let skill = args.skill.map(|name| session.skill(&name)).transpose()?;
    call::finish(&session, session.shell(skill.as_ref(), &args.command, call::own_streams())).await
}
