//! Emphasis in Chinese, as in `**注意：**这里`.
//!
//! CommonMark takes stars between a punctuation mark and a letter for text, and Chinese has no space to put there. So
//! an invisible character, which counts as a letter, goes between the mark and the stars.

const INVISIBLE: char = '\u{2063}';

pub(super) fn loosen(content: &str) -> String {
    let mut loosened = String::with_capacity(content.len());
    let mut previous = ' ';
    for character in content.chars() {
        if (is_star(character) && is_wide_mark(previous)) || (is_star(previous) && is_wide_mark(character)) {
            loosened.push(INVISIBLE);
        }
        loosened.push(character);
        previous = character;
    }
    loosened
}

/// For text that is not typeset, such as an address.
pub(super) fn plain(text: &str) -> String {
    text.replace(INVISIBLE, "")
}

/// Of a script that is written without spaces.
pub(super) fn is_wide(character: char) -> bool {
    matches!(character, '\u{2e80}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{ff00}'..='\u{ffef}')
}

fn is_star(character: char) -> bool {
    matches!(character, '*' | '~')
}

fn is_wide_mark(character: char) -> bool {
    (is_wide(character) || "“”‘’…—".contains(character)) && !character.is_alphanumeric() && !character.is_whitespace()
}
