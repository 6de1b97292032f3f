//! Names that a grant of the folder above them does not open.

use std::borrow::Cow;

use super::Access;
pub(crate) use crate::storage::SCRATCH_PREFIX;

/// What other tools trust or execute, so that writing it would reach beyond the sandbox.
const TRUSTED: &[&str] = &[
    ".agents",
    ".bash_login",
    ".bash_profile",
    ".bashrc",
    ".claude",
    ".codex",
    ".copilot",
    ".cursor",
    ".devcontainer",
    ".direnv",
    ".envrc",
    ".gemini",
    ".git",
    ".gitconfig",
    ".githooks",
    ".hg",
    ".husky",
    ".idea",
    ".jj",
    ".mcp.json",
    ".opencode",
    ".pre-commit-config.yaml",
    ".profile",
    ".svn",
    ".vscode",
    ".windsurf",
    ".zprofile",
    ".zshenv",
    ".zshrc",
    "conda-meta",
    "opencode.json",
    "opencode.jsonc",
    "pyvenv.cfg",
    "wasm-skill.lock",
];

/// What holds credentials.
const SECRET: &[&str] = &[
    ".aws",
    ".azure",
    ".claude.json",
    ".credentials.json",
    ".docker",
    ".env",
    ".git-credentials",
    ".gnupg",
    ".kube",
    ".netrc",
    ".npmrc",
    ".pgpass",
    ".pypirc",
    ".ssh",
];

/// `.env.example` and its kin are committed to show which variables exist, and hold no values.
const ENV_SAMPLES: &[&str] = &["dist", "example", "sample", "template"];

/// Starts the names that a restore uses while it works.
pub(crate) const RESTORE_PREFIX: &str = ".wasm-skill-restoring-";

/// The most that a guest gets of an entry with this name, and of everything below it.
pub(crate) fn by_name(name: &str) -> Access {
    let name = fold(name);
    let env_file = name.strip_prefix(".env.").is_some_and(|kind| !ENV_SAMPLES.iter().any(|end| kind.ends_with(end)));
    if env_file || SECRET.contains(&&*name) || name.starts_with(SCRATCH_PREFIX) || name.starts_with(RESTORE_PREFIX) {
        Access::None
    } else if TRUSTED.contains(&&*name) {
        Access::Read
    } else {
        Access::Write
    }
}

/// One spelling for all that some filesystem takes as the same name: any letter case, with the invisible
/// characters that HFS+ skips, or with the trailing dots and spaces that Windows drops.
pub(crate) fn fold(name: &str) -> Cow<'_, str> {
    let name = name.trim_end_matches(['.', ' ']);
    if name.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase()) {
        return name.into();
    }
    let skipped = |c: &char| matches!(*c as u32, 0x200c..=0x200f | 0x202a..=0x202e | 0x206a..=0x206f | 0xfeff);
    name.chars().filter(|c| !skipped(c)).flat_map(char::to_uppercase).flat_map(char::to_lowercase).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_protected_name_is_protected() {
        for name in [".git", ".GIT", ".Git.", ".git ", ".g\u{200c}it", ".hu\u{17f}\u{212a}y"] {
            assert_eq!(by_name(name), Access::Read, "{name}");
        }
        for name in [".env", ".ENV.local", ".env.production", ".\u{17f}sh"] {
            assert_eq!(by_name(name), Access::None, "{name}");
        }
    }

    #[test]
    fn names_that_only_look_alike_are_free() {
        for name in [".gitignore", ".github", "git", ".environment", ".env.example", ".env.local.sample"] {
            assert_eq!(by_name(name), Access::Write, "{name}");
        }
    }
}
