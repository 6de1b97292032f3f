//! `wasm-skill new`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use wasm_skill::{Error, authoring};

use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// The skill's name, which is also its new folder. A path such as skills/NAME works too
    #[arg(value_name = "NAME")]
    folder: PathBuf,
    /// What its code is written in
    #[arg(long, value_enum, default_value = "none")]
    lang: Language,
    /// Make a component with typed functions, in place of a script. Rust and TypeScript always do
    #[arg(long)]
    typed: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Language {
    /// A typed component
    Rust,
    /// A Python script, or with --typed a component
    Python,
    /// A typed component
    #[value(name = "typescript", alias = "ts")]
    TypeScript,
    /// A bash script
    Shell,
    /// Instructions alone
    None,
}

pub async fn run(Args { folder, lang, typed }: Args) -> anyhow::Result<ExitCode> {
    let language = match lang {
        Language::Rust => authoring::Language::Rust,
        Language::TypeScript => authoring::Language::TypeScript,
        Language::Python if typed => authoring::Language::TypedPython,
        Language::Shell | Language::None if typed => {
            return Err(Error::Invalid("--typed needs --lang python, typescript or rust".into()).into());
        }
        Language::Python => authoring::Language::Python,
        Language::Shell => authoring::Language::Shell,
        Language::None => authoring::Language::None,
    };
    authoring::create(&folder, language).await?;

    // With `./`, an installed skill of the same name cannot be meant.
    let path = Path::new(".").join(folder.strip_prefix(".").unwrap_or(&folder));
    let path = shlex::try_quote(&path.to_string_lossy())?.into_owned();
    let needs_build = typed || matches!(lang, Language::Rust | Language::TypeScript);
    let build = if needs_build { format!("\n  wasm-skill build {path}") } else { String::new() };
    terminal::print(format_args!("Created {path}. Next:{build}\n  wasm-skill test {path}"))?;
    Ok(ExitCode::SUCCESS)
}
