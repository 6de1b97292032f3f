//! What makes a trusted program run other code: its variables, its settings and a version manager's files.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::Finder;
use super::finder::refusal;
use super::launch::NOWHERE;
use crate::policy::Refusal;

/// Where git, Python, pip, uv, npm and cargo look for code, or for settings that can name a program.
const SETTINGS_IN_HOME: [&str; 10] = [
    ".cargo/config.toml",
    ".config/git/config",
    ".config/pip/pip.conf",
    ".config/uv/uv.toml",
    ".gitconfig",
    ".local/lib",
    ".node_modules",
    ".npmrc",
    ".pip/pip.conf",
    ".ssh/config",
];

/// A user would miss the variables that start like this. Most others that name the workspace mean nothing to a tool.
const SETTINGS: [&str; 9] = ["CARGO_", "GIT_", "NODE_EXTRA_", "NPM_", "PIP_", "RUST", "SSL_", "UV_", "XDG_"];

/// A shim reads these in its working directory and above. In place of a version they can name any folder.
const VERSION_FILES: [&str; 4] = [".node-version", ".python-version", ".ruby-version", ".tool-versions"];
const VERSION_FILE_BYTES: u64 = 64 << 10;

impl Finder {
    /// `variables` without `PATH`, and without those that lead to where a guest could have written.
    pub(crate) fn trusted_variables(
        &self,
        variables: impl Iterator<Item = (OsString, OsString)>,
    ) -> Vec<(OsString, OsString)> {
        let mut trusted = Vec::new();
        for (name, value) in variables {
            let upper = name.to_string_lossy().to_uppercase();
            if upper == "PATH" {
                continue;
            } else if upper == "HOME" {
                trusted.push((name, self.trusted_home(value)));
            } else if let Some(doubt) = paths_in(&value).iter().find_map(|path| self.doubt(path)) {
                if SETTINGS.iter().any(|start| upper.starts_with(start)) {
                    tracing::warn!("left {} out for a program of the host: what it names {doubt}", name.display());
                }
            } else {
                trusted.push((name, value));
            }
        }
        trusted
    }

    /// With no `HOME` at all, a tool would ask the system for it.
    fn trusted_home(&self, home: OsString) -> OsString {
        for file in SETTINGS_IN_HOME.map(|file| Path::new(&home).join(file)) {
            if let Some(doubt) = self.doubt(&file) {
                tracing::warn!("a program of the host runs without your home folder: {} {doubt}", file.display());
                return NOWHERE.into();
            }
        }
        home
    }
}

/// The absolute paths in a value, which may be one path, a list, a URL or a command line.
fn paths_in(value: &OsStr) -> Vec<PathBuf> {
    let text = value.to_string_lossy();
    let words = text.split(|c: char| c.is_whitespace() || ":;,=\"'".contains(c));
    let mut paths: Vec<_> = std::env::split_paths(value).chain(words.map(PathBuf::from)).collect();
    paths.extend(shlex::split(&text).into_iter().flatten().map(PathBuf::from));
    paths.retain(|path| path.is_absolute());
    paths
}

/// Refuses to start `file` in `folder` if a shim would then take its program from a path that a guest chose.
pub(super) fn check_version_files(finder: &Finder, file: &Path, folder: &Path) -> Result<(), Refusal> {
    let searched = finder.trusted_folders();
    let mut folders = searched.iter().map(PathBuf::as_path).chain(file.parent());
    if !folders.any(|folder| folder.ends_with("shims")) {
        return Ok(());
    }
    let folder = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
    for choice in folder.ancestors().flat_map(|above| VERSION_FILES.map(|name| above.join(name))) {
        if choice.is_file() && finder.doubt(&choice).is_some() && !names_only_versions(&choice) {
            let reason = format!(
                "{} may send your version manager to any folder, and scripts could have written it; name only \
                 versions there",
                choice.display()
            );
            return Err(refusal(file, reason));
        }
    }
    Ok(())
}

fn names_only_versions(file: &Path) -> bool {
    let Ok(text) = File::open(file).and_then(|file| std::io::read_to_string(file.take(VERSION_FILE_BYTES))) else {
        return false;
    };
    let mut lines = text.lines().filter(|line| !line.starts_with('#'));
    (text.len() as u64) < VERSION_FILE_BYTES && !lines.any(|line| line.contains([':', '\\']) || is_path(line))
}

/// `lts/iron` and `3.12/envs/tools` are versions.
fn is_path(line: &str) -> bool {
    line.contains("..") || line.split_whitespace().any(|word| word.starts_with(['/', '~', '.']))
}
