//! `wasm-skill sh`

use std::process::ExitCode;

use wasm_skill::Host;

use crate::call;
use crate::options::Sandbox;

#[derive(clap::Args)]
pub struct Args {
    /// A skill's name or folder
    skill: String,
    /// The bash command to run
    #[arg(short, allow_hyphen_values = true)]
    command: String,
    #[command(flatten)]
    sandbox: Sandbox,
}

pub async fn run(host: &Host, args: Args) -> anyhow::Result<ExitCode> {
    let (session, skill) = call::open(host, &args.sandbox, &args.skill)?;
    call::finish(&session, session.shell(Some(&skill), &args.command, call::own_streams())).await
}
