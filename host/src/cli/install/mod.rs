//! `wasm-skill add`, `update`, `remove` and `verify`. None of them runs anything of a skill's.

mod git;
mod links;
mod local;
mod lock;
mod place;
mod plan;
mod review;
mod source;
mod stage;
mod tree;

use std::collections::HashSet;
use std::process::ExitCode;

use anyhow::Result;
use wasm_skill::{Catalog, Error, Host};

use self::place::Scope;
use self::review::Review;
use self::source::Source;
use self::stage::Stage;
use crate::list::one_line;
use crate::{call, terminal};

/// No guest can see into a folder whose name starts like this.
const STAGING_PREFIX: &str = ".wasm-skill-scratch-";

#[derive(clap::Args)]
pub struct Add {
    /// A git URL, owner/repo[/FOLDER] on GitHub, a folder, or a .zip or .skill [default: what the lock file pins]
    source: Option<String>,
    /// The branch, tag or commit of a repository
    #[arg(long = "ref", value_name = "REF", requires = "source")]
    reference: Option<String>,
    /// Look only in this folder of the source
    #[arg(long, value_name = "FOLDER", requires = "source")]
    subfolder: Option<String>,
    /// Install only this skill (repeatable)
    #[arg(long, value_name = "NAME")]
    skill: Vec<String>,
    #[command(flatten)]
    scope: Scope,
    #[command(flatten)]
    review: Review,
}

#[derive(clap::Args)]
pub struct Update {
    /// The skills to update [default: all in the lock file]
    names: Vec<String>,
    #[command(flatten)]
    scope: Scope,
    #[command(flatten)]
    review: Review,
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
    #[command(flatten)]
    scope: Scope,
}

pub async fn add(host: &Host, args: Add) -> Result<ExitCode> {
    let place = args.scope.open(host)?;
    unless_interrupted(async {
        let mut stage = Stage::new(&place)?;
        let Some(source) = args.source else {
            for (name, pin) in place.pins(&args.skill)? {
                if place.digest(&name).is_some_and(|digest| digest == pin.digest) {
                    terminal::print(format_args!("{name} is up to date"))?;
                } else {
                    stage.add_pinned(&name, &pin)?;
                }
            }
            return args.review.install(host, &place, stage).await;
        };
        stage.add_source(Source::parse(&source, args.reference, args.subfolder)?, &args.skill)?;
        for (name, staged) in stage.changes.iter().filter(|_| !args.review.force) {
            let mut both = place.lock.skills.get(name).zip(staged.as_ref());
            if let Some((pin, _)) = both.take_if(|(pin, staged)| !pin.origin.is_same_place(&staged.pin.origin)) {
                let origin = &pin.origin;
                return Err(Error::Invalid(format!("{name} came from {origin}; pass --force to replace it")).into());
            }
        }
        args.review.install(host, &place, stage).await
    })
    .await
}

pub async fn update(host: &Host, args: Update) -> Result<ExitCode> {
    let place = args.scope.open(host)?;
    unless_interrupted(async {
        let mut stage = Stage::new(&place)?;
        let mut is_whole = true;
        for (name, pin) in place.pins(&args.names)? {
            match stage.add(&name, &pin.origin, &pin.subfolder) {
                // Commits that leave a skill as it is need not touch the lock file.
                Ok(staged) if staged.pin.digest == pin.digest => staged.pin = pin,
                Ok(_) => {}
                Err(error) if matches!(error.downcast_ref(), Some(Error::NotFound(_))) => {
                    terminal::note(format_args!("skipped {name}: {error}"));
                    is_whole = false;
                }
                Err(error) => return Err(error),
            }
        }
        let status = args.review.install(host, &place, stage).await?;
        Ok(if is_whole { status } else { ExitCode::FAILURE })
    })
    .await
}

pub fn remove(host: &Host, args: Remove) -> Result<ExitCode> {
    let place = args.scope.open(host)?;
    let names: Vec<_> = place.pins(&args.names)?.into_iter().map(|(name, _)| name).collect();
    names.iter().filter(|_| !args.force).try_for_each(|name| place.check_replaceable(name))?;
    place.apply(&names.iter().map(|name| (name.clone(), None)).collect(), place.staging()?.path())?;
    for name in names {
        let revoked = host.revoke(&place.skills.join(&name))?;
        terminal::print(format_args!("removed {name}{}", if revoked { ", and its stored grant" } else { "" }))?;
    }
    // Only if they are empty.
    place.skills.ancestors().take(2).for_each(|folder| drop(std::fs::remove_dir(folder)));
    Ok(ExitCode::SUCCESS)
}

pub fn verify(host: &Host, args: Verify) -> Result<ExitCode> {
    let place = args.scope.open(host)?;
    let pins = place.pins(&[])?;
    let mut drift = Vec::new();
    for (name, pin) in &pins {
        if !place.has(name) {
            drift.push(format!("{name} is missing; `wasm-skill add` restores it"));
        } else if place.digest(name).as_ref() != Some(&pin.digest) {
            drift.push(format!("{name} differs from the lock file; `wasm-skill add --force` restores it"));
        }
    }
    let locked: HashSet<_> = pins.iter().filter_map(|(name, _)| place.skills.join(name).canonicalize().ok()).collect();
    let catalog = discover(&place.skills)?;
    let found = catalog.skills().iter().map(|skill| skill.dir()).chain(catalog.skipped().iter().map(|it| &*it.path));
    for path in found.filter(|path| !args.allow_unlocked && !path.ancestors().any(|above| locked.contains(above))) {
        drift.push(format!("{} is not in the lock file; delete it, or pass --allow-unlocked", path.display()));
    }
    drift.iter().try_for_each(|line| terminal::print(one_line(line)))?;
    if !drift.is_empty() {
        return Ok(ExitCode::FAILURE);
    }
    terminal::print(format_args!("the skills match {}", place.lock_file().display()))?;
    Ok(ExitCode::SUCCESS)
}

fn discover(root: &std::path::Path) -> Result<Catalog, Error> {
    Ok(Host::builder().skill_root(root).build()?.discover())
}

/// A signal drops `work`, and with it the staging folder.
async fn unless_interrupted(work: impl Future<Output = Result<ExitCode>>) -> Result<ExitCode> {
    tokio::select! {
        biased;
        Ok(()) = call::interrupted() => {
            terminal::note("interrupted; nothing was installed");
            Ok(call::INTERRUPTED.into())
        }
        result = work => result,
    }
}
