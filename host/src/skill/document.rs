//! Reads a `SKILL.md` and splits it into front matter and body.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use super::SkillError;
use super::problem::Findings;

const MAX_FILE_BYTES: u64 = 1 << 20;
/// The front matter must end within this many bytes.
const MAX_FRONT_MATTER_BYTES: u64 = 64 << 10;
/// Enough for nearly all front matter, so that discovery does not read bodies.
const FIRST_READ_BYTES: u64 = 4 << 10;

pub(super) struct Body {
    pub text: String,
    /// The line of the file on which `text` starts, from 1.
    pub first_line: usize,
}

/// The YAML between the `---` lines, after as many empty lines as keep its line numbers those of the file.
pub(super) fn front_matter(path: &Path, findings: &mut Findings) -> Result<String, SkillError> {
    let mut head = Text::read(path, FIRST_READ_BYTES)?;
    if !head.complete && split(&head.text).is_err() {
        head = Text::read(path, MAX_FRONT_MATTER_BYTES)?;
    }
    let parts = head.parts(path)?;
    head.check_encoding(path, head.text.len() - parts.body.len())?;
    if parts.opening_line > 1 {
        findings.breach("the front matter must start on the first line; remove what is above `---`");
    }
    if parts.odd_fence {
        findings.breach("the front matter must start and end with a line of exactly `---`");
    }
    Ok("\n".repeat(parts.opening_line) + parts.yaml)
}

pub(super) fn body(path: &Path) -> Result<Body, SkillError> {
    let whole = Text::read(path, MAX_FILE_BYTES)?;
    let body = whole.parts(path)?.body;
    whole.check_encoding(path, whole.text.len())?;
    Ok(Body { text: body.into(), first_line: line_at(&whole.text, whole.text.len() - body.len()) })
}

/// Whole lines from the start of a file, each ending in a bare `\n`.
struct Text {
    text: String,
    complete: bool,
    malformed: bool,
}

impl Text {
    fn read(path: &Path, limit: u64) -> Result<Text, SkillError> {
        // Asked before opening, because opening a pipe waits for a writer.
        let metadata = fs::metadata(path).map_err(SkillError::io(path))?;
        if !metadata.is_file() {
            return Err(SkillError::NotAFile { path: path.into() });
        }
        if metadata.len() > MAX_FILE_BYTES {
            let reason = format!("is larger than {} MiB; move details into references/", MAX_FILE_BYTES >> 20);
            return Err(SkillError::limit(path, reason));
        }
        let length = metadata.len().min(limit);
        let mut bytes = Vec::with_capacity(length as usize);
        File::open(path).and_then(|file| file.take(length).read_to_end(&mut bytes)).map_err(SkillError::io(path))?;

        let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
        let mut text = if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.into() };
        let complete = metadata.len() <= limit;
        if !complete {
            text.truncate(text.rfind('\n').map_or(0, |at| at + 1));
        }
        Ok(Text { text, complete, malformed })
    }

    fn parts(&self, path: &Path) -> Result<Parts<'_>, SkillError> {
        split(&self.text).or_else(|missing| {
            // A wrong encoding hides the `---` too, and is the better explanation.
            self.check_encoding(path, self.text.find('\n').unwrap_or(self.text.len()))?;
            Err(match missing {
                Missing::Opening => SkillError::front_matter(
                    path,
                    "has no front matter; start the file with `---`, `name:`, `description:` and `---`, each on a line",
                ),
                Missing::Closing if self.complete => {
                    SkillError::front_matter(path, "the front matter is not closed; end it with a line of `---`")
                }
                Missing::Closing => SkillError::limit(
                    path,
                    format!("the front matter has no closing `---` in the first {} KiB", MAX_FRONT_MATTER_BYTES >> 10),
                ),
            })
        })
    }

    fn check_encoding(&self, path: &Path, end: usize) -> Result<(), SkillError> {
        match self.text[..end].find(|c| c == '\0' || (self.malformed && c == char::REPLACEMENT_CHARACTER)) {
            Some(at) => Err(SkillError::Encoding { path: path.into(), line: line_at(&self.text, at) }),
            None => Ok(()),
        }
    }
}

fn line_at(text: &str, offset: usize) -> usize {
    text[..offset].matches('\n').count() + 1
}

struct Parts<'a> {
    opening_line: usize,
    /// A fence is indented, has more than three hyphens or is YAML's `...`.
    odd_fence: bool,
    yaml: &'a str,
    body: &'a str,
}

enum Missing {
    Opening,
    Closing,
}

fn split(text: &str) -> Result<Parts<'_>, Missing> {
    let from_opening = skip_preamble(text);
    let (opening, rest) = from_opening.split_once('\n').ok_or(Missing::Opening)?;
    // Below a title, `---` is a horizontal rule unless a field follows.
    let starts_with_field =
        || rest.trim_start().split_once(':').is_some_and(|(key, _)| !key.contains([' ', '*', '\n']));
    if !is_fence(opening.trim()) || (from_opening.len() < text.len() && !starts_with_field()) {
        return Err(Missing::Opening);
    }
    let start = text.len() - rest.len();
    let indent = &opening[..opening.len() - opening.trim_start().len()];
    let mut end = 0;
    for line in rest.split_inclusive('\n') {
        // A fence that is indented further belongs to a block of text.
        let closing = line.strip_prefix(indent).unwrap_or(line).trim_end();
        if is_fence(closing) || closing == "..." {
            return Ok(Parts {
                opening_line: line_at(text, start) - 1,
                odd_fence: opening.trim_end() != "---" || closing != "---",
                yaml: &rest[..end],
                body: &rest[end + line.len()..],
            });
        }
        end += line.len();
    }
    Err(Missing::Closing)
}

fn is_fence(line: &str) -> bool {
    line.len() >= 3 && line.bytes().all(|byte| byte == b'-')
}

/// Skips the blank lines, `#` lines and HTML comments that licence tools and editors put first.
fn skip_preamble(mut text: &str) -> &str {
    loop {
        text = text.trim_start_matches('\u{feff}');
        let Some((line, rest)) = text.split_once('\n') else { return text };
        let line = line.trim();
        if line.is_empty() || line.starts_with('#') {
            text = rest;
        } else if line.starts_with("<!--")
            && let Some(rest) = text.split_once("-->").and_then(|(_, rest)| rest.split_once('\n'))
        {
            text = rest.1;
        } else {
            return text;
        }
    }
}
