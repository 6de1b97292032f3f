//! `wasm-skill add`, `update`, `remove` and `verify`. None of them runs anything of a skill's.

use std::io;
use std::process::ExitCode;

use anyhow::Result;
use wasm_skill::project::{Clash, Drift, Plan, PlannedSkill, Project, Review, Source};
use wasm_skill::{Error, Host};

use crate::agents::Agent;
use crate::approve::{can_ask, confirm};
use crate::list::one_line;
use crate::{call, doctor, terminal, view};

const FILES_SHOWN: usize = 20;

#[derive(clap::Args)]
pub struct Add {
    /// A git URL, owner/repo or owner/repo@SKILL on GitHub, a site, a folder, or a .zip or .skill [default: what the lock file pins]
    source: Option<String>,
    /// The branch, tag or commit of a repository
    #[arg(long = "ref", value_name = "REF", requires = "source")]
    reference: Option<String>,
    /// Look only in this folder of the source
    #[arg(long, value_name = "FOLDER", requires = "source")]
    subfolder: Option<String>,
    /// Install only this skill (repeatable)
    #[arg(long, short, value_name = "NAME")]
    skill: Vec<String>,
    /// Also put it where this agent looks. Only claude needs that (repeatable)
    #[arg(long, short)]
    agent: Vec<Agent>,
    #[command(flatten)]
    scope: Scope,
    #[command(flatten)]
    consent: Consent,
}

#[derive(clap::Args)]
pub struct Update {
    /// The skills to update [default: all in the lock file]
    names: Vec<String>,
    #[command(flatten)]
    scope: Scope,
    #[command(flatten)]
    consent: Consent,
}

#[derive(clap::Args)]
pub struct Remove {
    /// The skills to remove
    #[arg(required = true)]
    names: Vec<String>,
    /// Also remove a skill that has been edited
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    scope: Scope,
}

#[derive(clap::Args)]
pub struct Verify {
    /// Accept skills that the lock file does not have
    #[arg(long)]
    allow_unlocked: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    scope: Scope,
}

#[derive(clap::Args)]
struct Scope {
    /// Use ~/.agents/skills instead of this project's .agents/skills
    #[arg(long, short)]
    global: bool,
}

#[derive(clap::Args)]
struct Consent {
    /// Only show what would be installed
    #[arg(long)]
    dry_run: bool,
    /// Do not ask for confirmation
    #[arg(long, short)]
    yes: bool,
    /// Also replace a skill that has been edited, or that came from elsewhere
    #[arg(long)]
    force: bool,
}

pub async fn add(host: &Host, args: Add) -> Result<ExitCode> {
    let project = args.scope.project(host)?.force(args.consent.force).for_claude(args.agent.contains(&Agent::Claude));
    let Some(source) = args.source else {
        return args.consent.install(&project, project.restore(&args.skill)).await;
    };
    let source = args.reference.into_iter().fold(Source::new(source), Source::reference);
    let source = args.subfolder.into_iter().fold(source, Source::subfolder);
    let source = args.skill.into_iter().filter(|name| name != "*").fold(source, Source::skill);
    args.consent.install(&project, project.add(source)).await
}

pub async fn update(host: &Host, args: Update) -> Result<ExitCode> {
    let project = args.scope.project(host)?.force(args.consent.force);
    args.consent.install(&project, project.update(&args.names)).await
}

pub async fn remove(host: &Host, args: Remove) -> Result<ExitCode> {
    for skill in args.scope.project(host)?.force(args.force).remove(&args.names).await? {
        let grant = if skill.had_grant { ", and its stored grant" } else { "" };
        terminal::print(format_args!("removed {}{grant}", skill.name))?;
    }
    Ok(ExitCode::SUCCESS)
}

pub async fn verify(host: &Host, args: Verify) -> Result<ExitCode> {
    let project = args.scope.project(host)?;
    let mut drift = project.verify().await?;
    drift.retain(|drift| !(args.allow_unlocked && matches!(drift, Drift::Unlocked { .. })));
    if args.json {
        terminal::print_json(
            &serde_json::json!({ "lock_file": project.lock_file().to_string_lossy(), "drift": drift }),
        )?;
        return Ok(if drift.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE });
    } else if drift.is_empty() {
        terminal::print(format_args!("the skills match {}", project.lock_file().display()))?;
        return Ok(ExitCode::SUCCESS);
    }
    for drift in drift {
        let remedy = match drift {
            Drift::Missing { .. } => "`wasm-skill add` restores it",
            Drift::Unlocked { .. } => "delete it, or pass --allow-unlocked",
            _ => "`wasm-skill add --force` restores it",
        };
        terminal::print(one_line(&format!("{drift}; {remedy}")))?;
        if let Drift::Changed { files, .. } = drift {
            for file in files.iter().take(FILES_SHOWN) {
                terminal::print(format_args!("  {} {}", file.kind, one_line(&file.path)))?;
            }
            if files.len() > FILES_SHOWN {
                terminal::print(format_args!("  and {} more, which --json lists", files.len() - FILES_SHOWN))?;
            }
        }
    }
    Ok(ExitCode::FAILURE)
}

impl Scope {
    fn project(&self, host: &Host) -> Result<Project, Error> {
        let project = if self.global { Project::global(host, ".") } else { Project::new(host, ".") };
        Ok(project?.on_event(terminal::show_event))
    }
}

impl Consent {
    async fn install(&self, project: &Project, plan: impl Future<Output = Result<Plan, Error>>) -> Result<ExitCode> {
        let reviewed = async {
            let plan = plan.await?;
            self.show(&plan)?;
            let agreed = self.agrees(project, &plan).await;
            // The last moment at which Ctrl-C is heard.
            tokio::task::yield_now().await;
            anyhow::Ok((plan, agreed))
        };
        let (plan, agreed) = tokio::select! {
            biased;
            Ok(()) = call::interrupted() => {
                terminal::note("interrupted; nothing was installed");
                return Ok(call::INTERRUPTED.into());
            }
            reviewed = reviewed => reviewed?,
        };
        let status = if plan.lost().is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE };
        if self.dry_run {
            return Ok(status);
        } else if !agreed {
            terminal::note("nothing was installed");
            return Ok(ExitCode::FAILURE);
        }
        let installed = plan.commit().await?;
        if !installed.names.is_empty() {
            let what = describe(installed.names.len(), project);
            terminal::note(format_args!("installed {what}. Nothing was granted: `wasm-skill grant` does that"));
        }
        for grant in installed.lapsed_grants {
            terminal::note(format_args!("{} has changed, so its stored grant no longer holds", grant.skill));
        }
        Ok(status)
    }

    /// Stops at a clash, so that the user is not asked about a plan that would fail.
    fn show(&self, plan: &Plan) -> Result<()> {
        let mut clashes = plan.skills().iter().filter_map(|skill| skill.clash.clone());
        if let Some(clash) = clashes.find(|clash| !self.force && matches!(clash, Clash::OtherSource { .. })) {
            return Err(Error::from(clash).into());
        }
        let reviews = Vec::from_iter(plan.skills().iter().filter_map(|skill| skill.review.as_ref()));
        let is_many = reviews.len() > doctor::FEW_SKILLS && reviews.iter().all(|it| it.asked_before.is_none());
        let mut told = Told { is_many, ..Told::default() };
        for ask in reviews.iter().take(is_many.into()).flat_map(|first| &first.asks) {
            if reviews.iter().all(|review| review.asks.contains(ask)) {
                terminal::print(one_line(&format!("each of these asks to {ask}")))?;
                told.asks.push(ask);
            }
        }
        for skill in plan.skills() {
            match (&skill.review, &skill.clash) {
                (None, _) => terminal::print(format_args!("{} is up to date", skill.name))?,
                (_, Some(clash)) if !self.force && !self.dry_run => return Err(Error::from(clash.clone()).into()),
                (Some(review), _) => show_review(skill, review, &mut told)?,
            }
        }
        Ok(())
    }

    async fn agrees(&self, project: &Project, plan: &Plan) -> bool {
        let count = plan.skills().iter().filter(|skill| skill.review.is_some()).count();
        let must_ask = count > 0 && !self.dry_run && !self.yes && can_ask();
        !must_ask || confirm(&format!("Install {}?", describe(count, project))).await
    }
}

fn describe(count: usize, project: &Project) -> String {
    format!("{count} {} in {}", if count == 1 { "skill" } else { "skills" }, project.skills_dir().display())
}

/// What a list of many new skills says only once.
#[derive(Default)]
struct Told<'a> {
    is_many: bool,
    asks: Vec<&'a String>,
    source: String,
}

fn show_review(skill: &PlannedSkill, review: &Review, told: &mut Told<'_>) -> io::Result<()> {
    let line = |text: String| terminal::print(format_args!("  {}", one_line(&text)));
    let commit = skill.commit.as_ref().map_or(String::new(), |commit| format!(" at {commit:.12}"));
    let source = format!("from {}{commit}", skill.origin);
    if told.is_many {
        if std::mem::replace(&mut told.source, source.clone()) != source {
            terminal::print(one_line(&source))?;
        }
        terminal::print(view::one_line(&format!("{}: {}", skill.name, review.description)))?;
    } else {
        terminal::print(one_line(&format!("{}, {source}", skill.name)))?;
        line(view::one_line(&review.description))?;
    }
    review.warnings.iter().try_for_each(|warning| line(format!("warning: {warning}")))?;
    if !review.left_behind.is_empty() {
        let paths = doctor::some_of(&review.left_behind, 6);
        line(format!("warning: it refers to files outside its folder, which are not installed: {paths}"))?;
    }
    for ask in review.asks.iter().filter(|ask| !told.asks.contains(ask)) {
        let is_new = review.asked_before.as_ref().is_some_and(|asked| !asked.contains(ask));
        line(format!("{} to {ask}", if is_new { "NEW: it asks" } else { "it asks" }))?;
    }
    for ask in review.asked_before.iter().flatten().filter(|ask| !review.asks.contains(ask)) {
        line(format!("it no longer asks to {ask}"))?;
    }
    doctor::print_causes(&review.diagnosis, told.is_many)
}
