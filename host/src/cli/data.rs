//! `wasm-skill data`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use bytesize::ByteSize;
use wasm_skill::{Error, Host, SkillData};

use crate::list::one_line;
use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// A skill's name or folder [default: every skill]
    skill: Option<String>,
    /// Delete the skill's data. Undo does not bring it back
    #[arg(long, requires = "skill")]
    clear: bool,
    /// Only the data of this owner, as the list shows it
    #[arg(long)]
    owner: Option<String>,
    /// Print JSON
    #[arg(long, conflicts_with = "clear")]
    json: bool,
}

pub fn run(host: &Host, args: Args) -> anyhow::Result<ExitCode> {
    let mut kept = host.skill_data()?;
    if let Some(skill) = &args.skill {
        let folder = folder_of(host, skill, &kept)?;
        kept.retain(|data| data.folder == folder);
    }
    kept.retain(|data| args.owner.as_ref().is_none_or(|owner| *owner == data.owner));
    if args.json {
        terminal::print_json(&kept)?;
        return Ok(ExitCode::SUCCESS);
    } else if kept.is_empty() {
        terminal::note("there is no data");
    }
    for SkillData { skill, folder, owner, path, bytes, .. } in kept {
        let size = bytes.map_or("an unknown size".into(), |bytes| ByteSize(bytes).to_string());
        if args.clear {
            host.clear_skill_data(&folder, Some(&owner))?;
            terminal::print(one_line(&format!("deleted {size} that {skill} kept for {owner}")))?;
        } else {
            terminal::print(one_line(&format!("{skill} keeps {size} for {owner} in {}", path.display())))?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// The data of a skill outlasts the skill.
fn folder_of(host: &Host, skill: &str, kept: &[SkillData]) -> Result<PathBuf, Error> {
    let found = host.discover().get(skill).map(|skill| skill.dir().to_owned());
    let as_folder = || Path::new(skill).canonicalize().ok();
    let is_meant =
        |data: &&SkillData| data.folder == Path::new(skill) || (data.skill == skill && !data.folder.exists());
    let gone = || kept.iter().find(is_meant).map(|data| data.folder.clone());
    found.or_else(gone).or_else(as_folder).ok_or_else(|| {
        Error::NotFound(format!(
            "there is no skill or folder called {skill}; `wasm-skill data --json` lists the folders"
        ))
    })
}
