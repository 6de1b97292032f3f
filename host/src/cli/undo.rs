//! `wasm-skill undo`

use std::io;
use std::process::ExitCode;

use wasm_skill::{Host, Session, Undone};

use crate::call::{is_git_s_own, report_set_aside, shown};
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

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Undo,
    Redo,
}

pub async fn run(host: &Host, Args { choice, force }: Args, direction: Direction) -> anyhow::Result<ExitCode> {
    let session = choice.session(host)?;
    let undone = match direction {
        Direction::Undo => session.undo(choice.id.as_deref(), force).await?,
        Direction::Redo => session.redo(choice.id.as_deref(), force).await?,
    };
    if choice.json {
        terminal::print_json(&undone)?
    } else {
        report(&session, &undone, direction, force)?
    }
    Ok(if undone.conflicts.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

pub fn report(session: &Session, undone: &Undone, direction: Direction, was_forced: bool) -> io::Result<()> {
    let Undone { id, action, restored, conflicts, set_aside, warnings, .. } = undone;
    let doing = if direction == Direction::Undo { "Undoing" } else { "Redoing" };
    terminal::print(one_line(&format!("{doing} {id}: {action}")))?;
    let (of_git, others): (Vec<_>, Vec<_>) = restored.iter().partition(|path| is_git_s_own(path));
    for path in others {
        let verb = if path.symlink_metadata().is_ok() { "restored" } else { "removed" };
        terminal::print(one_line(&format!("{verb} {}", shown(session.workspace(), path))))?;
    }
    if !of_git.is_empty() {
        terminal::print(format_args!("restored {} of git's own files", of_git.len()))?;
    }
    report_set_aside(set_aside);
    conflicts.iter().for_each(|conflict| terminal::note(one_line(&conflict.to_string())));
    warnings.iter().for_each(|warning| terminal::note(one_line(warning)));
    match direction {
        _ if conflicts.is_empty() || was_forced => {}
        Direction::Undo => terminal::note(format_args!(
            "`wasm-skill changes {id}` compares, and `wasm-skill undo {id} --force` restores all that the journal has"
        )),
        Direction::Redo => terminal::note(format_args!("the rest is kept: `wasm-skill redo {id} --force` restores it")),
    }
    Ok(())
}
