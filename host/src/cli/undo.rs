//! `wasm-skill undo`

use std::io;
use std::process::ExitCode;

use wasm_skill::{Host, Session, Undone};

use crate::call::shown;
use crate::changes::Choice;
use crate::list::one_line;
use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    choice: Choice,
    /// Also restore what has been edited since. A copy of each such file is set aside
    #[arg(long)]
    force: bool,
}

pub async fn run(host: &Host, Args { choice, force }: Args) -> anyhow::Result<ExitCode> {
    let session = choice.session(host)?;
    let undone = session.undo(choice.id.as_deref(), force).await?;
    if choice.json {
        terminal::print_json(&undone)?
    } else {
        report(&session, &undone)?
    }
    Ok(if undone.conflicts.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

pub fn report(session: &Session, undone: &Undone) -> io::Result<()> {
    let Undone { id, action, restored, conflicts, set_aside, .. } = undone;
    terminal::print(one_line(&format!("Undoing {id}: {action}")))?;
    for path in restored {
        let verb = if path.symlink_metadata().is_ok() { "restored" } else { "removed" };
        terminal::print(one_line(&format!("{verb} {}", shown(session.workspace(), path))))?;
    }
    for (path, copy) in set_aside {
        terminal::note(one_line(&format!("what was in {} is now in {}", path.display(), copy.display())));
    }
    conflicts.iter().for_each(|conflict| terminal::note(one_line(&conflict.to_string())));
    if !conflicts.is_empty() {
        terminal::note(format_args!(
            "the originals are kept: `wasm-skill changes {id}` compares, and `wasm-skill undo {id} --force` restores"
        ));
    }
    Ok(())
}
