//! Python source as statements, without running or fully parsing it.

/// One logical line. It has no comments, and each string in it is replaced by `"`.
#[derive(Default)]
pub(super) struct Line<'a> {
    indent: usize,
    pub code: String,
    /// What stands between the quotes of each string.
    pub strings: Vec<&'a str>,
    /// Whether a run of the file may get by without this line, as in a function or under an `if`.
    pub optional: bool,
    /// Whether it lies in a `try` whose handlers go on.
    pub is_guarded: bool,
    /// Worked out once, as each `try` around the line asks.
    ends_program: bool,
}

pub(super) fn of(source: &str) -> Vec<Line<'_>> {
    let mut lines = split(source);
    for line in &mut lines {
        let code = line.code.trim_end();
        line.ends_program =
            code.contains("exit(") || code == "return 1" || code.split([' ', ':']).any(|word| word == "raise");
    }
    // The blocks around the line: where each starts, whether its lines are optional, and whether guarded.
    let mut blocks: Vec<(usize, bool, bool)> = Vec::new();
    for index in 0..lines.len() {
        let Line { indent, code, .. } = &lines[index];
        while blocks.pop_if(|(start, ..)| *start >= *indent).is_some() {}
        let (_, outer, is_in_guard) = blocks.last().copied().unwrap_or_default();
        let is_certain = code.starts_with("if __name__")
            || code.starts_with("def main(")
            || (code.starts_with("try:") && gives_up(&lines[index..]));
        let keyword = code.split([' ', ':']).next().unwrap_or_default();
        let is_block = "async case class def elif else except for if try while".split(' ').any(|word| word == keyword);
        let optional = outer || (is_block && !is_certain);
        let is_guarded = is_in_guard || (keyword == "try" && !is_certain);
        blocks.push((*indent, optional, is_guarded));
        (lines[index].optional, lines[index].is_guarded) = (optional, is_guarded);
    }
    lines
}

/// Whether the handlers of the `try` in the first line end the program, as most do after a failed import.
fn gives_up(lines: &[Line]) -> bool {
    let indent = lines[0].indent;
    let statement = lines[1..].iter().take_while(|line| line.indent > indent || line.code.starts_with("except"));
    let mut handlers = statement.take_while(|line| line.indent >= indent).skip_while(|line| line.indent > indent);
    handlers.any(|line| line.ends_program)
}

fn split(source: &str) -> Vec<Line<'_>> {
    let (mut lines, mut line) = (Vec::new(), Line::default());
    let mut depth = 0_usize;
    let mut rest = source;
    while let Some(next) = rest.chars().next() {
        let mut length = next.len_utf8();
        match next {
            '#' => length = rest.find('\n').unwrap_or(rest.len()),
            '"' | '\'' => {
                length = string_length(rest.as_bytes());
                line.strings.push(rest[..length].trim_matches(next));
                line.code.push('"');
            }
            '\\' => length = rest.find('\n').map_or(rest.len(), |end| end + 1),
            '\n' if depth == 0 => lines.push(std::mem::take(&mut line)),
            _ if next.is_whitespace() && line.code.is_empty() => line.indent += 1,
            _ if next.is_whitespace() => line.code.extend((!line.code.ends_with([' ', '(', '['])).then_some(' ')),
            _ => {
                depth = (depth + usize::from("([{".contains(next))).saturating_sub(usize::from(")]}".contains(next)));
                line.code.push(next);
            }
        }
        rest = &rest[length..];
    }
    lines.push(line);
    lines.retain(|line| !line.code.is_empty());
    lines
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

impl<'a> Line<'a> {
    /// Each dotted module name that it imports, with the names that follow `from ... import`.
    pub fn imports(&self) -> Vec<(&str, Vec<&str>)> {
        fn names(list: &str) -> impl Iterator<Item = &str> {
            list.split(',').filter_map(|item| item.split([' ', '(', ')']).find(|word| !word.is_empty()))
        }
        let mut found = Vec::new();
        for statement in self.code.split([';', ':']).map(str::trim) {
            if let Some(list) = statement.strip_prefix("import ") {
                found.extend(names(list).map(|module| (module, Vec::new())));
            } else if let Some((module, list)) = statement.strip_prefix("from ").and_then(|s| s.split_once(" import")) {
                found.push((module.trim(), names(list).collect()));
            }
        }
        found
    }

    /// Each string, with the code between it and the string before.
    pub fn strings_in_context(&self) -> impl Iterator<Item = (&str, &'a str)> {
        self.code.split('"').map(|before| before.strip_suffix('f').unwrap_or(before)).zip(self.strings.iter().copied())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn imports(source: &str) -> Vec<String> {
        let describe = |line: &Line| -> Vec<String> {
            let mark = if line.optional { "?" } else { "" };
            line.imports()
                .iter()
                .map(|(module, members)| format!("{module}{members:?}{mark}").replace("[]", ""))
                .collect()
        };
        of(source).iter().flat_map(describe).collect()
    }

    #[test]
    fn text_that_looks_like_an_import_is_none() {
        let source = "\"\"\"Use it so:\nimport docs\n\"\"\"\nimport a.b as c, d  # import comment\r\n\
                      from .e import (\n    f,\n    g as h,\n)\nx = 'it\\'s é'; import i\n";
        assert_eq!(imports(source), ["a.b", "d", ".e[\"f\", \"g\"]", "i"]);
    }

    #[test]
    fn an_import_is_optional_if_the_script_goes_on_without_it() {
        let source = "try:\n  import a\nexcept ImportError: import b\n\
                      try:\n  import c\nexcept ImportError:\n  print('install c')\n\n  sys.exit(1)\n\
                      def plot():\n  try:\n    import d\n  except ImportError:\n    raise\n\
                      if __name__ == '__main__':\n  import e\n  if x: import f\n  import g\n";
        assert_eq!(imports(source), ["a?", "b?", "c", "d?", "e", "f?", "g"]);
    }

    #[test]
    fn unfinished_source_is_no_trouble() {
        for source in ["'", "'''é", "'\\", "'\\é", "\\", "import (", ")", "try:"] {
            assert!(imports(source).is_empty(), "{source}");
        }
    }

    #[test]
    fn fuzzed_sources_give_only_their_own_text() {
        let samples = [
            "import a.b as c, d\ntry:\n    from .e import (f,\n g) # h\nx = run([rb'i\\'', f\"{j}\"]); \"\"\"k\n\"\"\"",
        ];
        crate::fuzz::text(5_000, &samples, |source| {
            for line in of(source) {
                assert!(line.strings_in_context().all(|(_, text)| source.contains(text)));
                assert!(line.imports().iter().all(|(module, _)| !module.contains('\n')));
            }
        });
    }
}
