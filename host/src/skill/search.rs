//! Ranks skills for a query with BM25 over names and descriptions.
//!
//! There is no index: one pass over a few thousand descriptions costs little, and most conversations never search.

use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::Skill;

/// BM25's usual constants: how soon repeats stop counting, and how much length counts against a text.
const K1: f64 = 1.2;
const B: f64 = 0.75;
/// A word of the name counts as this many in the description.
const NAME_WEIGHT: f64 = 3.0;
const MAX_QUERY_TERMS: usize = 128;

pub(super) fn rank<'a>(skills: &[&'a Skill], query: &str, limit: usize) -> Vec<&'a Skill> {
    let mut wanted = HashMap::new();
    for_each_term(query, |term| {
        let next = wanted.len();
        if next < MAX_QUERY_TERMS {
            wanted.entry(term.to_owned()).or_insert(next);
        }
    });

    let mut skills_with_term = vec![0.0; wanted.len()];
    let mut total_length = 0.0;
    let mut matches = Vec::new();
    for skill in skills {
        let (mut counts, mut length) = (vec![0.0; wanted.len()], 0.0);
        for (text, weight) in [(skill.name(), NAME_WEIGHT), (skill.description(), 1.0)] {
            for_each_term(text, |term| {
                length += 1.0;
                if let Some(&index) = wanted.get(term) {
                    counts[index] += weight;
                }
            });
        }
        total_length += length;
        let counts: Vec<(usize, f64)> = counts.into_iter().enumerate().filter(|(_, count)| *count > 0.0).collect();
        counts.iter().for_each(|(index, _)| skills_with_term[*index] += 1.0);
        if !counts.is_empty() {
            matches.push((*skill, counts, length));
        }
    }

    let total = skills.len() as f64;
    let score = |(skill, counts, length): (&'a Skill, Vec<(usize, f64)>, f64)| {
        if skill.name().eq_ignore_ascii_case(query.trim()) {
            return (f64::INFINITY, skill);
        }
        let damping = K1 * (1.0 - B + B * length * total / total_length);
        let rarity = |having: f64| (1.0 + (total - having + 0.5) / (having + 0.5)).ln();
        (counts.iter().map(|(index, count)| rarity(skills_with_term[*index]) * count / (count + damping)).sum(), skill)
    };
    let mut scored: Vec<(f64, &Skill)> = matches.into_iter().map(score).collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored.into_iter().take(limit).map(|(_, skill)| skill).collect()
}

pub(super) fn similar_names<'a>(skills: &[&'a Skill], name: &str) -> Vec<&'a str> {
    let name = name.to_lowercase();
    let names: Vec<&str> = skills.iter().map(|skill| skill.name()).collect();
    let same_folder = skills.iter().filter(|skill| skill.dir().file_name().is_some_and(|folder| *folder == *name));
    let containing = names.iter().copied().filter(|other| name.len() >= 3 && other.to_lowercase().contains(&name));
    let close = similar::get_close_matches(name.as_str(), &names, 3, 0.7);

    let mut similar = Vec::new();
    for candidate in same_folder.map(|skill| skill.name()).chain(close).chain(containing) {
        if similar.len() < 3 && !similar.contains(&candidate) {
            similar.push(candidate);
        }
    }
    similar
}

/// Visits the stem of each word and, in scripts written without spaces, each character and each pair of them.
fn for_each_term(text: &str, mut visit: impl FnMut(&str)) {
    let text: String =
        if text.is_ascii() { text.into() } else { text.nfkd().filter(|c| !is_combining_mark(*c)).nfc().collect() };
    let text = text.to_lowercase();
    for word in text.split(|c: char| !c.is_alphanumeric() || is_unspaced(c)).filter(|word| !word.is_empty()) {
        visit(stem(word));
    }
    let mut previous = None;
    for (at, c) in text.char_indices() {
        if is_unspaced(c) {
            let end = at + c.len_utf8();
            visit(&text[at..end]);
            previous.inspect(|&start| visit(&text[start..end]));
        }
        previous = is_unspaced(c).then_some(at);
    }
}

/// Thai, kana, Han and Hangul.
fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{e7f}' | '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}')
        || ('\u{20000}'..='\u{323af}').contains(&c)
}

/// Enough English for "merge", "merges" and "merging" to meet.
fn stem(word: &str) -> &str {
    if word.ends_with("ss") {
        return word;
    }
    let without = |suffix| word.strip_suffix(suffix).filter(|stem: &&str| stem.len() >= 3);
    ["ings", "ing", "ions", "ion", "ies", "ied", "es", "ed", "s", "e", "y"]
        .into_iter()
        .find_map(without)
        .unwrap_or(word)
}
