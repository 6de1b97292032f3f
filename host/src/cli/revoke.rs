//! `wasm-skill revoke`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use wasm_skill::{Error, Host};

use crate::terminal;

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
pub struct Args {
    /// A skill's folder, or a name, which means every skill that was granted something under it
    skill: Option<String>,
    /// Revoke every stored grant
    #[arg(long)]
    all: bool,
}

pub fn run(host: &Host, args: Args) -> anyhow::Result<ExitCode> {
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
