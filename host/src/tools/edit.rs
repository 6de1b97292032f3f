//! `edit`: replaces exact text, and leaves every other byte as it was.

use std::borrow::Cow;
use std::ops::Range;

use bytesize::ByteSize;

use super::files::{MAX_FILE_BYTES, expand};
use super::spec::{Arguments, Kind, Spec, optional, required};
use super::{Answer, State, look_alikes};
use crate::Error;

pub(super) const SPEC: Spec = Spec {
    name: "edit",
    description: "Replaces a piece of text in a file. The piece must match exactly, and only once unless `replace_all` is set.",
    read_only: false,
    params: &[
        required("path", Kind::Text, "The file."),
        required("old_string", Kind::Text, "The text to replace."),
        required("new_string", Kind::Text, "What to put in its place."),
        optional("replace_all", Kind::Switch, "Replace every match."),
    ],
};

pub(super) async fn run(state: &State, arguments: Arguments) -> Answer {
    let turn = state.writing.clone().lock_owned().await;
    state
        .with_files(SPEC.name, arguments.clone(), move |job| {
            let _turn = turn;
            let path = expand(arguments.text("path"));
            let unchanged = |why: &str| Error::Invalid(format!("{path} was not changed: {why}"));
            let (old, new) = (arguments.text("old_string"), arguments.text("new_string"));
            let (file, size) = job.open(&path).map_err(|error| {
                let is_absent = error.is(std::io::ErrorKind::NotFound);
                match Some(look_alikes::find(job.files, &path)).filter(|others| is_absent && !others.is_empty()) {
                    Some(others) => {
                        unchanged(&format!("there is none; did you mean {}?", look_alikes::spelled(&others)))
                    }
                    None => error.about("edit", &path),
                }
            })?;
            // Each string is held as it came, and with plain line endings.
            let _held = job.hold(size + 2 * (old.len() + new.len()))?;
            let bytes = file.read_at(0, size).map_err(|error| error.about("edit", &path))?;
            drop(file);
            let text = String::from_utf8(bytes).map_err(|_| {
                unchanged("it is not UTF-8, and an edit would damage it; use a script that knows its encoding")
            })?;
            let _held = job.hold(if text.contains("\r\n") { size } else { 0 })?;
            let edit = Edit::plan(&text, old, new, arguments.switch("replace_all")).map_err(|why| unchanged(&why))?;
            let _held = job.hold(edit.size)?;
            let (count, text) = (edit.count, edit.apply());
            job.check()?;
            job.files.write(&path, text.as_bytes()).map_err(|error| error.about("write", &path))?;
            Ok(format!("Replaced {count} {}.", if count == 1 { "match" } else { "matches" }))
        })
        .await
}

/// A replacement that is sound. Models write `\n` whatever the file has, so all is compared with plain line endings.
struct Edit<'a> {
    text: &'a str,
    plain: Cow<'a, str>,
    old: Cow<'a, str>,
    new: Cow<'a, str>,
    /// Whether it is about the line endings themselves, and so takes them as they are.
    is_literal: bool,
    count: usize,
    /// Of the file afterwards, at most.
    size: usize,
}

impl<'a> Edit<'a> {
    fn plan(text: &'a str, old: &'a str, new: &'a str, all: bool) -> Result<Self, String> {
        let Some(first_char) = old.chars().next() else {
            return Err("`old_string` is empty; use `write` for a whole file".into());
        };
        if old == new {
            return Err("`old_string` and `new_string` are the same".into());
        }
        let is_literal = old.ends_with('\r') || without_returns(old) == without_returns(new);
        let [plain, old, new] = [text, old, new].map(|it| if is_literal { it.into() } else { without_returns(it) });

        let first = plain
            .find(&*old)
            .ok_or("`old_string` is not in it; read the file and copy the text exactly, spaces too")?;
        // Matches may overlap: `aa` is in `aaa` twice.
        let second = plain[first..].get(first_char.len_utf8()..).and_then(|rest| rest.find(&*old));
        if let Some(distance) = second.filter(|_| !all) {
            let line = |offset: usize| plain[..offset].matches('\n').count() + 1;
            let (first, second) = (line(first), line(first + first_char.len_utf8() + distance));
            return Err(format!(
                "`old_string` matches more than once, first on lines {first} and {second}; add some of the text around it, \
                 or set `replace_all`"
            ));
        }
        let count = plain.matches(&*old).count();
        let longest = new.len() + if plain.len() < text.len() { new.matches('\n').count() } else { 0 };
        let size = (text.len() - count * old.len()).saturating_add(count.saturating_mul(longest));
        if size as u64 > MAX_FILE_BYTES {
            return Err(format!("it would grow past {}; use a script", ByteSize(MAX_FILE_BYTES)));
        }
        Ok(Self { text, plain, old, new, is_literal, count, size })
    }

    fn apply(&self) -> String {
        if self.is_literal || self.plain.len() == self.text.len() {
            return self.text.replace(&*self.old, &self.new);
        }
        let (mut edited, mut done, mut line_end) = (String::with_capacity(self.size), 0, 0);
        let last_end = self.text.rfind('\n').map_or(0, |at| at + 1);
        for Range { start, end } in self.matches() {
            // New lines end as the line in which the match starts does, or else the one before.
            if line_end <= start && start < last_end {
                line_end = self.text[start..].find('\n').map_or(0, |at| start + at + 1);
            }
            let near = if start < last_end { line_end } else { last_end };
            edited += &self.text[done..start];
            self.write_new(&mut edited, &self.text[start..end], ending(&self.text[..near]));
            done = end;
        }
        edited + &self.text[done..]
    }

    /// Where the matches lie in the file itself.
    fn matches(&self) -> impl Iterator<Item = Range<usize>> {
        let mut returns = self.text.match_indices("\r\n").map(|(at, _)| at).peekable();
        let mut passed = 0;
        let mut real = move |offset: usize| {
            while returns.next_if(|at| *at < offset + passed).is_some() {
                passed += 1;
            }
            offset + passed
        };
        self.plain.match_indices(&*self.old).map(move |(at, found)| real(at)..real(at + found.len()))
    }

    /// The lines that stay the same at the match's end keep their endings, and the others take them in order.
    fn write_new(&self, edited: &mut String, matched: &str, usual: &str) {
        let old = Vec::from_iter(matched.split_inclusive('\n').filter(|line| line.ends_with('\n')));
        let new = Vec::from_iter(self.new.split('\n'));
        let Some((rest, new)) = new.split_last() else { return };
        let is_same = |(old, new): &(&&str, &&str)| old.strip_suffix(ending(old)) == Some(**new);
        let kept = old.iter().rev().zip(new.iter().rev()).take_while(is_same).count();
        for (index, line) in new.iter().enumerate() {
            let from_end = new.len() - index;
            let model = if from_end <= kept { old.get(old.len() - from_end) } else { old.get(index).or(old.last()) };
            edited.extend([*line, model.map_or(usual, |model| ending(model))]);
        }
        edited.push_str(rest);
    }
}

fn without_returns(text: &str) -> Cow<'_, str> {
    if text.contains("\r\n") { text.replace("\r\n", "\n").into() } else { text.into() }
}

fn ending(line: &str) -> &'static str {
    if line.ends_with("\r\n") { "\r\n" } else { "\n" }
}

#[cfg(test)]
mod tests {
    fn replace(text: &str, old: &str, new: &str, all: bool) -> Result<(String, usize), String> {
        super::Edit::plan(text, old, new, all).map(|edit| (edit.apply(), edit.count))
    }

    #[test]
    fn any_mix_of_line_endings_matches_and_only_the_match_changes() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let lines = Vec::from_iter((0..8).map(|n| format!("<{n}>{}", ["\n", "\r\n"][random.usize(..2)])));
            let (first, last) = (random.usize(..4), random.usize(4..8));
            let old = lines[first..=last].concat().replace('\r', "");
            let new = old.replace("<3>", "汉");
            assert_eq!(replace(&lines.concat(), &old, &new, false).unwrap().0, lines.concat().replace("<3>", "汉"));
        }
    }

    #[test]
    fn line_endings_and_marks_are_kept() {
        for (text, old, new, expected) in [
            ("\u{feff}a\r\nb\r\n", "a\nb", "x\ny", "\u{feff}x\r\ny\r\n"),
            ("a\r\nb", "b", "b\nc", "a\r\nb\r\nc"),
            ("a\r\nb\nc\r\n", "a\nb", "x\ny", "x\r\ny\nc\r\n"),
            ("a\r\nb\nc\r\n", "b\nc", "x\ny", "a\r\nx\ny\r\n"),
            ("a\r\nb\nc\r\n", "a\nb\nc\n", "a\nx\nb\nc\n", "a\r\nx\nb\nc\r\n"),
            ("a\r\nb\n", "\r\n", "\n", "a\nb\n"),
            ("汉字", "字", "\n", "汉\n"),
        ] {
            assert_eq!(replace(text, old, new, false), Ok((expected.to_owned(), 1)));
        }
    }

    #[test]
    fn a_doubtful_edit_is_refused() {
        let why = |text, old| replace(text, old, "x", false).unwrap_err();
        assert!(why("a\nb\na", "a").contains("lines 1 and 3"));
        assert!(why("aaa", "aa").contains("more than once"));
        assert!(why("a", "b").contains("not in it"));
        assert!(why("a", "").contains("empty"));
        assert!(why("x", "x").contains("the same"));
        assert!(replace(&"a".repeat(100_000), "a", &"b".repeat(100_000), true).unwrap_err().contains("grow past"));
        assert_eq!(replace("a a", "a", "x", true), Ok(("x x".to_owned(), 2)));
    }
}
