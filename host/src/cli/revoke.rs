//! `wasm-skill revoke`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use wasm_skill::{Error, Host};

use crate::grant::everyone;
use crate::terminal;

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
pub struct Args {
    /// A skill's folder, or a name, which means every skill that was granted something under it
    skill: Option<String>,
    /// Revoke every stored grant
    #[arg(long)]
    all: bool,
    /// Revoke what `grant --all-skills` stored
    #[arg(long)]
    all_skills: bool,
    /// Revoke what `grant --project` stored [default: the working directory]
    #[arg(long, value_name = "DIR", num_args = 0..=1, default_missing_value = ".")]
    project: Option<PathBuf>,
}

pub fn run(host: &Host, args: Args) -> anyhow::Result<ExitCode> {
    if args.all_skills || args.project.is_some() {
        return revoke_shared(host, args.project.map(std::path::absolute).transpose()?.as_deref());
    } else if args.all {
        host.shared_grants()?.iter().try_for_each(|grant| revoke_shared(host, grant.project.as_deref()).map(drop))?;
    }
    let named = args.skill.as_deref();
    let mut folders: Vec<PathBuf> = Vec::from_iter(named.map(PathBuf::from));
    if named.is_none_or(|name| !name.contains(std::path::is_separator)) {
        let stored = host.stored_grants()?.into_iter();
        folders.extend(stored.filter(|grant| named.is_none_or(|name| grant.skill == name)).map(|grant| grant.folder));
    }
    let mut revoked = 0;
    for folder in folders.iter().map(Path::new) {
        if host.revoke(folder)? {
            revoked += 1;
            terminal::print(format_args!("Revoked the grants of {}", folder.display()))?;
        }
    }
    match named {
        Some(name) if revoked == 0 => {
            Err(Error::NotFound(format!("no grant is stored for {name}; `wasm-skill grant` lists them")).into())
        }
        _ => Ok(ExitCode::SUCCESS),
    }
}

fn revoke_shared(host: &Host, project: Option<&Path>) -> anyhow::Result<ExitCode> {
    let whom = everyone(project);
    if !host.revoke_shared(project)? {
        return Err(Error::NotFound(format!("no grant is stored for {whom}; `wasm-skill grant` lists them")).into());
    }
    terminal::print(format_args!("Revoked the grants of {whom}"))?;
    Ok(ExitCode::SUCCESS)
}
