//! `wasm-skill grant`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use serde_json::{Value, json};
use wasm_skill::{Error, Grants, Host, Policy, SharedGrant, StoredGrant};

use crate::approve::{can_ask, confirm};
use crate::options::{GrantFlags, LimitFlags};
use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// A skill's name or folder. With no grant flags, it gets what it asks for [default: list the stored grants]
    skill: Option<String>,
    /// Do not ask for confirmation
    #[arg(long, short, requires = "skill")]
    yes: bool,
    /// Grant it to every skill, in every workspace
    #[arg(long, conflicts_with_all = ["skill", "project", "json"])]
    all_skills: bool,
    /// Grant it to every skill, in one project's folder [default: the working directory]
    #[arg(long, value_name = "DIR", num_args = 0..=1, default_missing_value = ".", conflicts_with_all = ["skill", "json"])]
    project: Option<PathBuf>,
    /// List as JSON
    #[arg(long, conflicts_with = "skill")]
    json: bool,
    #[command(flatten)]
    grants: GrantFlags,
    #[command(flatten)]
    limits: LimitFlags,
}

pub async fn run(host: &Host, args: Args) -> anyhow::Result<ExitCode> {
    let named = args.grants.grants()?.allow_limits(args.limits.limits());
    // Going on as if there were no flags would grant all that the skill asks for.
    if named.is_empty() && args.limits.any_is_set() {
        let remedy = "to lower a limit, pass the flag to exec, run or mcp";
        return Err(Error::Invalid(format!("only a limit above its default can be granted; {remedy}")).into());
    }
    if args.all_skills || args.project.is_some() {
        if named.is_empty() {
            return Err(Error::Invalid("say what to grant, as in --with host:git".into()).into());
        }
        let project = args.project.map(std::path::absolute).transpose()?;
        let granted = host.session(Policy::new(".")).build()?.grant_shared(project.as_deref(), named)?;
        terminal::print(format_args!(
            "Until you revoke this, {} may:{}",
            everyone(project.as_deref()),
            bullets(&granted)
        ))?;
        return Ok(ExitCode::SUCCESS);
    }
    let Some(skill) = &args.skill else {
        if !named.is_empty() {
            return Err(
                Error::Invalid("name the skill that is to get this, or pass --all-skills or --project".into()).into()
            );
        }
        return list(host, args.json);
    };
    // Nothing runs, so any folder will do as the workspace.
    let session = host.session(Policy::new(".")).build()?;
    let skill = session.skill(skill)?;
    let whom = format!("{} ({})", skill.name(), skill.dir().display());
    let grants = if named.is_empty() { session.missing_grants(&skill).await? } else { named.clone() };
    if grants.is_empty() {
        terminal::note(format_args!("{whom} asks for nothing that it lacks; to give it more, see grant --help"));
        return Ok(ExitCode::SUCCESS);
    }
    let question = format!("{whom} asks to:{}\nGrant this?", bullets(&grants));
    if named.is_empty() && !args.yes && can_ask() && !confirm(&question).await {
        terminal::note("nothing was granted");
        return Ok(ExitCode::FAILURE);
    }
    let granted = session.grant(&skill, grants).await?;
    terminal::print(format_args!("Until it changes or you revoke this, {whom} may:{}", bullets(&granted)))?;
    Ok(ExitCode::SUCCESS)
}

fn list(host: &Host, as_json: bool) -> anyhow::Result<ExitCode> {
    let (stored, shared) = (host.stored_grants()?, host.shared_grants()?);
    if as_json {
        terminal::print_json(&stored.iter().map(entry).chain(shared.iter().map(shared_entry)).collect::<Vec<_>>())?;
        return Ok(ExitCode::SUCCESS);
    }
    if stored.is_empty() && shared.is_empty() {
        terminal::note("no grants are stored");
    }
    for grant in shared {
        terminal::print(format_args!("{} may:{}", everyone(grant.project.as_deref()), bullets(&grant.grants)))?;
    }
    for grant in stored {
        let state = if grant.holds() { "may" } else { "has changed or gone, and may no longer" };
        terminal::print(format_args!(
            "{} ({}) {state}:{}",
            grant.skill,
            grant.folder.display(),
            bullets(&grant.grants)
        ))?;
    }
    Ok(ExitCode::SUCCESS)
}

fn entry(grant: &StoredGrant) -> Value {
    let StoredGrant { skill, folder, digest, grants, .. } = grant;
    json!({ "skill": skill, "folder": folder, "digest": digest, "holds": grant.holds(), "grants": grants })
}

/// With the keys of a skill's entry, whose readers expect text in them.
fn shared_entry(grant: &SharedGrant) -> Value {
    let SharedGrant { project, grants, .. } = grant;
    json!({ "skill": "*", "folder": "", "digest": "", "holds": true, "grants": grants, "project": project })
}

pub fn everyone(project: Option<&Path>) -> String {
    project.map_or_else(|| "every skill".into(), |project| format!("every skill that works in {}", project.display()))
}

fn bullets(grants: &Grants) -> String {
    grants.describe().iter().flat_map(|line| ["\n  - ", line]).collect()
}
