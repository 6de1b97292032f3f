//! Finds the import statements in Python source, without running or fully parsing it.

/// One module that an import statement names.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Statement {
    /// The dotted name, with leading dots if it is relative.
    pub module: String,
    /// What follows `from ... import`. Each may be a module too.
    pub members: Vec<String>,
    /// Whether it is indented, as in a `try`, an `if` or a function.
    pub nested: bool,
}

pub(super) fn statements(source: &str) -> Vec<Statement> {
    let mut found = Vec::new();
    for line in logical_lines(source.trim_start_matches('\u{feff}')).lines() {
        let nested = line.starts_with([' ', '\t']);
        let names = |list: &str| -> Vec<String> {
            list.split(',').filter_map(|item| item.split_whitespace().next()).map(str::to_owned).collect()
        };
        for (index, statement) in line.split([';', ':']).map(str::trim).enumerate() {
            let nested = nested || (index > 0 && line.contains(':'));
            if let Some(list) = statement.strip_prefix("import ") {
                found.extend(names(list).into_iter().map(|module| Statement { module, members: Vec::new(), nested }));
            } else if let Some((module, list)) = statement.strip_prefix("from ").and_then(|s| s.split_once(" import "))
            {
                found.push(Statement { module: module.trim().to_owned(), members: names(list), nested });
            }
        }
    }
    found
}

/// The source without its comments, strings and brackets, with each statement on one line.
fn logical_lines(source: &str) -> String {
    let mut code = String::with_capacity(source.len());
    let mut depth = 0_usize;
    let mut rest = source;
    while let Some(next) = rest.chars().next() {
        let mut length = next.len_utf8();
        match next {
            '#' => length = rest.find('\n').unwrap_or(rest.len()),
            '"' | '\'' => length = string_length(rest.as_bytes()),
            '\\' => length = rest.find('\n').map_or(rest.len(), |end| end + 1),
            '(' | '[' | '{' => {
                depth += 1;
                code.push(' ');
            }
            ')' | ']' | '}' => depth = depth.saturating_sub(1),
            '\n' if depth > 0 => code.push(' '),
            _ => code.push(next),
        }
        rest = &rest[length..];
    }
    code
}

/// The length of the string literal at the start of `text`.
fn string_length(text: &[u8]) -> usize {
    let quotes = if text.starts_with(&[text[0]; 3]) { &text[..3] } else { &text[..1] };
    let mut at = quotes.len();
    while at < text.len() {
        match text[at] {
            b'\\' => at += 2,
            b'\n' if quotes.len() == 1 => return at,
            _ if text[at..].starts_with(quotes) => return at + quotes.len(),
            _ => at += 1,
        }
    }
    text.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_statements_and_ignores_text_that_looks_like_them() {
        let source = "\"\"\"Use it so:\nimport docs\n\"\"\"\nimport a.b as c, d  # import comment\r\n\
                      from .e import (\n    f,\n    g as h,\n)\nx = 'it\\'s é'; import i\n\
                      try:\n    import j\nexcept ImportError: import k\n";
        let found: Vec<_> = statements(source).into_iter().map(|s| (s.module, s.members.join("+"), s.nested)).collect();
        let expected = [
            ("a.b", "", false),
            ("d", "", false),
            (".e", "f+g", false),
            ("i", "", false),
            ("j", "", true),
            ("k", "", true),
        ];
        assert_eq!(found, expected.map(|(module, members, nested)| (module.into(), members.into(), nested)));
    }

    #[test]
    fn unfinished_source_is_no_trouble() {
        for source in ["'", "'''é", "'\\", "'\\é", "\\", "import (", ")"] {
            assert!(statements(source).is_empty(), "{source}");
        }
    }
}
