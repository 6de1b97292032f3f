//! Keeps from tree-sitter's grammar of bash what it mishandles, without changing which commands a script calls.

use std::sync::LazyLock;

use regex::Regex;

/// The lexer remembers each here-document that it could not finish and goes over them all for every token. No fuel
/// counts that.
const MAX_HERE_DOCUMENTS: usize = 1000;

/// As in `"${name:-a|b}"`, after which the grammar mistakes what is in quotes.
static PLAIN_DEFAULT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"\$\{[0-9A-Z_a-z]+:?[-=+?][^{}$`"'\\\n]*\}"#).expect("the pattern is valid"));

/// The grammar wants a `;` in `for name do`.
static SHORT_FOR: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(for [0-9A-Z_a-z]+) do(?-u:\b)").expect("the pattern is valid"));

/// Text that is all ASCII, or `None` if the script must not be parsed.
pub(super) fn for_grammar(script: &str) -> Option<String> {
    let script = masked(&script.trim_start_matches('\u{feff}').replace("\r\n", "\n"))?;
    let script = PLAIN_DEFAULT.replace_all(&script, "$${x}");
    Some(SHORT_FOR.replace_all(&script, "$1; do").into_owned())
}

/// Like [`for_grammar`], with every byte in its place.
pub(crate) fn masked(script: &str) -> Option<String> {
    // The lexer passes characters to C's `isdigit`, which may read out of bounds for one that is larger than a byte.
    let safe = |byte: u8| if byte.is_ascii() && byte != 0 { byte as char } else { '%' };
    (script.matches("<<").count() <= MAX_HERE_DOCUMENTS).then(|| script.bytes().map(safe).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn here_documents_are_limited() {
        assert!(for_grammar(&"[:<<".repeat(MAX_HERE_DOCUMENTS)).is_some());
        assert!(for_grammar(&"[:<<".repeat(MAX_HERE_DOCUMENTS + 1)).is_none());
    }
}
