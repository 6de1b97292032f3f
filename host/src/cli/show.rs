//! `wasm-skill show`

use std::process::ExitCode;

use wasm_skill::{Host, Policy};

use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// A skill's name or folder
    skill: String,
}

pub async fn run(host: &Host, args: Args) -> anyhow::Result<ExitCode> {
    // Nothing runs, so any folder will do as the workspace.
    let session = host.session(Policy::new(".").read_only(true)).on_event(terminal::show_event).build()?;
    let skill = session.skill(&args.skill)?;
    skill.warnings().iter().for_each(|warning| terminal::note(format_args!("warning: {warning}")));
    terminal::print(session.activate(&skill).await?.text().trim_end())?;
    Ok(ExitCode::SUCCESS)
}
