//! Making a skill from a template.

mod templates;

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::Path;

use crate::Error;
use crate::sandbox::blocking;
use crate::skill::Skill;
use crate::storage::TempFolder;

const MAX_NAME_CHARS: usize = 64;

/// What a new skill's code is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Language {
    /// A typed component in Rust.
    Rust,
    /// A Python script.
    Python,
    /// A bash script.
    Shell,
    /// Instructions alone.
    None,
    /// A typed component in Python.
    TypedPython,
    /// A typed component in TypeScript.
    TypeScript,
}

/// Makes a skill that works, with a test, in `folder`, after which it is named. It appears whole or not at all.
///
/// # Errors
/// [`Error::Invalid`] if the folder exists or its name cannot be a skill's, and [`Error::Io`] if the disk fails.
pub async fn create(folder: impl AsRef<Path>, language: Language) -> Result<Skill, Error> {
    let folder = folder.as_ref().to_owned();
    blocking(move || {
        make(&folder, language)?;
        Ok(Skill::open(&folder)?)
    })
    .await
}

fn make(folder: &Path, language: Language) -> Result<(), Error> {
    let name = folder.file_name().and_then(|name| name.to_str()).filter(|name| is_valid(name)).ok_or_else(|| {
        let rule =
            format!("use up to {MAX_NAME_CHARS} lower-case letters, digits and single hyphens, as in word-count");
        Error::Invalid(format!("{folder:?} cannot be a skill's name: {rule}"))
    })?;
    if folder.symlink_metadata().is_ok() {
        return Err(Error::Invalid(format!("{} is already there: choose another name", folder.display())));
    }
    fill(folder, name, language).map_err(Error::io(format_args!("create {}", folder.display())))
}

fn is_valid(name: &str) -> bool {
    let is_word = |word: &str| !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() && !c.is_uppercase());
    name.chars().count() <= MAX_NAME_CHARS && name.split('-').all(is_word)
}

fn fill(folder: &Path, name: &str, language: Language) -> io::Result<()> {
    let parent = std::path::absolute(folder)?.parent().map(Path::to_owned).unwrap_or_default();
    fs::create_dir_all(&parent)?;
    let staging = TempFolder::staging(&parent)?;
    let root = staging.path().join(name);
    let parts: &[(&str, &[templates::File])] = match language {
        Language::Rust => &[("", templates::TYPED), ("component", templates::RUST), ("component/sdk", templates::SDK)],
        Language::TypedPython => {
            &[("", templates::TYPED), ("component", templates::TYPED_PYTHON), ("component/wit/deps", templates::WIT)]
        }
        Language::TypeScript => {
            &[("", templates::TYPED), ("component", templates::TYPESCRIPT), ("component/wit/deps", templates::WIT)]
        }
        Language::Python => &[("", templates::PYTHON)],
        Language::Shell => &[("", templates::SHELL)],
        Language::None => &[("", templates::NONE)],
    };
    for (base, files) in parts {
        for (path, text) in files.iter().map(|file| templates::render(file, name)) {
            write(&root.join(base).join(path), &text)?;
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
