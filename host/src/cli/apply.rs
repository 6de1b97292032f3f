//! `wasm-skill apply`

use std::io;
use std::process::ExitCode;

use wasm_skill::{Applied, Host, Session};

use crate::call::shown;
use crate::changes::Choice;
use crate::list::one_line;
use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    choice: Choice,
}

pub async fn run(host: &Host, Args { choice }: Args) -> anyhow::Result<ExitCode> {
    let session = choice.session(host)?;
    let applied = session.apply(choice.id.as_deref()).await?;
    if choice.json {
        terminal::print_json(&applied)?
    } else {
        report(&session, &applied)?
    }
    Ok(if applied.outdated.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

pub fn report(session: &Session, Applied { id, action, changes, outdated, .. }: &Applied) -> io::Result<()> {
    for path in outdated {
        terminal::note(one_line(&format!("{} has changed since the dry run", shown(session.workspace(), path))));
    }
    if !outdated.is_empty() {
        terminal::note(format_args!("nothing of {id} was applied; make a new dry run"));
        return Ok(());
    }
    terminal::print(one_line(&format!("Applying {id}: {action}")))?;
    for change in changes {
        terminal::print(one_line(&format!("{} {}", change.kind, shown(session.workspace(), &change.path))))?;
    }
    if changes.is_empty() {
        terminal::note("it changes nothing");
    }
    Ok(())
}
