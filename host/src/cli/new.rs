//! `wasm-skill new`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use wasm_skill::authoring;

use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// The skill's name, which is also its new folder. A path such as skills/NAME works too
    #[arg(value_name = "NAME")]
    folder: PathBuf,
    /// What its code is written in
    #[arg(long, value_enum, default_value = "none")]
    lang: Language,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Language {
    /// A typed component
    Rust,
    /// A Python script
    Python,
    /// A bash script
    Shell,
    /// Instructions alone
    None,
}

pub async fn run(Args { folder, lang }: Args) -> anyhow::Result<ExitCode> {
    let language = match lang {
        Language::Rust => authoring::Language::Rust,
        Language::Python => authoring::Language::Python,
        Language::Shell => authoring::Language::Shell,
        Language::None => authoring::Language::None,
    };
    authoring::create(&folder, language).await?;

    // With `./`, an installed skill of the same name cannot be meant.
    let path = Path::new(".").join(folder.strip_prefix(".").unwrap_or(&folder));
    let path = shlex::try_quote(&path.to_string_lossy())?.into_owned();
    let build = if lang == Language::Rust { format!("\n  wasm-skill build {path}") } else { String::new() };
    terminal::print(format_args!("Created {path}. Next:{build}\n  wasm-skill test {path}"))?;
    Ok(ExitCode::SUCCESS)
}
