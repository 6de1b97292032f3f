//! The string literals of a script, each with enough of its place to tell an import from other text.

use std::sync::LazyLock;

use regex::Regex;

/// Comments, strings, regular expressions after a sign that cannot end a value, and braces.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let strings = r#""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`(?:[^`\\]|\\(?s:.))*`"#;
    let pattern = r"[(,=:] ?/(?:[^*/\\\n]|\\.)(?:[^/\\\n]|\\.)*/";
    Regex::new(&format!(r"//.*|/\*(?s:.)*?\*/|{strings}|{pattern}|[{{}}]")).expect("the pattern is valid")
});

pub(super) struct Literal<'a> {
    pub text: &'a str,
    /// The code since the last string or comment, without the space at its end.
    pub before: &'a str,
    /// Whether it stands in a `try` block.
    pub is_guarded: bool,
}

pub(super) fn literals(source: &str) -> Vec<Literal<'_>> {
    let (mut found, mut blocks, mut start) = (Vec::new(), Vec::new(), 0);
    for token in TOKEN.find_iter(source) {
        let before = source[start..token.start()].trim_end();
        let is_guarded = blocks.last().copied().unwrap_or(false);
        match token.as_str().as_bytes()[0] {
            b'{' => blocks.push(is_guarded || before.ends_with("try")),
            b'}' => drop(blocks.pop()),
            first => {
                if matches!(first, b'"' | b'\'' | b'`') {
                    found.push(Literal { text: &source[token.start() + 1..token.end() - 1], before, is_guarded });
                }
                start = token.end();
            }
        }
    }
    found
}

impl Literal<'_> {
    /// Whether it is the first argument of the function `name`.
    pub fn is_passed_to(&self, name: &str) -> bool {
        self.before.strip_suffix('(').is_some_and(|call| ends_with_word(call, name))
    }

    /// Whether it names a module that is loaded at run time.
    pub fn is_import(&self) -> bool {
        let statement = self.before.rsplit_once("import ").or_else(|| self.before.rsplit_once("export "));
        let is_types = statement.is_some_and(|(_, rest)| rest.starts_with("type "));
        let is_static = ends_with_word(self.before, "import") || (ends_with_word(self.before, "from") && !is_types);
        (is_static || self.is_passed_to("require") || self.is_passed_to("import")) && !self.text.contains("${")
    }
}

fn ends_with_word(code: &str, word: &str) -> bool {
    code.strip_suffix(word).is_some_and(|rest| !rest.ends_with(|c: char| c.is_alphanumeric() || c == '_'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn imports_are_told_from_other_text() {
        let source = r#"
            import a, { b } from "one"; import 'two'; export * from "three"; import type { T } from "types";
            // require("comment")
            const quote = /["]/, text = `require("template")`; myrequire("other"); Array.from("letters");
            try { if (a) { require("four") } } catch { await import("five") }"#;
        let found = literals(source);
        let imports: Vec<_> = found.iter().filter(|it| it.is_import()).map(|it| (it.text, it.is_guarded)).collect();
        assert_eq!(imports, [("one", false), ("two", false), ("three", false), ("four", true), ("five", false)]);
    }

    #[test]
    fn fuzzed_sources_have_no_more_imports_than_quotes() {
        let samples =
            ["import a, { b } from 'c'; /* 'd' */ require(\"e\\\"\") // f\nx = /['/]/g.test(`g${h(`i`)}`) / 2"];
        crate::fuzz::text(5_000, &samples, |source| {
            let imports = literals(source).into_iter().filter(|it| it.is_import() || it.is_passed_to("h")).count();
            assert!(imports <= source.matches(['\'', '"', '`']).count());
        });
    }
}
