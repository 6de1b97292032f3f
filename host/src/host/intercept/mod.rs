//! Which skills' scripts a bash command would run natively, going by its text. An agent's hook asks this.
//!
//! It knows the spellings that a model uses in good faith. One that hides a script, say in a copy, gets past it.

mod owners;
mod programs;
mod reader;
#[cfg(test)]
mod tests;
mod words;

use std::path::Path;

use self::owners::Owners;
use self::reader::Reader;
use super::Host;
use crate::languages::survey::syntax::{self, Grammar};
use crate::skill::Skill;

/// What a command would run of skills.
#[doc(hidden)]
#[derive(Default)]
pub struct SkillsRun {
    /// Each once.
    pub skills: Vec<Skill>,
    /// Whether it also runs a script of the user's by a path that, in the sandbox, would mean one of theirs.
    pub has_namesake: bool,
}

impl Host {
    /// The skills whose code `command` would run in the folder `cwd`.
    #[doc(hidden)]
    pub fn skills_run_by(&self, command: &str, cwd: &Path) -> SkillsRun {
        let mut reader = Reader::new(Owners::new(self));
        reader.script(command, cwd);
        let Owners { found: skills, others, .. } = reader.owners;
        let folders = Vec::from_iter(skills.iter().flat_map(|skill| [skill.dir().into(), skill.dir().join("scripts")]));
        let has_namesake = others.iter().any(|path| folders.iter().any(|folder| folder.join(path).is_file()));
        SkillsRun { skills, has_namesake }
    }
}

/// Whether more lines could make a whole command of `text`, as after `if true; then`.
#[doc(hidden)]
pub fn is_unfinished_command(text: &str) -> bool {
    let backslashes = text.len() - text.trim_end_matches('\\').len();
    let Some(tree) = parse(&format!("{text}\n")) else { return false };
    let (mut is_open, mut here_documents) = (backslashes % 2 == 1, 0);
    syntax::walk(&tree, (), |node, ()| {
        let reaches_end = node.end_byte() >= text.trim_end().len();
        let is_stray = node.is_error() && node.child(0).is_some_and(|first| matches!(first.kind(), ")" | ";" | ";;"));
        is_open |= reaches_end && !is_stray && (node.is_error() || node.is_missing());
        match node.kind() {
            "heredoc_start" => here_documents += 1,
            "heredoc_end" if !node.byte_range().is_empty() => here_documents -= 1,
            _ => {}
        }
    });
    is_open || here_documents > 0
}

/// The tree's offsets hold for `script` itself.
fn parse(script: &str) -> Option<tree_sitter::Tree> {
    syntax::parse(Grammar::Bash, &crate::languages::masked_for_grammar(script)?).0
}
