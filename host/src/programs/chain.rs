//! What a program's file leads to before anything of it runs.

use std::path::Path;

#[cfg(target_os = "linux")]
use {super::Finder, super::finder::first_line, std::path::PathBuf};

const INTERPRETERS: [&str; 11] =
    ["bun", "deno", "java", "lua", "node", "perl", "php", "pypy", "python", "Rscript", "ruby"];
const PYTHON: [&str; 2] = ["python", "python3"];

/// Whether `file` is named like the interpreter of a language, perhaps with a version.
pub(crate) fn is_interpreter(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    INTERPRETERS.contains(&name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'))
}

/// Whether the command `name` means the program that `grant`, a name or a path, is for.
pub(crate) fn is_granted_as(grant: &str, name: &str) -> bool {
    let grant = Path::new(grant);
    !name.is_empty() && grant.ends_with(name) || PYTHON.contains(&name) && PYTHON.iter().any(|it| grant.ends_with(it))
}

/// The target of the link `file`, or else the programs that its `#!` line names.
#[cfg(target_os = "linux")]
pub(crate) fn next_in_chain(finder: &Finder, file: &Path) -> Vec<PathBuf> {
    if let Ok(target) = file.read_link() {
        return vec![file.with_file_name(target)];
    }
    let line = first_line(file);
    let mut words = line.split_whitespace();
    let Some(interpreter) = words.next().map(PathBuf::from).filter(|path| path.is_absolute()) else {
        return Vec::new();
    };
    let named =
        words.find(|word| !word.starts_with('-') && !word.contains('=')).filter(|_| interpreter.ends_with("env"));
    named.and_then(|name| finder.find(name).ok()).into_iter().chain([interpreter]).collect()
}
