//! Walks a folder for `glob` and `grep`, and gathers what they find.

use std::collections::BTreeMap;

use globset::{GlobBuilder, GlobSet};

use super::files::{Job, expand};
use super::report::one_line;
use crate::Error;
use crate::sandbox::files::{Kind, path};

/// Folders of other people's or generated files. So is any folder with a `CACHEDIR.TAG`, such as Cargo's `target`.
const NOISE: [&str; 6] = [".git", ".hg", ".svn", ".venv", "__pycache__", "node_modules"];
const MAX_PATTERN_BYTES: usize = 1024;
const MAX_RESULTS: usize = 5_000;
const NAMED_SKIPS: usize = 5;

/// The files to look at: those below `root` that match a pattern.
pub(super) struct Selection {
    /// As the model wrote it, so that results can be passed back as they are. Empty for the workspace.
    root: String,
    matcher: GlobSet,
    /// How many folders down a match can be.
    depth: usize,
    pattern: String,
}

#[derive(Default)]
pub(super) struct Found {
    lines: Vec<String>,
    /// By reason.
    skipped: BTreeMap<&'static str, Vec<String>>,
}

impl Selection {
    /// A pattern without `/` matches a name at any depth, as in a `.gitignore`.
    pub fn new(root: Option<&str>, pattern: &str) -> Result<Self, Error> {
        if pattern.len() > MAX_PATTERN_BYTES {
            return Err(Error::Invalid(format!("bad glob pattern: it is longer than {MAX_PATTERN_BYTES} bytes")));
        }
        let mut root = root.filter(|root| *root != ".").map(expand).unwrap_or_default();
        let pattern = expand(pattern);
        let literal = &pattern[..pattern.find(['*', '?', '[', '{', '\\']).unwrap_or(pattern.len())];
        let pattern = match literal.rfind('/') {
            Some(slash) => {
                root = join(&root, pattern[..=slash].trim_start_matches("./"));
                Some(&pattern[slash + 1..]).filter(|rest| !rest.is_empty()).unwrap_or("*").to_owned()
            }
            None if pattern.contains('/') => pattern,
            None => format!("**/{pattern}"),
        };
        let glob = GlobBuilder::new(&pattern).literal_separator(true).build().and_then(|glob| GlobSet::new([glob]));
        let matcher = glob.map_err(|error| Error::Invalid(format!("bad glob pattern: {}", error.kind())))?;
        let depth = if pattern.contains("**") { usize::MAX } else { pattern.matches('/').count() };
        Ok(Self { root, matcher, depth, pattern })
    }

    /// Calls `visit` with each file's path, in order. Links to folders are not followed.
    pub fn walk(
        &self,
        job: &Job,
        mut visit: impl FnMut(&str, &mut Found) -> Result<(), Error>,
    ) -> Result<String, Error> {
        let mut found = Found::default();
        let root = job.files.stat(&self.root, true);
        if root.map_err(|error| error.about("search", &self.root))?.kind != Kind::Folder {
            visit(&self.root, &mut found)?;
            return Ok(found.into_text());
        }
        let mut ahead = vec![(String::new(), Kind::Folder)];
        while let Some((relative, kind)) = ahead.pop().filter(|_| !found.is_full()) {
            job.check()?;
            let path = join(&self.root, &relative);
            match kind {
                Kind::Folder if relative.is_empty() || relative.matches('/').count() < self.depth => {
                    let entries = self.enter(job, &relative, &path, &mut found)?;
                    ahead.extend(entries.into_iter().rev().map(|(name, kind)| (join(&relative, &name), kind)));
                }
                Kind::File | Kind::Link if self.matcher.is_match(&relative) => visit(&path, &mut found)?,
                _ => {}
            }
        }
        Ok(found.into_text())
    }

    fn enter(&self, job: &Job, relative: &str, path: &str, found: &mut Found) -> Result<Vec<(String, Kind)>, Error> {
        let list = || job.files.list(path);
        if relative.is_empty() {
            return list().map_err(|error| error.about("search", path));
        }
        let name = relative.rsplit('/').next().unwrap_or(relative);
        let is_wanted = self.pattern.split('/').any(|part| part == name);
        let entries = (is_wanted || !NOISE.contains(&name)).then(list);
        match entries {
            Some(Ok(entries)) if is_wanted || entries.iter().all(|(name, _)| name != "CACHEDIR.TAG") => {
                return Ok(entries);
            }
            Some(Err(_)) => found.skip("unreadable", path),
            _ => found.skip("unless given as `path`", path),
        }
        Ok(Vec::new())
    }
}

fn join(base: &str, relative: &str) -> String {
    if base.is_empty() { relative.to_owned() } else { path::join(base, relative) }
}

impl Found {
    pub fn push(&mut self, line: String) {
        self.lines.push(line);
    }

    pub fn is_full(&self) -> bool {
        self.lines.len() >= MAX_RESULTS
    }

    /// Notes a place that was not searched, so that finding nothing is not taken for there being nothing.
    pub fn skip(&mut self, why: &'static str, path: &str) {
        self.skipped.entry(why).or_default().push(one_line(path));
    }

    fn into_text(mut self) -> String {
        if self.is_full() {
            self.lines.push(format!("[Stopped at {MAX_RESULTS} results. Narrow the search.]"));
        } else if self.lines.is_empty() {
            self.lines.push("[No matches.]".to_owned());
        }
        for (why, paths) in self.skipped {
            let more = paths.len().saturating_sub(NAMED_SKIPS);
            let rest = if more > 0 { format!(" and {more} more") } else { String::new() };
            self.lines.push(format!("[Not searched, {why}: {}{rest}]", paths[..paths.len() - more].join(", ")));
        }
        self.lines.join("\n")
    }
}
