//! `wasm-skill prompt`

use std::process::ExitCode;

use wasm_skill::{CatalogStats, Host};

use crate::{list, terminal};

#[derive(clap::Args)]
pub struct Args {
    /// Compare the catalog's tokens with loading every skill in full
    #[arg(long)]
    stats: bool,
}

pub fn run(host: &Host, args: Args) -> anyhow::Result<ExitCode> {
    let catalog = host.discover();
    let text = if args.stats { comparison(&catalog.stats()) } else { catalog.prompt() };
    if !text.is_empty() {
        terminal::print(text)?;
    }
    list::note_omissions(&catalog);
    Ok(ExitCode::SUCCESS)
}

fn comparison(stats: &CatalogStats) -> String {
    let mut lines = vec![
        format!("Skills offered:      {}", stats.skills),
        format!("Catalog:             {} tokens", stats.catalog_tokens),
        format!("Every skill in full: {} tokens", stats.full_tokens),
    ];
    if stats.full_tokens > 0 {
        let share = 100.0 * stats.catalog_tokens as f64 / stats.full_tokens as f64;
        lines.push(format!("Catalog / full:      {share:.1}%"));
    }
    if stats.over_budget {
        lines.push("The catalog is shortened to fit its budget; the model finds the rest with search_skills.".into());
    }
    if stats.unreadable > 0 {
        lines
            .push(format!("Unreadable, so not counted in full: {}. `wasm-skill validate` says why.", stats.unreadable));
    }
    lines.push("Tokens are estimated: one for four ASCII characters, and one for each other character.".into());
    lines.join("\n")
}
