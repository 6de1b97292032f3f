//! `edit`: replaces exact text, and leaves every other byte as it was.

use bytesize::ByteSize;

use super::files::{MAX_FILE_BYTES, expand};
use super::spec::{Arguments, Kind, Spec, optional, required};
use super::{Answer, State};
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
            let (file, size) = job.open(&path).map_err(|error| error.about("edit", &path))?;
            // Each string is held as it came, and with the file's line endings.
            let _held = job.hold(size + 2 * (old.len() + new.len()))?;
            let bytes = file.read_at(0, size).map_err(|error| error.about("edit", &path))?;
            drop(file);
            let text = String::from_utf8(bytes).map_err(|_| {
                unchanged("it is not UTF-8, and an edit would damage it; use a script that knows its encoding")
            })?;
            let Edit { old, new, count, size } =
                plan(&text, old, new, arguments.switch("replace_all")).map_err(|why| unchanged(&why))?;
            let _held = job.hold(size)?;
            let text = text.replace(&old, &new);
            job.check()?;
            job.files.write(&path, text.as_bytes()).map_err(|error| error.about("write", &path))?;
            Ok(format!("Replaced {count} {}.", if count == 1 { "match" } else { "matches" }))
        })
        .await
}

/// A replacement that is sound, in the file's own line endings.
struct Edit {
    old: String,
    new: String,
    count: usize,
    /// Of the file afterwards.
    size: usize,
}

fn plan(text: &str, old: &str, new: &str, all: bool) -> Result<Edit, String> {
    let Some(first_char) = old.chars().next() else {
        return Err("`old_string` is empty; use `write` for a whole file".into());
    };
    if old == new {
        return Err("`old_string` and `new_string` are the same".into());
    }
    // Models write `\n` whatever the file has.
    let crlf = |text: &str| text.replace("\r\n", "\n").replace('\n', "\r\n");
    let only_crlf = text.contains("\r\n") && text.matches("\r\n").count() == text.matches('\n').count();
    let (old, new) = if only_crlf || !text.contains(old) { (crlf(old), crlf(new)) } else { (old.into(), new.into()) };

    let first =
        text.find(&old).ok_or("`old_string` is not in it; read the file and copy the text exactly, spaces too")?;
    // Matches may overlap: `aa` is in `aaa` twice.
    let second = text[first..].get(first_char.len_utf8()..).and_then(|rest| rest.find(&old));
    if let Some(distance) = second.filter(|_| !all) {
        let line = |offset: usize| text[..offset].matches('\n').count() + 1;
        let (first, second) = (line(first), line(first + first_char.len_utf8() + distance));
        return Err(format!(
            "`old_string` matches more than once, first on lines {first} and {second}; add some of the text around it, \
             or set `replace_all`"
        ));
    }
    let count = text.matches(&old).count();
    let size = (text.len() - count * old.len()).saturating_add(count.saturating_mul(new.len()));
    if size as u64 > MAX_FILE_BYTES {
        return Err(format!("it would grow past {}; use a script", ByteSize(MAX_FILE_BYTES)));
    }
    Ok(Edit { old, new, count, size })
}

#[cfg(test)]
mod tests {
    fn replace(text: &str, old: &str, new: &str, all: bool) -> Result<(String, usize), String> {
        super::plan(text, old, new, all).map(|edit| (text.replace(&edit.old, &edit.new), edit.count))
    }

    #[test]
    fn line_endings_and_marks_are_kept() {
        for (text, old, new, expected) in [
            ("\u{feff}a\r\nb\r\n", "a\nb", "x\ny", "\u{feff}x\r\ny\r\n"),
            ("a\r\nb", "b", "b\nc", "a\r\nb\r\nc"),
            ("a\r\nb\nc\r\n", "a\nb", "x\ny", "x\r\ny\nc\r\n"),
            ("a\r\nb\nc\r\n", "b\nc", "x\ny", "a\r\nx\ny\r\n"),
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
