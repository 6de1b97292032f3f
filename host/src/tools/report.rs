//! Tells the model how a call ended and what it did.

use std::path::Path;

use super::{State, ToolOutput};
use crate::{Change, Effects, Ending, Error, Outcome};

const MAX_LISTED_CHANGES: usize = 20;
const ONLY_THE_USER: &str = "[Only the user can change what the sandbox allows.]";

pub(super) async fn outcome(state: &State, outcome: Outcome) -> ToolOutput {
    let stream = |label: &str, bytes: &[u8]| match String::from_utf8_lossy(bytes).trim_end_matches('\n') {
        "" => None,
        text => Some(format!("{label}{text}")),
    };
    let (result, status) = match &outcome.ending {
        Ending::Returned(value) => (Some(value.to_string()), None),
        Ending::Failed(value) => (Some(format!("The function failed: {value}")), None),
        Ending::Exited(0) => (None, None),
        Ending::Exited(status) => (None, Some(format!("[exit status {status}]"))),
        Ending::Stopped(stop) => (None, Some(format!("[{stop}]"))),
    };
    let stdout = stream(if result.is_some() { "[stdout]\n" } else { "" }, &outcome.stdout);
    let parts: Vec<_> = [result, stdout, stream("[stderr]\n", &outcome.stderr), status].into_iter().flatten().collect();
    let text = if parts.is_empty() { "[no output]".to_owned() } else { parts.join("\n") };
    let output = ToolOutput { is_error: !outcome.success(), ..ToolOutput::ok(text) };
    // Each may be tens of megabytes, which no share counts any more.
    drop((parts, outcome.stdout, outcome.stderr));
    with_effects(state, state.cut(output).await, outcome.effects)
}

pub(super) fn error(error: Error) -> ToolOutput {
    match error {
        Error::Refused(refusal) => {
            let output = ToolOutput::error(format!("{refusal}\n{ONLY_THE_USER}"));
            ToolOutput { refusals: vec![refusal], ..output }
        }
        _ => ToolOutput::error(error.to_string()),
    }
}

/// Appends what the host saw. This comes after any cut, so that no amount of output can hide it.
pub(super) fn with_effects(state: &State, output: ToolOutput, effects: Effects) -> ToolOutput {
    let shown = |path: &Path| path.strip_prefix(state.session.workspace()).unwrap_or(path).display().to_string();
    let is_git_s_own = |change: &&Change| change.path.ancestors().skip(1).any(|folder| folder.ends_with(".git"));
    let (of_git, changes): (Vec<_>, Vec<_>) = effects.changes.iter().partition(is_git_s_own);
    let listed = changes.iter().take(MAX_LISTED_CHANGES);
    let mut notes: Vec<_> = listed.map(|change| format!("{} {}", change.kind, shown(&change.path))).collect();
    if changes.len() > MAX_LISTED_CHANGES {
        notes.push(format!("{} more paths changed", changes.len() - MAX_LISTED_CHANGES));
    }
    notes.extend((!of_git.is_empty()).then(|| format!("changed {} of git's own files", of_git.len())));
    if !effects.rolled_back.is_empty() {
        notes.push(format!("its changes to {} paths were rolled back", effects.rolled_back.len()));
    }
    notes.extend(effects.conflicts.iter().take(MAX_LISTED_CHANGES).map(ToString::to_string));
    let set_aside = effects.set_aside.iter().take(MAX_LISTED_CHANGES);
    notes.extend(
        set_aside.map(|(path, copy)| format!("someone else's edit of {} is now in {}", shown(path), copy.display())),
    );
    notes.extend(effects.leftovers.iter().map(ToString::to_string));
    notes.extend(effects.refusals.iter().map(ToString::to_string));

    let mut lines = Vec::from_iter(Some(output.text).filter(|text| !text.is_empty()));
    lines.extend(notes.iter().map(|note| format!("[{}]", one_line(note))));
    lines.extend((!effects.refusals.is_empty()).then(|| ONLY_THE_USER.to_owned()));
    let refusals = [output.refusals, effects.refusals].concat();
    let changed = effects.changes.into_iter().map(|change| change.path).collect();
    ToolOutput { text: lines.join("\n"), is_error: output.is_error, changed, pictures: output.pictures, refusals }
}

/// A file's name can hold a line break, and must not pass for two entries.
pub(crate) fn one_line(text: &str) -> String {
    text.chars().fold(String::new(), |mut line, c| {
        if c.is_control() {
            line.extend(c.escape_default())
        } else {
            line.push(c)
        }
        line
    })
}
