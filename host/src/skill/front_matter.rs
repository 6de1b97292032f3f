//! Reads front matter as YAML and, where YAML refuses or would drop words, as its author wrote it.

use std::collections::BTreeMap;
use std::path::Path;

use super::markup::excerpt;
use super::problem::{Findings, Severity};
use super::yaml::MAX_BRACKETS;
use super::{SkillError, yaml};

pub(super) const NAME: &str = "name";
pub(super) const DESCRIPTION: &str = "description";
pub(super) const LICENSE: &str = "license";
pub(super) const COMPATIBILITY: &str = "compatibility";
pub(super) const ALLOWED_TOOLS: &str = "allowed-tools";
pub(super) const METADATA: &str = "metadata";
pub(super) const DISABLE_MODEL: &str = "disable-model-invocation";
const KNOWN: [&str; 7] = [NAME, DESCRIPTION, LICENSE, COMPATIBILITY, ALLOWED_TOOLS, METADATA, DISABLE_MODEL];

/// The known fields that are present, trimmed. `metadata` is checked but not kept.
pub(super) type Fields = BTreeMap<&'static str, String>;

pub(super) fn parse(path: &Path, text: &str, findings: &mut Findings) -> Result<Fields, SkillError> {
    let too_many = |limit, what| SkillError::limit(path, format!("the front matter has more than {limit} {what}"));
    if text.matches(['[', '{']).count() > MAX_BRACKETS {
        return Err(too_many(MAX_BRACKETS, "opening brackets; move data into a file of its own"));
    }
    let entries = entries(text);
    // One pass is enough for most front matter. Reading each field apart costs a pass more.
    let (keys, mut texts) = match yaml::texts(text, |key| known(key).is_some_and(|field| field != METADATA)) {
        Ok((keys, texts)) => (Ok(keys), texts),
        Err(_) => (yaml::keys(text), Vec::new()),
    };
    let keys = keys.and_then(|keys| match keys.iter().find_map(|key| known(key.split_once([':', '：'])?.0)) {
        // To YAML, `description:Use when: asked` has the key `description:Use when`.
        Some(field) => Err(format!("no space follows `{field}:`")),
        None => Ok(keys),
    });
    if keys.as_ref().map_or(entries.len(), Vec::len) > yaml::MAX_FIELDS {
        return Err(too_many(yaml::MAX_FIELDS, "fields; move data into a file of its own"));
    }

    let mut fields = Fields::new();
    match keys {
        Ok(keys) => {
            for (field, index) in known_fields(keys.iter().map(String::as_str), findings) {
                let entry = entries.iter().rfind(|entry| entry.key == keys[index]);
                let read = texts.get_mut(index).and_then(Option::take);
                fields.insert(field, read_field(field, text, index, read, entry, findings));
            }
        }
        Err(error) => {
            if entries.iter().any(Entry::runs_into_markdown) {
                let reason = "the front matter runs into the instructions; close it with `---` before their heading";
                return Err(SkillError::front_matter(path, reason));
            }
            let reason = format!("the front matter is not valid YAML ({})", excerpt(&error, 200));
            let remedy = "put text in quotes, and indent with spaces only what continues a field";
            for (field, index) in known_fields(entries.iter().map(|entry| entry.key), findings) {
                fields.insert(field, read_alone(field, &entries[index], findings));
            }
            if !fields.contains_key(DESCRIPTION) {
                return Err(SkillError::front_matter(path, format!("{reason} and shows no description; {remedy}")));
            }
            findings.breach(format!("{reason}, so each field is read as written; {remedy}"));
        }
    }
    Ok(fields)
}

/// The known field that `key` stands for, whatever its letter case and separators.
fn known(key: &str) -> Option<&'static str> {
    fn letters(text: &str) -> impl Iterator<Item = u8> {
        text.bytes().filter(|byte| !matches!(byte, b'-' | b'_')).map(|byte| byte.to_ascii_lowercase())
    }
    KNOWN.into_iter().find(|field| letters(field).eq(letters(key)))
}

/// The position of each known field among `keys`.
fn known_fields<'a>(keys: impl Iterator<Item = &'a str>, findings: &mut Findings) -> BTreeMap<&'static str, usize> {
    let keys: Vec<_> = keys.collect();
    let mut fields = BTreeMap::new();
    for (index, key) in keys.iter().copied().enumerate() {
        let shown = excerpt(key, 64);
        // Beside the real `name`, a `Name` is some other field.
        match known(key).filter(|field| key == *field || !keys.contains(field)) {
            Some(field) => {
                if key != field {
                    findings.breach(format!("`{shown}` is read as `{field}`; spell it that way"));
                }
                if fields.insert(field, index).is_some() {
                    findings.breach(format!("`{field}` is given more than once; the last is used"));
                }
            }
            None if key.contains(' ') => findings
                .breach(format!("`{shown}` is read as a field and ignored; indent it if it continues the line above")),
            None => findings.for_author(
                Severity::Error,
                format!("`{shown}` is not a field of the specification; move it under `metadata`"),
            ),
        }
    }
    fields
}

/// Reads one field of broken front matter, so that a fault in another does not change it.
fn read_alone(field: &str, entry: &Entry<'_>, findings: &mut Findings) -> String {
    let alone = format!("{field}: {}", entry.value);
    match yaml::keys(&alone) {
        Ok(keys) if keys.len() == 1 => read_field(field, &alone, 0, None, Some(entry), findings),
        _ => entry.as_written(),
    }
}

/// Reads the field at `index` of valid YAML. `entry` is its source, where that could be told.
fn read_field(
    field: &str,
    text: &str,
    index: usize,
    read: Option<String>,
    entry: Option<&Entry<'_>>,
    findings: &mut Findings,
) -> String {
    if field == METADATA {
        if !yaml::is_flat_mapping(text, index) {
            let message = "`metadata` must map names to text, with no lists or further nesting";
            // OpenClaw's dialect is read as it is meant, so only an author needs to hear of it.
            if entry.is_some_and(|entry| entry.value.contains("requires")) {
                findings.for_author(Severity::Error, message);
            } else {
                findings.breach(message);
            }
        }
        return String::new();
    }
    let Some(value) = read.or_else(|| yaml::text(text, index)) else {
        findings.breach(format!("`{field}` must be text, but YAML reads a list or mapping; write one line in quotes"));
        return entry.map(Entry::as_written).unwrap_or_default();
    };
    let restored = entry.filter(|_| field == DESCRIPTION).and_then(|entry| restore_dropped(entry, text, findings));
    restored.unwrap_or_else(|| value.trim().into())
}

/// Valid YAML drops some prose without a word: what follows ` #`, and a first word that starts with `!` or `&`.
fn restore_dropped(entry: &Entry<'_>, text: &str, findings: &mut Findings) -> Option<String> {
    let line = entry.value.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with("# "))?;
    let first_word = line.split_whitespace().next()?;
    let unused_anchor = first_word.strip_prefix('&').is_some_and(|anchor| !text.contains(&format!("*{anchor}")));
    let mut dropped = (unused_anchor || (line.starts_with('!') && !line.starts_with("!!"))).then_some(first_word);

    if dropped.is_none() && !line.starts_with(['"', '\'', '|', '>', '&', '!']) {
        let written = entry.as_written();
        let mut words = written.split_whitespace().skip_while(|word| !word.starts_with('#'));
        match words.next()? {
            // With a space after it, `#` more often starts a real comment than stands for "number".
            "#" if !written.starts_with('#') => findings.doubt(
                "the description ends at ` #`, where a YAML comment starts; put it in quotes if the rest belongs to it",
            ),
            "#" => {}
            _ if !line.starts_with('#') || entry.value.trim() == line => dropped = Some("#"),
            _ => {}
        }
    }
    let dropped = excerpt(dropped?, 32);
    findings.breach(format!(
        "YAML gives `{dropped}` a meaning, so other hosts lose part of the description; put it in quotes"
    ));
    Some(entry.as_written())
}

/// A top-level `key:` and the text up to the next, found without parsing YAML.
struct Entry<'a> {
    key: &'a str,
    value: &'a str,
}

impl Entry<'_> {
    /// A heading and then prose: the closing `---` is missing, and a rule in the body was taken for it.
    fn runs_into_markdown(&self) -> bool {
        let mut from_heading = self.value.lines().skip(1).skip_while(|line| !line.starts_with('#'));
        from_heading.any(|line| line.starts_with(char::is_alphanumeric))
    }

    /// The value as one line of prose.
    fn as_written(&self) -> String {
        let mut lines = self.value.lines();
        let first = lines.next().unwrap_or_default().trim();
        let is_block = first.starts_with(['|', '>']) && first[1..].chars().all(|c| matches!(c, '-' | '+' | '1'..='9'));
        let is_comment =
            |line: &str| line.starts_with('#') || (!is_block && line.split_whitespace().next() == Some("#"));
        let rest = lines.filter(|line| !is_comment(line));
        let lines = (!is_block).then_some(first).into_iter().chain(rest.map(str::trim));
        unquote(&lines.filter(|line| !line.is_empty()).collect::<Vec<_>>().join(" ")).into()
    }
}

/// Removes quotes that enclose all of `text`, as in `'It's new'` but not in `"a" or "b"`.
fn unquote(text: &str) -> &str {
    let enclosed = |quote| {
        let inner = text.strip_prefix(quote)?.strip_suffix(quote)?;
        let closes_early = inner.split_once(quote).is_some_and(|(_, after)| after.starts_with([' ', ',', '.', ':']));
        (!closes_early).then_some(inner)
    };
    ['"', '\''].into_iter().find_map(enclosed).unwrap_or(text)
}

fn entries(text: &str) -> Vec<Entry<'_>> {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let mut entries: Vec<Entry<'_>> = Vec::new();
    let (mut top_level, mut value_start, mut end) = (usize::MAX, 0, 0);
    for line in text.split_inclusive('\n') {
        end += line.len();
        if indent(line) <= top_level
            && let Some((key, value)) = split_key(line)
        {
            top_level = indent(line);
            value_start = end - value.len();
            entries.push(Entry { key, value });
        } else if let Some(entry) = entries.last_mut() {
            entry.value = &text[value_start..end];
        }
    }
    entries
}

fn split_key(line: &str) -> Option<(&str, &str)> {
    // Chinese input methods type the full-width colon.
    let (key, value) = line.split_once([':', '：'])?;
    let key = unquote(key.trim());
    let is_word = !key.is_empty() && key.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.'));
    // Without a space after the colon it may be a URL on a wrapped line.
    (is_word && (value.starts_with(char::is_whitespace) || known(key).is_some())).then_some((key, value))
}
