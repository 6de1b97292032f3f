//! The files of a source, and the one way in which they reach the disk. No link is ever created.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result};
use bytesize::ByteSize;
use wasm_skill::Error;

/// How many files a source may list.
const MAX_LISTED: usize = 500_000;
/// What one command may write from one source.
const MAX_FILES: usize = 50_000;
const MAX_BYTES: u64 = 512 << 20;
const MAX_LINK_HOPS: usize = 16;
const MAX_LINK_BYTES: u64 = 4096;
/// What tools leave in a folder. A stranger's `.git` could also make the user's next git command run a program.
const LEFT_OUT: [&str; 5] = [".git", ".venv", ".DS_Store", "__MACOSX", "__pycache__"];

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    File,
    Executable,
    /// Its content is its target.
    Link,
}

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
pub struct Listing(BTreeMap<String, Entry>);

impl Listing {
    pub fn add(&mut self, path: &str, entry: Entry) -> Result<(), Error> {
        let path = relative(path)?;
        if path.split('/').any(is_left_out) {
            return Ok(());
        } else if self.0.len() == MAX_LISTED {
            return Err(refused(format!("it holds more than {MAX_LISTED} files")));
        }
        match self.0.insert(path.clone(), entry) {
            Some(_) => Err(refused(format!("it holds {path:?} twice"))),
            None => Ok(()),
        }
    }

    /// The entries in and below `folder`, each with its path from there.
    fn below<'a>(&'a self, folder: &str) -> impl Iterator<Item = (&'a str, &'a Entry)> + use<'a> {
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        self.0.range(prefix.clone()..).map_while(move |(path, entry)| Some((path.strip_prefix(&prefix)?, entry)))
    }
}

pub struct Tree {
    listing: Listing,
    content: Box<dyn Content + Send>,
    pub commit: Option<String>,
    files: usize,
    bytes: u64,
}

impl Tree {
    pub fn new(listing: Listing, content: impl Content + Send + 'static, commit: Option<String>) -> Self {
        Self { listing, content: Box::new(content), commit, files: 0, bytes: 0 }
    }

    /// Copies each `SKILL.md` in and below `folder` to its own path under `to`.
    pub fn copy_skill_files(&mut self, folder: &str, to: &Path) -> Result<()> {
        let is_skill_file =
            |path: &&str| path.rsplit('/').next().is_some_and(|name| name.eq_ignore_ascii_case("SKILL.md"));
        let paths = self.listing.below(folder).map(|(path, _)| path).filter(is_skill_file);
        for path in paths.map(|path| join(folder, path)).collect::<Vec<_>>() {
            // A linked one is a second name for a skill that is found anyway.
            if self.listing.0[&path].kind != Kind::Link {
                self.copy_file(&path, &to.join(&path))?;
            }
        }
        (self.files, self.bytes) = (0, 0);
        Ok(())
    }

    /// Copies a folder, with a copy of its target in the place of each link. Returns the links that lead nowhere.
    pub fn copy(&mut self, folder: &str, to: &Path) -> Result<Vec<String>> {
        let mut dangling = Vec::new();
        let mut pending = vec![(folder.to_owned(), to.to_owned(), 0)];
        while let Some((folder, to, hops)) = pending.pop() {
            let (count, size) = self
                .listing
                .below(&folder)
                .fold((0, 0), |(count, size): (usize, u64), (_, entry)| (count + 1, size.saturating_add(entry.size)));
            self.check_room(count, size)?;
            for name in self.listing.below(&folder).map(|(name, _)| name.to_owned()).collect::<Vec<_>>() {
                let (path, to) = (join(&folder, &name), to.join(&name));
                let real = self.resolve(&path)?;
                if self.listing.0.contains_key(&real) {
                    self.copy_file(&real, &to)?;
                    continue;
                }
                self.files += 1;
                if self.listing.below(&real).next().is_none() {
                    dangling.push(path);
                } else if hops == MAX_LINK_HOPS || Path::new(&path).starts_with(&real) {
                    return Err(refused(format!("the link {path:?} leads in a circle")).into());
                } else {
                    pending.push((real, to, hops + 1));
                }
            }
        }
        Ok(dangling)
    }

    fn copy_file(&mut self, path: &str, to: &Path) -> Result<()> {
        let Entry { kind, size, id } = self.listing.0[path];
        self.check_room(1, size)?;
        (self.files, self.bytes) = (self.files + 1, self.bytes + size);
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, if kind == Kind::Executable { 0o777 } else { 0o666 });
        let copied = fs::create_dir_all(to.parent().unwrap_or(to)).and_then(|()| {
            io::copy(&mut self.content.open(id)?.take(size + 1), &mut options.write(true).create_new(true).open(to)?)
        });
        if copied.with_context(|| format!("cannot unpack {path:?}"))? != size {
            return Err(refused(format!("{path:?} does not have the size that it is listed with")).into());
        }
        Ok(())
    }

    fn check_room(&self, files: usize, bytes: u64) -> Result<(), Error> {
        if self.files + files > MAX_FILES || self.bytes.saturating_add(bytes) > MAX_BYTES {
            let limit = ByteSize(MAX_BYTES);
            return Err(refused(format!(
                "it expands past {MAX_FILES} files or {limit}; pick fewer skills with --skill"
            )));
        }
        Ok(())
    }

    /// `path` with every link in it followed.
    fn resolve(&mut self, path: &str) -> Result<String> {
        let escapes = || refused(format!("the link {path:?} leads out of it"));
        let mut rest: Vec<String> = path.rsplit('/').map(Into::into).collect();
        let (mut real, mut hops) = (Vec::new(), 0);
        while let Some(name) = rest.pop() {
            match name.as_str() {
                "" | "." => {}
                ".." => _ = real.pop().ok_or_else(escapes)?,
                _ => real.push(name),
            }
            let Some(&Entry { kind: Kind::Link, id, .. }) = self.listing.0.get(&real.join("/")) else { continue };
            let target = self.content.open(id).and_then(|link| io::read_to_string(link.take(MAX_LINK_BYTES)));
            let target = target.with_context(|| format!("cannot read the link {path:?}"))?;
            hops += 1;
            if target.starts_with('/') {
                return Err(escapes().into());
            } else if hops > MAX_LINK_HOPS {
                return Err(refused(format!("the link {path:?} leads in a circle")).into());
            }
            real.pop();
            rest.extend(target.rsplit('/').map(Into::into));
        }
        Ok(real.join("/"))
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

fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.into() } else { format!("{folder}/{name}") }
}

fn refused(reason: String) -> Error {
    Error::Unsupported(format!("refused the source: {reason}"))
}
