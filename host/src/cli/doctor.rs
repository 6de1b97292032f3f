//! `wasm-skill doctor`

use std::process::ExitCode;

use serde_json::json;
use wasm_skill::{Diagnosis, Host, Policy, ScriptStatus, Skill};

use crate::list::{NO_SKILLS, one_line};
use crate::options::GrantFlags;
use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// A skill's name or folder [default: every skill]
    skill: Option<String>,

    /// Print JSON
    #[arg(long)]
    json: bool,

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
            print(skill, &diagnosis)?;
        }
    }
    if args.json {
        terminal::print_json(&json!({ "skills": reports }))?;
    }
    Ok(ExitCode::SUCCESS)
}

fn print(skill: &Skill, diagnosis: &Diagnosis) -> std::io::Result<()> {
    terminal::print(one_line(&format!(
        "{}{}",
        skill.name(),
        if diagnosis.scripts.is_empty() && diagnosis.complete { ": no scripts" } else { "" }
    )))?;
    for request in diagnosis.missing_grants.describe() {
        terminal::print(format_args!("  needs a grant to {}", one_line(&request)))?;
    }
    print_scripts(diagnosis)
}

pub fn print_scripts(diagnosis: &Diagnosis) -> std::io::Result<()> {
    let line = |indent: usize, text: &str| terminal::print(format_args!("{:indent$}{}", "", one_line(text)));
    for script in &diagnosis.scripts {
        let status = match script.status {
            ScriptStatus::Runs => "runs",
            ScriptStatus::NeedsGrant => "needs a grant",
            _ => "cannot run",
        };
        line(2, &format!("{}: {status}", script.path))?;
        for finding in &script.findings {
            let start = if finding.optional { "for some uses, " } else { "" };
            let remedy = finding.flag.as_ref().map(|flag| format!("; pass {flag}")).unwrap_or_default();
            line(4, &format!("{start}{}{remedy}", finding.message))?;
        }
    }
    for path in &diagnosis.unread {
        line(2, &format!("{path}: not fully read; it, or a file that it loads, is too large or too tangled"))?;
    }
    if !diagnosis.complete {
        line(2, "Not all of the skill was read, so more may stand in its way.")?;
    }
    Ok(())
}
