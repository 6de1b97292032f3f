//! Which files a skill's instructions name, without a search of the whole text for each file.

use std::collections::BTreeSet;

/// The words of the text, each spelled backwards. A path may have anything before it, such as the skill's folder.
pub(super) struct Mentions(BTreeSet<Vec<u8>>);

impl Mentions {
    pub fn of(instructions: &str) -> Self {
        Self(backward_words(instructions).collect())
    }

    /// A path of several words counts if each of them is there.
    pub fn contains(&self, path: &str) -> bool {
        backward_words(path).all(|word| self.0.range(word.clone()..).next().is_some_and(|it| it.starts_with(&word)))
    }
}

fn backward_words(text: &str) -> impl Iterator<Item = Vec<u8>> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !"/._-".contains(c));
    words.map(|word| word.trim_end_matches(['.', '_']).bytes().rev().collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_found_whatever_stands_around_it() {
        let mentions = Mentions::of("Run `/k/tests/a.py`, \"examples/b c.sh\"，见assets/图.js. See examples/d.json.");
        for path in ["tests/a.py", "examples/b c.sh", "assets/图.js"] {
            assert!(mentions.contains(path), "{path}");
        }
        assert!(!mentions.contains("examples/d.js") && !mentions.contains("tests/b.py"));
    }
}
