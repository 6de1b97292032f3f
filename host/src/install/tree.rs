//! The files of a source, and the one way in which they reach the disk. No link is ever created.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use super::Cancel;
use super::copy::{Plan, Planner};
use crate::Error;

/// How many files a source may list, and how long their paths may be together.
const MAX_LISTED: usize = 500_000;
const MAX_LISTED_BYTES: usize = 128 << 20;
/// What tools leave in a folder. A stranger's `.git` could also make the user's next git command run a program.
const LEFT_OUT: [&str; 5] = [".git", ".venv", ".DS_Store", "__MACOSX", "__pycache__"];

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    File,
    Executable,
    /// Its content is its target.
    Link,
}

#[derive(Clone, Copy)]
pub struct Entry {
    pub kind: Kind,
    pub size: u64,
    /// What [`Content::open`] knows it by.
    pub id: usize,
}

pub trait Content {
    fn open(&mut self, id: usize) -> io::Result<Box<dyn Read + '_>>;
}

/// By path, with `/` and without `.` or `..`.
#[derive(Default)]
pub struct Listing {
    entries: BTreeMap<String, Entry>,
    path_bytes: usize,
}

impl Listing {
    /// Returns false if the entry is one to leave out.
    pub fn add(&mut self, path: &str, entry: Entry) -> Result<bool, Error> {
        let path = relative(path)?;
        if path.split('/').any(is_left_out) {
            return Ok(false);
        }
        self.path_bytes += path.len();
        if self.entries.len() == MAX_LISTED {
            return Err(refused(format!("it holds more than {MAX_LISTED} files")));
        } else if self.path_bytes > MAX_LISTED_BYTES {
            return Err(refused(format!("its paths come to more than {} MiB", MAX_LISTED_BYTES >> 20)));
        }
        match self.entries.insert(path.clone(), entry) {
            Some(_) => Err(refused(format!("it holds {path:?} twice"))),
            None => Ok(true),
        }
    }

    pub fn get(&self, path: &str) -> Option<Entry> {
        self.entries.get(path).copied()
    }

    /// The entries in and below `folder` in order, each with its path from there.
    pub fn below<'a>(&'a self, folder: &str) -> impl Iterator<Item = (&'a str, Entry)> + use<'a> {
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        let entries = self.entries.range(prefix.clone()..);
        entries.map_while(move |(path, entry)| Some((path.strip_prefix(&prefix)?, *entry)))
    }
}

pub struct Tree {
    pub listing: Listing,
    content: Box<dyn Content + Send>,
    pub commit: Option<String>,
    planner: Planner,
}

impl Tree {
    pub fn new(listing: Listing, content: impl Content + Send + 'static, commit: Option<String>) -> Self {
        Self { listing, content: Box::new(content), commit, planner: Planner::default() }
    }

    /// Copies each `SKILL.md` in and below `folder` to its own path under `to`.
    pub fn copy_skill_files(&mut self, folder: &str, to: &Path, cancel: &Cancel) -> Result<(), Error> {
        self.unpack(&Plan::of_skill_files(&self.listing, folder)?, to, cancel)
    }

    /// What a copy of `folder` would hold. All the plans of one tree share its limits.
    pub fn plan(&mut self, folder: &str) -> Result<Plan, Error> {
        self.planner.plan(&self.listing, &mut *self.content, folder)
    }

    pub fn unpack(&mut self, plan: &Plan, to: &Path, cancel: &Cancel) -> Result<(), Error> {
        for (path, Entry { kind, size, id }) in &plan.files {
            cancel.check()?;
            let to = to.join(path);
            let mut options = File::options();
            options.write(true).create_new(true);
            #[cfg(unix)]
            std::os::unix::fs::OpenOptionsExt::mode(
                &mut options,
                if *kind == Kind::Executable { 0o777 } else { 0o666 },
            );
            let copied = fs::create_dir_all(to.parent().unwrap_or(&to))
                .and_then(|()| io::copy(&mut self.content.open(*id)?.take(size + 1), &mut options.open(&to)?));
            let path = join(&plan.folder, path);
            if copied.map_err(Error::io(format_args!("unpack {path:?}")))? != *size {
                return Err(refused(format!("{path:?} does not have the size that it is listed with")));
            }
        }
        Ok(())
    }
}

pub fn is_left_out(name: &str) -> bool {
    LEFT_OUT.iter().any(|other| other.eq_ignore_ascii_case(name.trim_end_matches(['.', ' '])))
}

/// `path` in the form that a listing has. Windows tools write `\` between its names.
pub fn relative(path: &str) -> Result<String, Error> {
    let names: Vec<_> = path.split(['/', '\\']).filter(|name| !matches!(*name, "" | ".")).collect();
    let has_drive = path.get(1..2) == Some(":") || (cfg!(windows) && path.contains(':'));
    if path.starts_with(['/', '\\']) || has_drive || names.contains(&"..") {
        return Err(refused(format!("the path {path:?} leads out of it")));
    }
    Ok(names.join("/"))
}

pub fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.into() } else { format!("{folder}/{name}") }
}

pub fn refused(reason: String) -> Error {
    Error::Unsupported(format!("refused the source: {reason}"))
}
