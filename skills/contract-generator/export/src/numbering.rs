//! The numbers and bullets that Word puts before paragraphs.

use std::collections::{BTreeMap, BTreeSet};

use docx::{Node, Word};

use crate::beyond::Beyond;

const LEVELS: usize = 9;
/// Keeps a label short, whatever a list starts at.
const MAX_SPELLED: u32 = 3999;

#[derive(Default)]
pub struct Numbering<'a> {
    lists: BTreeMap<&'a str, Node<'a, 'a>>,
    definitions: BTreeMap<&'a str, Node<'a, 'a>>,
    /// Lists that share a definition count together.
    counters: BTreeMap<&'a str, [Option<u32>; LEVELS]>,
    /// A list restarts a level only the first time that it uses it.
    begun: BTreeSet<(&'a str, usize)>,
}

pub struct Label<'a> {
    pub text: String,
    /// The `lvl` element, which holds the indents and the label's look.
    pub level: Node<'a, 'a>,
}

impl<'a> Numbering<'a> {
    pub fn new(root: Node<'a, 'a>) -> Self {
        let index = |name, id| root.all(name).filter_map(|node| Some((node.get(id)?, node))).collect();
        Self { lists: index("num", "numId"), definitions: index("abstractNum", "abstractNumId"), ..Self::default() }
    }

    /// Counts a paragraph of the list `id`.
    pub fn next(&mut self, id: &'a str, depth: usize, beyond: &mut Beyond) -> Option<Label<'a>> {
        let list = *self.lists.get(id).filter(|_| depth < LEVELS)?;
        let definition_id = list.value("abstractNumId")?;
        let definition = *self.definitions.get(definition_id)?;
        let at = |parent: Node<'a, 'a>, name, depth: usize| {
            parent.all(name).find(|node| node.get("ilvl").and_then(|text| text.parse().ok()) == Some(depth))
        };
        let level_at =
            |depth| at(list, "lvlOverride", depth).and_then(|own| own.child("lvl")).or(at(definition, "lvl", depth));
        let start_at = |depth| level_at(depth).and_then(|level| level.value("start")?.parse().ok()).unwrap_or(0_u32);
        let level = level_at(depth)?;

        let restart = at(list, "lvlOverride", depth).and_then(|own| own.value("startOverride")?.parse().ok());
        let restart = restart.filter(|_| self.begun.insert((id, depth)));
        let counters = self.counters.entry(definition_id).or_default();
        counters[depth] = restart.or(counters[depth].map(|last| last.saturating_add(1))).or(Some(start_at(depth)));
        counters[depth + 1..].fill(None);

        // Bullets are private characters of the Symbol and Wingdings fonts.
        let mut text = level.value("lvlText").unwrap_or("").replace(|c| matches!(c, '\u{e000}'..='\u{f8ff}'), "•");
        for (depth, counter) in counters.iter_mut().enumerate().take(depth + 1) {
            let (mark, number) = (format!("%{}", depth + 1), *counter.get_or_insert(start_at(depth)));
            if text.contains(&mark) {
                let format =
                    level_at(depth).and_then(|level| level.value("numFmt")).filter(|_| level.child("isLgl").is_none());
                text = text.replace(&mark, &spell(number, format.unwrap_or("decimal"), beyond));
            }
        }
        text += match level.value("suff") {
            Some("nothing") => "",
            Some("space") => " ",
            _ => "\t",
        };
        Some(Label { text, level })
    }
}

fn spell(number: u32, format: &str, beyond: &mut Beyond) -> String {
    match (format, number) {
        ("none", _) => String::new(),
        ("decimal", _) => number.to_string(),
        ("decimalZero", _) => format!("{number:02}"),
        ("upperLetter" | "upperRoman", _) => spell(number, &format.replace("upper", "lower"), beyond).to_uppercase(),
        ("lowerLetter", 1..=MAX_SPELLED) => {
            char::from(b'a' + ((number - 1) % 26) as u8).to_string().repeat(number.div_ceil(26) as usize)
        }
        ("lowerRoman", 1..=MAX_SPELLED) => roman(number),
        ("chineseCounting" | "chineseCountingThousand" | "japaneseCounting", 1..100) => {
            let digit = |digit: u32| "〇一二三四五六七八九".chars().nth(digit as usize);
            let (tens, ones) = (number / 10, number % 10);
            let parts =
                [digit(tens).filter(|_| tens > 1), (tens > 0).then_some('十'), digit(ones).filter(|_| ones > 0)];
            parts.into_iter().flatten().collect()
        }
        _ => {
            beyond.note(format!("list numbers of the kind {format} are written as digits"));
            number.to_string()
        }
    }
}

fn roman(mut number: u32) -> String {
    let values = [1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1];
    let mut text = String::new();
    for (value, letters) in values.into_iter().zip("m cm d cd c xc l xl x ix v iv i".split(' ')) {
        text += &letters.repeat((number / value) as usize);
        number %= value;
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_spelled_as_word_spells_them() {
        let cases = [
            (28, "upperLetter", "BB"),
            (1994, "lowerRoman", "mcmxciv"),
            (10, "chineseCounting", "十"),
            (21, "chineseCounting", "二十一"),
        ];
        for (number, format, expected) in cases {
            assert_eq!(spell(number, format, &mut Beyond::default()), expected);
        }
    }
}
