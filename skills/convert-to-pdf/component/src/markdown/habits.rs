//! What writers mean by things that CommonMark reads otherwise.

use std::ops::Range;

use pulldown_cmark::{Event, TagEnd};

/// How far the end of a label is looked for, in characters.
const LONGEST_LABEL: usize = 40;

/// An empty element, such as `<div class="page-break"></div>`.
pub(super) fn is_page_break(line: &str) -> bool {
    line.trim().split_once('>').is_some_and(|(tag, rest)| {
        let is_break = tag.contains("page-break") && !tag.contains("avoid");
        tag.starts_with('<') && is_break && ["", "</div>", "</p>"].contains(&rest.trim())
    })
}

/// A line such as `**Date:** today` is meant to stand alone.
pub(super) fn starts_with_label(text: &str) -> bool {
    let Some(rest) = text.strip_prefix("**") else { return false };
    let start = super::emphasis::plain(&String::from_iter(rest.chars().take(LONGEST_LABEL)));
    start.split_once("**").is_some_and(|(label, after)| label.ends_with([':', '：']) || after.starts_with([':', '：']))
}

/// A warning, if some of the source of this event is not printed. The event before it ended at `previous_end`.
pub(super) fn loss(event: &Event<'_>, source: &str, range: Range<usize>, previous_end: usize) -> Option<String> {
    match event {
        Event::End(TagEnd::TableRow) => {
            let rest = source.get(previous_end..range.end)?.trim_matches(|c: char| c == '|' || c.is_whitespace());
            let remedy = "a row has more cells than its table; write a bar in a cell as \\|";
            (!rest.is_empty()).then(|| format!("\"{rest:.60}\" is left out: {remedy}"))
        }
        Event::End(TagEnd::Paragraph) => {
            let mut prose = source[range].split('`').step_by(2);
            let remedy = "formulas are not typeset and may lose a \\, * or _; put them in backticks";
            prose.any(has_formula).then(|| remedy.into())
        }
        _ => None,
    }
}

fn has_formula(text: &str) -> bool {
    let is_formula = |inner: &str| !inner.contains(' ') && inner.trim_end_matches('*').contains(['*', '\\']);
    let mut between_dollars = text.rsplit_once('$').into_iter().flat_map(|(start, _)| start.split('$').skip(1));
    ["$$", "\\(", "\\[ ", "\\[\n"].iter().any(|mark| text.contains(mark)) || between_dollars.any(is_formula)
}
