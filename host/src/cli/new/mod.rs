//! `wasm-skill new`

mod templates;

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context;
use wasm_skill::Error;

use crate::terminal;

const MAX_NAME_CHARS: usize = 64;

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

pub fn run(Args { folder, lang }: Args) -> anyhow::Result<ExitCode> {
    let name = folder.file_name().and_then(|name| name.to_str()).filter(|name| is_valid(name)).ok_or_else(|| {
        let rule =
            format!("use up to {MAX_NAME_CHARS} lower-case letters, digits and single hyphens, as in word-count");
        Error::Invalid(format!("{folder:?} cannot be a skill's name: {rule}"))
    })?;
    if folder.symlink_metadata().is_ok() {
        return Err(Error::Invalid(format!("{} is already there: choose another name", folder.display())).into());
    }
    create(&folder, name, lang).with_context(|| format!("cannot create {}", folder.display()))?;

    // With `./`, an installed skill of the same name cannot be meant.
    let path = Path::new(".").join(folder.strip_prefix(".").unwrap_or(&folder));
    let path = shlex::try_quote(&path.to_string_lossy())?.into_owned();
    let build = if lang == Language::Rust { format!("\n  wasm-skill build {path}") } else { String::new() };
    terminal::print(format_args!("Created {path}. Next:{build}\n  wasm-skill test {path}"))?;
    Ok(ExitCode::SUCCESS)
}

fn is_valid(name: &str) -> bool {
    let is_word = |word: &str| !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() && !c.is_uppercase());
    name.chars().count() <= MAX_NAME_CHARS && name.split('-').all(is_word)
}

/// The folder appears whole or not at all.
fn create(folder: &Path, name: &str, language: Language) -> io::Result<()> {
    let parent = std::path::absolute(folder)?.parent().map(Path::to_owned).unwrap_or_default();
    fs::create_dir_all(&parent)?;
    let staging = tempfile::tempdir_in(parent)?;
    let root = staging.path().join(name);
    let (own, sdk) = match language {
        Language::Rust => (templates::RUST, templates::SDK),
        Language::Python => (templates::PYTHON, &[][..]),
        Language::Shell => (templates::SHELL, &[][..]),
        Language::None => (templates::NONE, &[][..]),
    };
    for (base, files) in [(root.clone(), own), (root.join("component/sdk"), sdk)] {
        for (path, text) in files.iter().map(|file| templates::render(file, name)) {
            write(&base.join(path), &text)?;
        }
    }
    fs::rename(root, folder)
}

fn write(path: &Path, text: &str) -> io::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, if text.starts_with("#!/") { 0o777 } else { 0o666 });
    options.write(true).create_new(true).open(path)?.write_all(text.as_bytes())
}
