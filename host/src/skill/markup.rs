//! Keeps a skill's text inside the markup that a model is given.

use std::fmt::Write;

/// Every tag that the catalog and an activation use.
const OUR_TAGS: [&str; 7] = [
    "available_skills",
    "skill_content",
    "skill_instructions",
    "skill_folder",
    "skill_files",
    "skill_functions",
    "skill_notes",
];

/// Characters that a model reads but a person reviewing the skill does not see: controls other than tab and line
/// feed, overrides of writing direction, and the invisible copy of ASCII among the Unicode tags.
pub(super) fn is_hidden(c: char) -> bool {
    (c.is_control() && c != '\n' && c != '\t')
        || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{e0000}'..='\u{e007f}')
}

/// Many lines of text. Only our own tags are defused, so that code and HTML reach the model as written.
pub(super) fn block(text: &str) -> String {
    let mut contained = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        match c {
            '<' if starts_our_tag(&text[at + 1..]) => contained.push_str("&lt;"),
            c if is_hidden(c) => _ = write!(contained, "{}", c.escape_unicode()),
            c => contained.push(c),
        }
    }
    contained
}

/// Prose as one line with no tag at all. It goes into the system prompt, where other programs' tags matter too.
pub(super) fn line(text: &str) -> String {
    block(&text.split_whitespace().collect::<Vec<_>>().join(" ").replace('<', "&lt;"))
}

/// A path as one line, with its spaces kept.
pub(super) fn path(text: &str) -> String {
    block(text).replace('\n', "\\n")
}

/// At most `limit` characters of `text`, and an ellipsis if there were more.
pub(super) fn excerpt(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", text[..end].trim_end()),
        None => text.into(),
    }
}

/// A model is no strict parser, so spaces, zero-width characters and capitals do not make a tag another tag.
fn starts_our_tag(after_bracket: &str) -> bool {
    let zero_width = |c: char| matches!(c, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}'..='\u{2064}' | '\u{feff}');
    let name = after_bracket.trim_start_matches(|c: char| c == '/' || c.is_whitespace() || zero_width(c));
    OUR_TAGS.iter().any(|tag| {
        name.chars().filter(|c| !zero_width(*c)).take(tag.len()).map(|c| c.to_ascii_lowercase()).eq(tag.chars())
    })
}
