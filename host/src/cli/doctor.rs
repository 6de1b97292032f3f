//! `wasm-skill doctor`

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io;
use std::process::ExitCode;

use serde_json::json;
use wasm_skill::{Diagnosis, Finding, Host, Policy, ScriptStatus, Skill};

use crate::agents::check::{self, Connection};
use crate::list::{NO_SKILLS, one_line};
use crate::options::GrantFlags;
use crate::terminal;

/// Beyond this, scripts are summed up by cause.
const MAX_LISTED_LINES: usize = 20;
pub const FEW_SKILLS: usize = 3;
const MAX_NAMED: usize = 3;
const MAX_CAUSES: usize = 6;
const UNREAD: &str = "not fully read; it, or a file that it loads, is too large or too tangled";

#[derive(clap::Args)]
pub struct Args {
    /// A skill's name or folder [default: every skill]
    skill: Option<String>,

    /// Print JSON
    #[arg(long)]
    json: bool,

    /// List each script, however many there are
    #[arg(long, short)]
    verbose: bool,

    #[command(flatten)]
    grants: GrantFlags,
}

pub async fn run(host: &Host, args: Args) -> anyhow::Result<ExitCode> {
    // Nothing runs, so any folder will do as the workspace.
    let policy = Policy::new(".").grant(args.grants.grants()?);
    let session = host.session(policy).on_event(terminal::show_event).build()?;
    let skills = match &args.skill {
        Some(name) => vec![session.skill(name)?],
        None => session.catalog().skills().to_vec(),
    };
    if skills.is_empty() {
        terminal::note(NO_SKILLS);
    }
    let mut reports = Vec::new();
    for skill in &skills {
        let diagnosis = match session.diagnose(skill).await {
            Ok(diagnosis) => diagnosis,
            Err(error) if args.skill.is_some() => return Err(error.into()),
            Err(error) => {
                terminal::note(format_args!("skipped {}: {error}", skill.name()));
                continue;
            }
        };
        if args.json {
            let Diagnosis { scripts, complete, unread, missing_grants, .. } = diagnosis;
            let path = skill.dir().to_string_lossy();
            reports.push(json!({
                "name": skill.name(), "path": path, "scripts": scripts, "complete": complete, "unread": unread,
                "missing_grants": missing_grants,
            }));
        } else {
            let lines: usize = diagnosis.scripts.iter().map(|script| 1 + script.findings.len()).sum();
            print(skill, &diagnosis, args.verbose || lines * skills.len() <= MAX_LISTED_LINES, skills.len())?;
        }
    }
    let agents = if args.skill.is_none() { check::connections().await? } else { Vec::new() };
    if args.json {
        terminal::print_json(&json!({ "skills": reports, "agents": agents }))?;
    } else {
        agents.iter().try_for_each(print_connection)?;
    }
    Ok(ExitCode::SUCCESS)
}

fn print_connection(Connection { agent, scope, problem, advice }: &Connection) -> io::Result<()> {
    let state = problem.as_ref().map_or("connected, with its hook".into(), |it| format!("not connected: {it}"));
    terminal::print(one_line(&format!("agent {agent} ({scope}): {state}")))?;
    advice.iter().try_for_each(|text| line(2, text))
}

fn print(skill: &Skill, diagnosis: &Diagnosis, each_script: bool, skills: usize) -> io::Result<()> {
    let running = diagnosis.scripts.iter().filter(|script| script.status == ScriptStatus::Runs).count();
    let summary = match diagnosis.scripts.len() {
        0 if diagnosis.complete => ": no scripts".into(),
        all if !each_script && skills > FEW_SKILLS => format!(": {running} of {all} scripts run"),
        _ => String::new(),
    };
    line(0, &format!("{}{summary}", skill.name()))?;
    for request in diagnosis.missing_grants.describe() {
        terminal::print(format_args!("  needs a grant to {}", one_line(&request)))?;
    }
    if each_script { print_scripts(diagnosis) } else { print_causes(diagnosis, skills > FEW_SKILLS) }
}

fn print_scripts(diagnosis: &Diagnosis) -> io::Result<()> {
    for script in &diagnosis.scripts {
        line(2, &format!("{}: {}", script.path, verdict(script.status)))?;
        script.findings.iter().try_for_each(|finding| line(4, &cause(finding)))?;
    }
    diagnosis.unread.iter().try_for_each(|path| line(2, &format!("{path}: {UNREAD}")))?;
    print_completeness(diagnosis)
}

/// A line for each verdict, and below it one for each cause. Those that stop the most scripts come first.
///
/// Of one skill among many, only what stands in a script's way is told.
pub fn print_causes(diagnosis: &Diagnosis, is_among_many: bool) -> io::Result<()> {
    let statuses = [ScriptStatus::Runs, ScriptStatus::NeedsGrant, ScriptStatus::CannotRun];
    for status in statuses.into_iter().skip(is_among_many.into()) {
        let scripts = Vec::from_iter(diagnosis.scripts.iter().filter(|script| script.status == status));
        if scripts.is_empty() {
            continue;
        }
        let paths = Vec::from_iter(scripts.iter().map(|script| script.path.clone()));
        let verdict = if paths.len() > 1 {
            verdict(status).replacen("runs", "run", 1).replace("needs", "need")
        } else {
            verdict(status).into()
        };
        line(2, &format!("{}: {verdict}", some_of(&paths, MAX_NAMED)))?;
        let mut counts = BTreeMap::new();
        for finding in scripts.iter().flat_map(|script| &script.findings).filter(|it| !(it.optional && is_among_many)) {
            *counts.entry((finding.optional, cause(finding))).or_insert(0) += 1;
        }
        let mut causes = Vec::from_iter(counts);
        causes.sort_by_key(|((optional, _), count)| (*optional, Reverse(*count)));
        for ((_, cause), count) in causes.iter().take(MAX_CAUSES) {
            line(4, &if paths.len() > 1 { format!("{cause} ({count} of them)") } else { cause.clone() })?;
        }
        if causes.len() > MAX_CAUSES {
            line(4, &format!("and {} more, which `wasm-skill doctor --verbose` lists", causes.len() - MAX_CAUSES))?;
        }
    }
    if !diagnosis.unread.is_empty() {
        line(2, &format!("{}: {UNREAD}", some_of(&diagnosis.unread, MAX_NAMED)))?;
    }
    print_completeness(diagnosis)
}

fn print_completeness(diagnosis: &Diagnosis) -> io::Result<()> {
    if diagnosis.complete { Ok(()) } else { line(2, "Not all of the skill was read, so more may stand in its way.") }
}

fn verdict(status: ScriptStatus) -> &'static str {
    match status {
        ScriptStatus::Runs => "runs",
        ScriptStatus::NeedsGrant => "needs a grant",
        _ => "cannot run",
    }
}

fn cause(finding: &Finding) -> String {
    let start = if finding.optional { "for some uses, " } else { "" };
    let remedy = finding.flag.as_ref().map(|flag| format!("; pass {flag}")).unwrap_or_default();
    format!("{start}{}{remedy}", finding.message)
}

/// The first `count` of `items`, and how many more there are.
pub fn some_of(items: &[String], count: usize) -> String {
    let named = items[..count.min(items.len())].join(", ");
    if items.len() > count { format!("{named} and {} more", items.len() - count) } else { named }
}

fn line(indent: usize, text: &str) -> io::Result<()> {
    terminal::print(format_args!("{:indent$}{}", "", one_line(text)))
}
