//! What `exec` and `sh` share: streams, signals, and telling the user what happened.

use std::io;
use std::process::ExitCode;

use wasm_skill::{Effects, Ending, Error, Host, Io, Outcome, Session, Skill};

use crate::options::Sandbox;
use crate::terminal::{self, note};

const INTERRUPTED: u8 = 130;
const CHANGES_SHOWN: usize = 10;

pub fn open(host: &Host, sandbox: &Sandbox, skill: &str) -> Result<(Session, Skill), Error> {
    let session = sandbox.session(host)?.on_event(terminal::show_event).build()?;
    let skill = session.skill(skill)?;
    Ok((session, skill))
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

fn report(session: &Session, effects: &Effects) {
    for change in effects.changes.iter().take(CHANGES_SHOWN) {
        let path = change.path.strip_prefix(session.workspace()).unwrap_or(&change.path);
        note(format_args!("{} {}", change.kind, path.display()));
    }
    if effects.changes.len() > CHANGES_SHOWN {
        note(format_args!("and {} more changes", effects.changes.len() - CHANGES_SHOWN));
    }
    effects.leftovers.iter().for_each(note);
    effects.refusals.iter().for_each(note);
}
