//! `wasm-skill build`

mod cargo;
mod component;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, SystemTime};

use wasm_skill::{Error, Host, Policy, Skill};

pub use self::cargo::crates;
use crate::terminal::{self, note};

const WATCH_INTERVAL: Duration = Duration::from_millis(300);

#[derive(clap::Args)]
pub struct Args {
    /// A skill's name or folder. Its build scripts run outside the sandbox, so build only what you trust
    #[arg(default_value = ".")]
    skill: String,
    /// Build again whenever a source file changes
    #[arg(long)]
    watch: bool,
}

pub async fn run(host: &Host, args: Args) -> anyhow::Result<ExitCode> {
    let skill = find(host, &args.skill)?;
    let crates = crates(skill.dir())?;
    if crates.is_empty() {
        terminal::print(format_args!("{} has nothing to compile: it has no Cargo.toml.", skill.name()))?;
        return Ok(ExitCode::SUCCESS);
    }
    loop {
        // Taken first, so that an edit during the build is not missed.
        let sources = snapshot(&skill, &crates);
        let is_built = build(host, &skill, &crates).await?;
        if !args.watch {
            return Ok(if is_built { ExitCode::SUCCESS } else { ExitCode::FAILURE });
        }
        note("watching for changes; press Ctrl-C to stop");
        while snapshot(&skill, &crates) == sources {
            tokio::time::sleep(WATCH_INTERVAL).await;
        }
    }
}

/// Finds a skill without taking the working directory, which may be the home folder, for a workspace.
pub fn find(host: &Host, name_or_folder: &str) -> anyhow::Result<Skill> {
    let unused = tempfile::tempdir()?;
    Ok(host.session(Policy::new(unused.path())).build()?.skill(name_or_folder)?)
}

async fn build(host: &Host, skill: &Skill, crates: &[PathBuf]) -> anyhow::Result<bool> {
    let mut artifacts = Vec::new();
    for folder in crates {
        let Some(built) = cargo::build(&host.programs().finder_here(), folder)? else {
            note(format_args!("error: {} does not compile, so scripts/ is unchanged", folder.display()));
            return Ok(false);
        };
        artifacts.extend(built);
    }
    if artifacts.is_empty() {
        note("error: no crate makes a .wasm file: add a src/main.rs, or set crate-type = [\"cdylib\"] under [lib]");
        return Ok(false);
    }
    let mut names = BTreeSet::new();
    if let Some(twin) = artifacts.iter().find(|artifact| !names.insert(&artifact.name)) {
        return Err(Error::Invalid(format!("two targets would both be scripts/{}.wasm: rename one", twin.name)).into());
    }
    let mut all_fit = true;
    for artifact in &artifacts {
        all_fit &= component::install(host, skill, artifact).await?;
    }
    Ok(all_fit)
}

/// The crates' files with their times and sizes, apart from what a build writes.
fn snapshot(skill: &Skill, crates: &[PathBuf]) -> Vec<(PathBuf, Option<SystemTime>, u64)> {
    let scripts = skill.dir().join("scripts");
    let is_source = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_output = entry.path().parent() == Some(&scripts) && (name.ends_with(".wasm") || name.ends_with(".wit"));
        entry.depth() == 0 || !(is_output || name.starts_with('.') || name == "target" || name == "Cargo.lock")
    };
    let entries = crates
        .iter()
        .flat_map(|folder| walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_source));
    let files = entries.flatten().filter_map(|entry| {
        let metadata = entry.path().metadata().ok().filter(|metadata| metadata.is_file())?;
        Some((entry.into_path(), metadata.modified().ok(), metadata.len()))
    });
    files.collect()
}
