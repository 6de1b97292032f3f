//! What instructions write where they mean a folder, or the user's words.

use std::path::Path;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::{Skill, SkillError};

/// What instructions write where they mean their own folder.
pub(super) const OWN_FOLDER: [&str; 3] = ["{baseDir}", "${baseDir}", "${CLAUDE_SKILL_DIR}"];
pub(super) const ARGUMENTS: &str = "$ARGUMENTS";
/// Each may grow to a long path, so their number bounds the size of the instructions.
const MAX_PLACEHOLDERS: usize = 2_000;
/// Of all the copies of the user's words together.
const MAX_ARGUMENT_BYTES: usize = 4 << 20;

/// `$1` is left alone, since awk programs are full of it.
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = concat!(
        r"\$?\{baseDir\}|\$\{CLAUDE_SKILL_DIR\}|(?<project>\$\{CLAUDE_PROJECT_DIR\})",
        r"|\$\{CLAUDE_PLUGIN_ROOT\}(?<in_plugin>[-./0-9A-Z_a-z]*)",
        r"|(?<arguments>\$ARGUMENTS(?:\[(?<index>[0-9]{1,4})\]|(?-u:\b)))",
    );
    Regex::new(pattern).expect("the pattern is valid")
});

/// What is known only when a skill is activated. A placeholder without a value stays as it is.
#[derive(Clone, Copy, Default)]
pub(crate) struct Occasion<'a> {
    /// The workspace, as guests see it.
    pub project: Option<&'a str>,
    pub arguments: Option<&'a str>,
}

/// One pass, so that a value which looks like a placeholder stays text.
pub(super) fn fill(skill: &Skill, body: &str, occasion: Occasion<'_>) -> Result<String, SkillError> {
    if !body.contains(['{', '$']) {
        return Ok(body.into());
    }
    let too_much = |reason| Err(SkillError::limit(&skill.0.file, reason));
    if PLACEHOLDER.find_iter(body).count() > MAX_PLACEHOLDERS {
        return too_much(format!("names its folder more than {MAX_PLACEHOLDERS} times; use relative paths"));
    }
    let arguments = occasion.arguments.unwrap_or_default();
    if body.matches(ARGUMENTS).count() * arguments.len() > MAX_ARGUMENT_BYTES {
        return too_much(format!("its arguments would fill more than {} MiB; give fewer", MAX_ARGUMENT_BYTES >> 20));
    }
    let words = shlex::split(arguments).unwrap_or_else(|| arguments.split_whitespace().map(Into::into).collect());
    let value = |found: &Captures<'_>| {
        if let Some(path) = found.name("in_plugin") {
            in_plugin(skill, path.as_str())
        } else if found.name("project").is_some() {
            occasion.project.unwrap_or(&found[0]).to_owned()
        } else if found.name("arguments").is_none() {
            skill.dir().to_string_lossy().into_owned()
        } else if let (Some(index), Some(_)) = (found.name("index"), occasion.arguments) {
            index.as_str().parse().ok().and_then(|index: usize| words.get(index).cloned()).unwrap_or_default()
        } else {
            occasion.arguments.unwrap_or(&found[0]).to_owned()
        }
    };
    Ok(PLACEHOLDER.replace_all(body, value).into_owned())
}

/// Where `path`, which starts at the plugin's root, is now. A skill is often installed without its plugin.
fn in_plugin(skill: &Skill, path: &str) -> String {
    let (dir, root) = (skill.dir(), skill.plugin_root());
    let is_own_name = |name: &&str| *name == skill.name() || dir.file_name().is_some_and(|folder| folder == *name);
    let names: Vec<_> = path.split('/').collect();
    let inside = |folder: &Path| folder.join(path.trim_start_matches('/').trim_end_matches('.'));
    match names.iter().position(is_own_name).filter(|at| names[..*at].contains(&"skills")) {
        Some(at) => [&[&*dir.to_string_lossy()], &names[at + 1..]].concat().join("/"),
        None if inside(dir).is_file() && !inside(root).exists() => format!("{}{path}", dir.display()),
        None => format!("{}{path}", root.display()),
    }
}

impl Skill {
    /// The folder of the Claude Code plugin that holds the skill, or else that which would.
    pub(crate) fn plugin_root(&self) -> &Path {
        let skills = self.dir().ancestors().skip(1).find(|folder| folder.ends_with("skills"));
        let holder = skills.and_then(Path::parent).filter(|_| !self.dir().join(".claude-plugin").is_dir());
        holder.unwrap_or(self.dir())
    }
}
