//! Turning a secret that a server repeats back into its placeholder.

use std::cmp::Reverse;

use regex::bytes::Regex;

use super::Fault;

/// `\u00e9` and `%C3%A9` take up to this many bytes for each byte that they stand for.
const MAX_ESCAPE_GROWTH: usize = 6;

/// Finds values as they are, percent-encoded and JSON-escaped. It knows no other encoding.
#[derive(Default)]
pub(super) struct Scrubber {
    /// Has one group for each replacement. `None` if there is nothing to find.
    pattern: Option<Regex>,
    replacements: Vec<String>,
    longest_match: usize,
    spans_lines: bool,
    /// The end of the stream so far, in which a value may have begun.
    held: Vec<u8>,
}

impl Scrubber {
    /// Takes each value with its replacement.
    pub fn new(mut pairs: Vec<(String, String)>) -> Result<Self, Fault> {
        // One value may be the start of another.
        pairs.sort_by_key(|(value, _)| Reverse(value.len()));
        let Some((longest, _)) = pairs.first() else { return Ok(Self::default()) };
        let group = |value: &str| format!("({})", value.chars().map(spellings).collect::<String>());
        let groups: Vec<_> = pairs.iter().map(|(value, _)| group(value)).collect();
        // The library's own error would quote the pattern.
        let pattern = Regex::new(&groups.join("|")).map_err(|_| Fault::Invalid("a secret is too long".into()))?;
        Ok(Self {
            pattern: Some(pattern),
            longest_match: longest.len() * MAX_ESCAPE_GROWTH,
            spans_lines: pairs.iter().any(|(value, _)| value.contains('\n')),
            replacements: pairs.into_iter().map(|(_, replacement)| replacement).collect(),
            held: Vec::new(),
        })
    }

    pub fn is_idle(&self) -> bool {
        self.pattern.is_none()
    }

    pub fn whole(&self, text: &[u8]) -> Vec<u8> {
        self.replace(text, text.len()).0
    }

    /// Takes the next part of a stream, and gives as much as is settled.
    ///
    /// How much is held back never depends on whether it looks like a secret's start. If it did, a server and a guest
    /// could guess a secret together, one byte at a time.
    pub fn part(&mut self, bytes: &[u8]) -> Vec<u8> {
        self.held.extend_from_slice(bytes);
        // Whole lines pass at once, so that a stream of events is not delayed.
        let line_end = memchr::memrchr(b'\n', &self.held).filter(|_| !self.spans_lines).map_or(0, |index| index + 1);
        let (clean, used) = self.replace(&self.held, self.held.len().saturating_sub(self.longest_match).max(line_end));
        self.held.drain(..used);
        clean
    }

    /// The rest of a stream that has ended.
    pub fn rest(&mut self) -> Vec<u8> {
        let held = std::mem::take(&mut self.held);
        self.whole(&held)
    }

    /// Cleans `text` up to `end`, or to the end of a value that starts before that, and tells how far it came.
    fn replace(&self, text: &[u8], end: usize) -> (Vec<u8>, usize) {
        let (mut clean, mut done) = (Vec::with_capacity(end), 0);
        for groups in self.pattern.iter().flat_map(|pattern| pattern.captures_iter(text)) {
            let found = groups.iter().skip(1).zip(&self.replacements).find_map(|(group, with)| Some((group?, with)));
            let Some((found, replacement)) = found.filter(|(found, _)| found.start() < end) else { break };
            clean.extend_from_slice(&text[done..found.start()]);
            clean.extend_from_slice(replacement.as_bytes());
            done = found.end();
        }
        let end = end.max(done);
        clean.extend_from_slice(&text[done..end]);
        (clean, end)
    }
}

/// A pattern for `c` as URL and JSON encoders write it.
fn spellings(c: char) -> String {
    if c.is_ascii_alphanumeric() {
        return c.into();
    }
    let plain = regex::escape(&c.to_string());
    let percent: String = c.to_string().bytes().map(|byte| format!("%{byte:02x}")).collect();
    let unicode: String = c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!(r"\\u{unit:04x}")).collect();
    let short = match c {
        ' ' => r"\+|",
        '\n' => r"\\n|",
        '\r' => r"\\r|",
        '\t' => r"\\t|",
        _ => "",
    };
    format!(r"(?:{short}(?i:{percent}|{unicode})|\\?{plain})")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scrubber(values: &[&str]) -> Scrubber {
        Scrubber::new(values.iter().enumerate().map(|(n, value)| ((*value).into(), format!("<{n}>"))).collect())
            .unwrap()
    }

    #[test]
    fn a_value_is_found_in_its_usual_encodings() {
        let scrubber = scrubber(&["a/b+c é\"="]);
        for echo in ["a/b+c é\"=", "a%2Fb%2Bc%20%C3%A9%22%3D", "a%2fb%2bc+%c3%a9%22=", r#"a\/b\u002Bc \u00e9\"\u003d"#]
        {
            assert_eq!(scrubber.whole(format!("[{echo}]").as_bytes()), b"[<0>]", "{echo}");
        }
        assert_eq!(scrubber.whole(b"a/b+c \xff"), b"a/b+c \xff");
    }

    #[test]
    fn a_stream_is_cleaned_wherever_it_is_cut() {
        let filler = "-".repeat(70);
        let text = format!("key{filler}key-long\n{filler}ke key%2Dlong two\nlines keykey");
        for (values, last) in [(&["key", "key-long"][..], "two\nlines"), (&["key", "key-long", "two\nlines"], "<2>")] {
            for size in 1..text.len() {
                let mut scrubber = scrubber(values);
                let mut clean: Vec<u8> = text.as_bytes().chunks(size).flat_map(|part| scrubber.part(part)).collect();
                clean.extend(scrubber.rest());
                assert_eq!(String::from_utf8(clean).unwrap(), format!("<0>{filler}<1>\n{filler}ke <1> {last} <0><0>"));
            }
        }
    }

    #[test]
    fn what_is_held_back_tells_nothing_of_the_value() {
        let passed = |text: &str| scrubber(&["hunter2"]).part(format!("{}{text}", " ".repeat(99)).as_bytes()).len();
        assert_eq!(passed("hunt"), passed("xxxx"));
        assert_eq!(scrubber(&["hunter2"]).part(b"event\nhunt"), b"event\n");
    }
}
