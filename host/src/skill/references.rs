//! Finds the files that a skill's instructions refer to.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use url::Url;

use super::placeholders::OWN_FOLDER;

/// The folders that the specification names. A bare path elsewhere is more likely in the user's project.
const SKILL_FOLDERS: [&str; 3] = [SCRIPTS, "references/", "assets/"];
const SCRIPTS: &str = "scripts/";

pub(super) struct Reference {
    /// Where in the body it is, in bytes.
    pub offset: usize,
    /// Relative to the skill's folder.
    pub path: String,
    /// A bare path to something other than a script, which authors often give only as an example.
    pub may_be_example: bool,
}

/// The targets of links and images, and paths into the skill in code and prose, in order.
pub(super) fn find(body: &str) -> Vec<Reference> {
    let mut references = Vec::new();
    // The parser splits text at characters such as `_`, so paths are sought in the source of a whole run of it.
    let mut runs: Vec<std::ops::Range<usize>> = Vec::new();
    let mut open_links = 0;
    for (event, range) in Parser::new_ext(body, Options::ENABLE_TABLES | Options::ENABLE_FOOTNOTES).into_offset_iter() {
        match event {
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                open_links += 1;
                let reference = |path| Reference { offset: range.start, path, may_be_example: false };
                references.extend(link_path(&dest_url).map(reference));
            }
            Event::End(TagEnd::Link | TagEnd::Image) => open_links -= 1,
            Event::Text(_) | Event::Code(_) if open_links == 0 => match runs.last_mut() {
                Some(run) if run.end == range.start => run.end = range.end,
                _ => runs.push(range),
            },
            _ => {}
        }
    }
    for run in runs {
        let mut offset = run.start;
        for word in body[run].split_inclusive(ends_word) {
            if let Some(path) = mentioned_path(word.trim_end_matches(ends_word)) {
                let may_be_example = !path.starts_with(SCRIPTS) && without_placeholder(word).is_none();
                references.push(Reference { offset, path: path.into(), may_be_example });
            }
            offset += word.len();
        }
    }
    references.sort_by_key(|reference| reference.offset);
    references
}

fn ends_word(c: char) -> bool {
    c.is_whitespace() || "`\"'()=,;:|#，。；：、（）".contains(c)
}

fn without_placeholder(path: &str) -> Option<&str> {
    OWN_FOLDER.iter().find_map(|placeholder| path.strip_prefix(placeholder)?.strip_prefix('/'))
}

/// Whether `path` stands for many files, or for one that the reader fills in.
fn is_pattern(path: &str) -> bool {
    path.contains(['*', '?', '<', '>', '{', '}', '[', ']', '$', '\\', '…']) || path.contains("...")
}

fn link_path(destination: &str) -> Option<String> {
    let path = destination.split(['#', '?']).next()?;
    let path = without_placeholder(path).unwrap_or(path);
    if path.is_empty() || path.starts_with('/') || path.contains('@') || is_pattern(path) || Url::parse(path).is_ok() {
        return None;
    }
    Some(percent_encoding::percent_decode_str(path).decode_utf8_lossy().into_owned())
}

fn mentioned_path(word: &str) -> Option<&str> {
    let word = word.trim_end_matches(['.', '!']);
    let bare = word.strip_prefix("./").unwrap_or(word);
    let path = without_placeholder(word).or(SKILL_FOLDERS.iter().any(|name| bare.starts_with(name)).then_some(bare))?;
    // Without an extension it may be prose, as in "scripts/templates".
    let (_, extension) = path.rsplit_once('.')?;
    (extension.chars().all(|c| c.is_ascii_alphanumeric()) && !is_pattern(path)).then_some(path)
}
