//! `wasm-skill list`

use std::borrow::Cow;
use std::process::ExitCode;

use wasm_skill::{Catalog, Host, Skill};

use crate::terminal;

/// Longer names push their own description along, instead of everyone's.
const MAX_NAME_COLUMN: usize = 32;
pub const NO_SKILLS: &str =
    "no skills found; install some with `wasm-skill add`, or name their folder with --skills DIR";

#[derive(clap::Args)]
pub struct Args {
    /// Print [{name, description, path, warnings}]
    #[arg(long)]
    json: bool,
}

#[derive(serde::Serialize)]
struct Listed<'a> {
    name: &'a str,
    description: &'a str,
    path: Cow<'a, str>,
    warnings: &'a [String],
}

impl<'a> From<&'a Skill> for Listed<'a> {
    fn from(skill: &'a Skill) -> Self {
        let path = skill.dir().to_string_lossy();
        Self { name: skill.name(), description: skill.description(), path, warnings: skill.warnings() }
    }
}

pub fn run(host: &Host, args: Args) -> anyhow::Result<ExitCode> {
    let catalog = host.discover();
    if args.json {
        terminal::print_json(&catalog.skills().iter().map(Listed::from).collect::<Vec<_>>())?;
    } else {
        print_table(catalog.skills())?;
    }
    note_omissions(&catalog);
    Ok(ExitCode::SUCCESS)
}

fn print_table(skills: &[Skill]) -> std::io::Result<()> {
    let width = skills.iter().map(|skill| skill.name().chars().count()).max().unwrap_or(0).min(MAX_NAME_COLUMN);
    for skill in skills {
        terminal::print(format_args!("{:width$}  {}", skill.name(), one_line(skill.description())))?;
    }
    for skill in skills {
        for warning in skill.warnings() {
            terminal::note(one_line(&format!("warning: {}: {warning}", skill.dir().display())));
        }
    }
    Ok(())
}

/// Says why a skill that the user expects may be missing.
pub fn note_omissions(catalog: &Catalog) {
    for skipped in catalog.skipped() {
        terminal::note(one_line(&format!("skipped {}", skipped.cause)));
    }
    if catalog.skills().is_empty() {
        terminal::note(NO_SKILLS);
    }
}

/// Keeps a skill's text from passing for another line of the report.
pub fn one_line(text: &str) -> String {
    text.lines().collect::<Vec<_>>().join(" ")
}
