//! What `exec` and `sh` share: streams, signals, and telling the user what happened.

use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use wasm_skill::{Conflict, Effects, Ending, Error, Event, Host, Io, Outcome, Session, Verdict};

use crate::list::one_line;
use crate::options::Sandbox;
use crate::terminal::{self, note};

pub const INTERRUPTED: u8 = 130;
pub const DRY_RUN_HINT: &str =
    "this was a dry run: `wasm-skill changes` shows what it would change, and `wasm-skill apply` does that";
const CHANGES_SHOWN: usize = 10;

pub fn session(host: &Host, sandbox: &Sandbox) -> Result<Session, Error> {
    sandbox.session(host)?.on_event(terminal::show_event).on_event(report_cancelled).build()
}

pub fn own_streams() -> Io {
    Io::capture().inherit_stdin().stdout(terminal::for_guest(io::stdout())).stderr(terminal::for_guest(io::stderr()))
}

/// Waits for a call, which a signal cancels, and reports its outcome.
pub async fn finish(session: &Session, call: impl Future<Output = Result<Outcome, Error>>) -> anyhow::Result<ExitCode> {
    let outcome = tokio::select! {
        biased;
        signal = interrupted() => {
            signal?;
            note("interrupted");
            return Ok(INTERRUPTED.into());
        }
        outcome = call => outcome?,
    };
    match &outcome.ending {
        Ending::Returned(value) => terminal::print_json(value)?,
        Ending::Failed(value) => note(format_args!("error: {}", value.as_str().unwrap_or(&value.to_string()))),
        Ending::Stopped(stop) => note(stop),
        _ => {}
    }
    report(session, &outcome.effects);
    Ok(outcome.exit_code().into())
}

/// Waits for Ctrl-C, or a request to terminate.
pub async fn interrupted() -> io::Result<()> {
    #[cfg(unix)]
    {
        use tokio::signal::unix::{SignalKind, signal};
        let (mut terminate, mut hang_up) = (signal(SignalKind::terminate())?, signal(SignalKind::hangup())?);
        tokio::select! {
            result = tokio::signal::ctrl_c() => result,
            _ = terminate.recv() => Ok(()),
            _ = hang_up.recv() => Ok(()),
        }
    }
    #[cfg(not(unix))]
    tokio::signal::ctrl_c().await
}

/// `path` as someone in the workspace would write it.
pub fn shown(workspace: &Path, path: &Path) -> String {
    path.strip_prefix(workspace).unwrap_or(path).display().to_string()
}

/// Whether it lies in a `.git` folder, whose files mean nothing to a person one by one.
pub fn is_git_s_own(path: &Path) -> bool {
    path.ancestors().skip(1).any(|folder| folder.ends_with(".git"))
}

fn report(session: &Session, effects: &Effects) {
    let mood = if effects.dry_run.is_some() { "would have " } else { "" };
    let (of_git, changes): (Vec<_>, Vec<_>) = effects.changes.iter().partition(|change| is_git_s_own(&change.path));
    for change in changes.iter().take(CHANGES_SHOWN) {
        note(one_line(&format!("{mood}{} {}", change.kind, shown(session.workspace(), &change.path))));
    }
    if changes.len() > CHANGES_SHOWN {
        note(format_args!("and {} more changes, which `wasm-skill changes` shows", changes.len() - CHANGES_SHOWN));
    }
    if !of_git.is_empty() {
        note(format_args!("{mood}changed {} of git's own files", of_git.len()));
    }
    report_rollback(&effects.id, &effects.rolled_back, &effects.conflicts);
    report_set_aside(&effects.set_aside);
    for leftover in &effects.leftovers {
        match session.is_part_of_conversation() {
            true => note(one_line(&format!(
                "only commands in the sandbox see {}; for others, write in the workspace",
                leftover.path
            ))),
            false => note(leftover),
        }
    }
    effects.refusals.iter().for_each(note);
    effects.grant_command.iter().for_each(|command| note(format_args!("to allow it from now on: {command}")));
    match effects.dry_run {
        Some(_) if effects.changes.is_empty() => note("this dry run would change nothing"),
        Some(_) => note(DRY_RUN_HINT),
        None => {}
    }
}

pub fn report_set_aside(set_aside: &[(PathBuf, PathBuf)]) {
    for (path, copy) in set_aside {
        note(one_line(&format!("what was in {} is now in {}", path.display(), copy.display())));
    }
}

/// A call that is cancelled has no outcome, only its record.
pub fn report_cancelled(event: &Event) {
    if let Event::Finished { record, .. } = event
        && record.outcome == Verdict::Cancelled
    {
        report_rollback(&record.id, &record.rolled_back, &record.conflicts);
    }
}

fn report_rollback(id: &str, rolled_back: &[PathBuf], conflicts: &[Conflict]) {
    match rolled_back {
        [] => {}
        [path] => note(one_line(&format!("rolled back its change to {}", path.display()))),
        paths => note(format_args!("rolled back its changes to {} paths", paths.len())),
    }
    conflicts.iter().take(CHANGES_SHOWN).for_each(|conflict| note(one_line(&conflict.to_string())));
    if !conflicts.is_empty() {
        note(format_args!("the originals are kept: `wasm-skill changes {id}` compares them"));
    }
}
