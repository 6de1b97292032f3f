//! Walks a folder for `glob` and `grep`, and gathers what they find.

use std::collections::BTreeMap;

use globset::{GlobBuilder, GlobSet};

use super::files::{Job, expand};
use super::report::one_line;
use crate::Error;
use crate::files::{FileError, Kind, path};
use crate::policy::Share;

/// Folders of other people's or generated files. So is any folder with a `CACHEDIR.TAG`, such as Cargo's `target`.
const NOISE: [&str; 6] = [".git", ".hg", ".svn", ".venv", "__pycache__", "node_modules"];
const MAX_PATTERN_BYTES: usize = 1024;
const MAX_RESULTS: usize = 5_000;
const NAMED_SKIPS: usize = 5;
/// What a remembered path or line takes beside its text.
const ENTRY_BYTES: usize = 64;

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
    lines: Vec<(String, Share)>,
    /// By reason: the first few paths, and how many more there are.
    skipped: BTreeMap<&'static str, (Vec<String>, usize)>,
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
        let mut ahead = vec![(String::new(), Kind::Folder, job.hold(0)?)];
        while let Some((relative, kind, _held)) = ahead.pop().filter(|_| !found.is_full()) {
            job.check()?;
            let path = join(&self.root, &relative);
            match kind {
                Kind::Folder if relative.is_empty() || relative.matches('/').count() < self.depth => {
                    for (name, kind) in self.enter(job, &relative, &path, &mut found)?.into_iter().rev() {
                        let below = join(&relative, &name);
                        let held = job.hold(ENTRY_BYTES + below.len())?;
                        ahead.push((below, kind, held));
                    }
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
            Some(Err(FileError::Stopped(stop))) => return Err(stop.into()),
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
    pub fn push(&mut self, job: &Job, line: String) -> Result<(), Error> {
        // The result is a second copy.
        let held = job.hold(ENTRY_BYTES + 2 * line.len())?;
        self.lines.push((line, held));
        Ok(())
    }

    pub fn count(&self) -> usize {
        self.lines.len()
    }

    /// Takes back all but the first `count` lines.
    pub fn truncate(&mut self, count: usize) {
        self.lines.truncate(count);
    }

    pub fn is_full(&self) -> bool {
        self.lines.len() >= MAX_RESULTS
    }

    /// Notes a place that was not searched, so that finding nothing is not taken for there being nothing.
    pub fn skip(&mut self, why: &'static str, path: &str) {
        let (named, more) = self.skipped.entry(why).or_default();
        if named.len() < NAMED_SKIPS {
            named.push(one_line(path));
        } else {
            *more += 1;
        }
    }

    fn into_text(self) -> String {
        let is_full = self.is_full();
        let mut lines: Vec<_> = self.lines.into_iter().map(|(line, _)| line).collect();
        if is_full {
            lines.push(format!("[Stopped at {MAX_RESULTS} results. Narrow the search.]"));
        } else if lines.is_empty() {
            lines.push("[No matches.]".to_owned());
        }
        for (why, (named, more)) in self.skipped {
            let rest = if more > 0 { format!(" and {more} more") } else { String::new() };
            lines.push(format!("[Not searched, {why}: {}{rest}]", named.join(", ")));
        }
        lines.join("\n")
    }
}
