//! `wasm-skill log`

use std::fmt::Display;
use std::io;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use bytesize::ByteSize;
use wasm_skill::{CallRecord, Error, Host};

use crate::call::shown;
use crate::list::one_line;
use crate::terminal;

/// Of each kind, unless one call is asked for.
const PATHS_SHOWN: usize = 5;

#[derive(clap::Args)]
pub struct Args {
    /// Show this call, or the calls of this run, in full
    id: Option<String>,
    /// Show the last COUNT calls [default: 20, or all of a run]
    #[arg(short = 'n', long, value_name = "COUNT")]
    last: Option<usize>,
    /// Show only this skill's calls
    #[arg(long, value_name = "NAME")]
    skill: Option<String>,
    /// Show the calls in this workspace [default: the working directory]
    #[arg(long, value_name = "DIR")]
    workspace: Option<PathBuf>,
    /// Show the calls in every workspace
    #[arg(long, conflicts_with = "workspace")]
    all: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(host: &Host, args: Args) -> anyhow::Result<ExitCode> {
    let folder = args.workspace.unwrap_or_else(|| ".".into());
    // The log outlives its workspaces.
    let workspace = folder.canonicalize().or_else(|_| std::path::absolute(&folder))?;
    let wanted = |record: &CallRecord| {
        let is_chosen = match &args.id {
            Some(id) => record.id.starts_with(id) || record.run.as_ref().is_some_and(|run| run.starts_with(id)),
            None => args.all || record.workspace == workspace,
        };
        is_chosen && (args.skill.is_none() || record.skill == args.skill)
    };
    let records = host.log(args.last.unwrap_or(if args.id.is_some() { usize::MAX } else { 20 }), wanted)?;
    match &args.id {
        Some(id) if records.is_empty() => {
            return Err(Error::NotFound(format!("the log has no call or run {id}")).into());
        }
        _ if args.json => terminal::print_json(&records)?,
        _ if records.is_empty() && args.all => terminal::note("the log has no such calls"),
        _ if records.is_empty() => terminal::note("the log has no such calls in this workspace; --all shows every one"),
        id => records.iter().try_for_each(|record| print(record, id.is_some(), args.all))?,
    }
    Ok(ExitCode::SUCCESS)
}

fn print(record: &CallRecord, in_full: bool, with_workspace: bool) -> io::Result<()> {
    let line = |text: &dyn Display| terminal::print(format_args!("    {}", one_line(&text.to_string())));
    let lines = |texts: Vec<String>| {
        let count = if in_full { texts.len() } else { PATHS_SHOWN };
        texts.iter().take(count).try_for_each(|text| line(text))?;
        if texts.len() > count { line(&format_args!("and {} more", texts.len() - count)) } else { Ok(()) }
    };
    let path = |path| shown(&record.workspace, path);
    let arguments = record.arguments.to_string();
    let arguments = if in_full { &arguments } else { &arguments[..arguments.floor_char_boundary(100)] };
    let skill = record.skill.as_ref().map_or(String::new(), |skill| format!("{skill}: "));
    terminal::print(one_line(&format!("{} {} {skill}{} {arguments}", record.id, record.time, record.target)))?;
    let (outcome, time) = (format!("{:?}", record.outcome).to_lowercase(), Duration::from_micros(record.duration_us));
    let run = record.run.as_ref().map_or(String::new(), |run| format!(", in run {run}"));
    line(&format_args!("{outcome}, status {}, {time:.1?}, {}{run}", record.exit_code, ByteSize(record.memory)))?;
    record
        .dry_run
        .iter()
        .try_for_each(|id| line(&format_args!("in the dry run {id}, so it changed nothing itself")))?;
    record.message.iter().try_for_each(|message| line(message))?;
    if in_full || with_workspace {
        line(&format_args!("workspace {}", record.workspace.display()))?;
    }
    if let (true, Some(folder)) = (in_full, &record.folder) {
        line(&format_args!("skill {}, digest {}", folder.display(), record.digest.as_deref().unwrap_or("unknown")))?;
    }
    lines(record.read.iter().map(|file| format!("read {}", path(file))).collect())?;
    lines(record.changes.iter().map(|change| format!("{} {}", change.kind, path(&change.path))).collect())?;
    lines(record.rolled_back.iter().map(|file| format!("rolled back {}", path(file))).collect())?;
    lines(record.conflicts.iter().map(ToString::to_string).collect())?;
    if record.paths_left_out > 0 {
        line(&format_args!("{} more paths are not on record", record.paths_left_out))?;
    }
    lines(record.hosts.iter().map(|host| format!("contacted {host}")).collect())?;
    let ran = |command: &Vec<String>| format!("ran outside the sandbox, not covered by undo: {}", command.join(" "));
    lines(record.programs.iter().map(ran).collect())?;
    lines(record.confined.iter().map(|command| format!("ran confined: {}", command.join(" "))).collect())?;
    lines(record.refusals.iter().map(ToString::to_string).collect())
}
