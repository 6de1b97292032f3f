//! The catalog as a model gets it, and what it costs.

use super::rules::MAX_DESCRIPTION_CHARS;
use super::{Skill, markup};

/// For the lines of the list. About a hundred typical skills fit with their whole descriptions.
const BUDGET_TOKENS: usize = 8_000;
/// The lengths that descriptions are cut to, tried in turn. At 0 only names are left.
const SHORTENED_CHARS: [usize; 5] = [400, 240, 140, 80, 0];

/// What a catalog costs, in estimated tokens: one for four ASCII characters and one for each other character.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CatalogStats {
    /// How many skills the model may choose.
    pub skills: usize,
    /// The catalog's prompt.
    pub catalog_tokens: usize,
    /// Every one of those skills' names, descriptions and instructions.
    pub full_tokens: usize,
    /// How many skills' instructions could not be read, and are missing from `full_tokens`.
    pub unreadable: usize,
    /// Whether the list was shortened to fit its budget.
    pub over_budget: bool,
}

pub(super) fn render(skills: &[&Skill]) -> String {
    if skills.is_empty() {
        return String::new();
    }
    let body = list(skills, MAX_DESCRIPTION_CHARS).unwrap_or_else(|| {
        let lines = SHORTENED_CHARS.into_iter().find_map(|length| list(skills, length)).unwrap_or_default();
        format!(
            "There are {} skills, too many to describe in full here. Call `search_skills` with a few words about the \
             task to find the right one.\n{lines}",
            skills.len()
        )
    });
    format!("<available_skills>\n{body}</available_skills>")
}

pub(super) fn over_budget(skills: &[&Skill]) -> bool {
    list(skills, MAX_DESCRIPTION_CHARS).is_none()
}

pub(super) fn stats(skills: &[&Skill]) -> CatalogStats {
    let (mut full, mut unreadable) = (0, 0);
    for skill in skills {
        full += quarter_tokens(skill.name()) + quarter_tokens(skill.description());
        match skill.instructions() {
            Ok(instructions) => full += quarter_tokens(&instructions),
            Err(_) => unreadable += 1,
        }
    }
    CatalogStats {
        skills: skills.len(),
        catalog_tokens: quarter_tokens(&render(skills)).div_ceil(4),
        full_tokens: full.div_ceil(4),
        unreadable,
        over_budget: over_budget(skills),
    }
}

/// One line for each skill, or `None` as soon as they pass the budget.
fn list(skills: &[&Skill], description_chars: usize) -> Option<String> {
    let mut lines = String::new();
    let mut room = BUDGET_TOKENS * 4;
    for skill in skills {
        let line = match description_chars {
            0 => format!("- {}\n", skill.name()),
            limit => format!("- {}: {}\n", skill.name(), markup::line(&markup::excerpt(skill.description(), limit))),
        };
        room = room.checked_sub(quarter_tokens(&line))?;
        lines += &line;
    }
    Some(lines)
}

fn quarter_tokens(text: &str) -> usize {
    text.chars().map(|c| if c.is_ascii() { 1 } else { 4 }).sum()
}
