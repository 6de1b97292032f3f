//! The folders in which agents keep skills.

use std::path::{Path, PathBuf};

/// In a project, in order of precedence.
pub(crate) const PROJECT_ROOTS: [&str; 9] = [
    "skills",
    ".agents/skills",
    ".claude/skills",
    ".codex/skills",
    ".cursor/skills",
    ".gemini/skills",
    ".github/skills",
    ".opencode/skills",
    ".opencode/skill",
];

/// In the home folder, likewise.
const USER_ROOTS: [&str; 8] = [
    ".agents/skills",
    ".claude/skills",
    ".codex/skills",
    ".cursor/skills",
    ".gemini/skills",
    ".copilot/skills",
    ".config/opencode/skills",
    ".config/opencode/skill",
];

/// The variables that move an agent's folder out of the home folder.
const AGENT_HOMES: [&str; 2] = ["CLAUDE_CONFIG_DIR", "CODEX_HOME"];

/// The roots in `project`, and then those in each folder above it as far as the top of its repository.
pub(crate) fn of_project(project: &Path) -> Vec<PathBuf> {
    let real = project.canonicalize().unwrap_or_default();
    let levels = std::iter::once(project).chain(real.ancestors().skip(1).take(height_of_repository(&real)));
    levels.flat_map(|folder| PROJECT_ROOTS.map(|root| folder.join(root))).collect()
}

pub(crate) fn of_user() -> Vec<PathBuf> {
    let mut roots = Vec::new();
    if let Some(home) = std::env::home_dir() {
        roots.extend(USER_ROOTS.map(|root| home.join(root)));
    }
    let moved = AGENT_HOMES.into_iter().filter_map(std::env::var_os).map(PathBuf::from);
    roots.extend(moved.filter(|folder| folder.is_absolute()).map(|folder| folder.join("skills")));
    roots
}

/// How many folders above `start` its repository begins. Outside a repository, none.
///
/// A home folder under version control is no project, and anyone can put a `.git` in a shared folder such as `/tmp`.
fn height_of_repository(start: &Path) -> usize {
    let home = std::env::home_dir().and_then(|home| home.canonicalize().ok());
    let mut levels = start.ancestors().take_while(|folder| Some(*folder) != home.as_deref() && is_akin(folder, start));
    levels.position(|folder| folder.join(".git").exists() && is_akin(&folder.join(".git"), start)).unwrap_or(0)
}

#[cfg(unix)]
fn is_akin(one: &Path, other: &Path) -> bool {
    let owner = |path: &Path| path.metadata().ok().map(|found| std::os::unix::fs::MetadataExt::uid(&found));
    owner(one) == owner(other)
}

#[cfg(not(unix))]
fn is_akin(_: &Path, _: &Path) -> bool {
    true
}
