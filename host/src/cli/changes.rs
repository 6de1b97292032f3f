//! `wasm-skill changes`

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use serde_json::{Value, json};
use wasm_skill::{Checkpoint, Comparison, Diff, Error, Host, Policy, Session};

use crate::call::{is_git_s_own, shown};
use crate::list::one_line;
use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    choice: Choice,
    /// List every call and run that can be undone or applied, newest first
    #[arg(long, conflicts_with = "id")]
    list: bool,
}

/// What `changes`, `apply`, `undo` and `redo` share.
#[derive(clap::Args)]
pub struct Choice {
    /// A call's or a run's id, or the start of one [default: the last]
    pub id: Option<String>,
    /// The workspace that it ran in [default: the working directory]
    #[arg(long, value_name = "DIR")]
    workspace: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

impl Choice {
    pub fn session(&self, host: &Host) -> Result<Session, Error> {
        let workspace = self.workspace.clone().unwrap_or_else(|| ".".into());
        host.session(Policy::new(workspace)).on_event(terminal::show_event).build()
    }
}

pub async fn run(host: &Host, Args { choice, list }: Args) -> anyhow::Result<ExitCode> {
    let session = choice.session(host)?;
    if list {
        let mut checkpoints = [session.checkpoints().await?, session.dry_runs().await?].concat();
        if checkpoints.iter().any(|checkpoint| checkpoint.dry_run) {
            checkpoints.sort_by_key(|checkpoint| std::cmp::Reverse(checkpoint.time));
        }
        if choice.json {
            terminal::print_json(&checkpoints.iter().map(|it| as_json(it, json!(it.changes))).collect::<Vec<_>>())?;
        } else {
            checkpoints.iter().try_for_each(|checkpoint| terminal::print(heading(checkpoint)))?;
        }
        return Ok(ExitCode::SUCCESS);
    }
    let comparison = match session.changes(choice.id.as_deref()).await {
        Err(Error::NotFound(nothing)) if choice.id.is_none() => {
            if choice.json {
                terminal::print_json(&Value::Null)?
            } else {
                terminal::note(nothing)
            }
            return Ok(ExitCode::SUCCESS);
        }
        changes => changes?,
    };
    if choice.json {
        terminal::print_json(&as_json(&comparison.checkpoint, json!(comparison.diffs)))?;
    } else {
        print(&session, &comparison)?;
    }
    Ok(ExitCode::SUCCESS)
}

pub fn print(session: &Session, Comparison { checkpoint, diffs, .. }: &Comparison) -> io::Result<()> {
    terminal::print(heading(checkpoint))?;
    let is_object = |diff: &&Diff| is_git_s_own(&diff.path) && diff.path.iter().any(|name| name == "objects");
    let (objects, others): (Vec<_>, Vec<_>) = diffs.iter().partition(is_object);
    for diff in others {
        let since = if diff.edited_since { " (and edited since)" } else { "" };
        terminal::print(format_args!("\n{} {}{since}", diff.kind, one_line(&shown(session.workspace(), &diff.path))))?;
        if !diff.text.is_empty() {
            terminal::print(diff.text.strip_suffix('\n').unwrap_or(&diff.text))?;
        }
    }
    if !objects.is_empty() {
        terminal::print(format_args!("\nand {} changes among git's objects", objects.len()))?;
    }
    Ok(())
}

fn heading(Checkpoint { id, time, action, changes, dry_run, .. }: &Checkpoint) -> String {
    let (time, count) = (humantime::format_rfc3339_seconds(*time), changes.len());
    let pending = if *dry_run { " in a dry run" } else { "" };
    one_line(&format!("{id} {time} {count} {}{pending}: {action}", if count == 1 { "change" } else { "changes" }))
}

fn as_json(Checkpoint { id, time, action, dry_run, .. }: &Checkpoint, changes: Value) -> Value {
    let time = humantime::format_rfc3339_millis(*time).to_string();
    json!({ "id": id, "time": time, "action": action, "dry_run": dry_run, "changes": changes })
}
