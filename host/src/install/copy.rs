//! What a copy would put on the disk, worked out from the listing so that a refusal comes before any writing.

use std::path::Path;

use bytesize::ByteSize;

use super::links::{self, Astray, Links};
use super::tree::{Content, Entry, Kind, Listing, join, refused};
use crate::Error;

/// What one command may write from one source. Files, folders and links are one entry each.
const MAX_ENTRIES: usize = 50_000;
const MAX_BYTES: u64 = 512 << 20;
const MAX_PATH_BYTES: usize = 1024;
const MAX_NAME_BYTES: usize = 255;
const MAX_DEPTH: usize = 128;

#[derive(Default)]
pub struct Plan {
    /// The folder of the source that is copied.
    pub folder: String,
    /// Each file's path from there, and what it gets its content from.
    pub files: Vec<(String, Entry)>,
    /// The links that cannot be copied, each with where it leads.
    pub left_out: Vec<(String, &'static str)>,
}

impl Plan {
    pub fn has_skill(&self) -> bool {
        self.files.iter().any(|(path, _)| path.eq_ignore_ascii_case("SKILL.md"))
    }

    /// Each `SKILL.md` in and below `folder`, at its whole path.
    pub fn of_skill_files(listing: &Listing, folder: &str) -> Result<Self, Error> {
        let remedy = "search a part of it with --subfolder";
        let (mut plan, mut tally) = (Self::default(), Tally::default());
        for (path, entry) in listing.below(folder) {
            let is_skill_file = path.rsplit('/').next().is_some_and(|name| name.eq_ignore_ascii_case("SKILL.md"));
            // A linked one is a second name for a skill that is found anyway.
            if is_skill_file && entry.kind != Kind::Link {
                let path = join(folder, path);
                check_path(&path)?;
                let previous = plan.files.last().map_or("", |(path, _)| path);
                tally.add(1 + new_folders(previous, &path), entry.size, remedy)?;
                plan.files.push((path, entry));
            }
        }
        Ok(plan)
    }
}

#[derive(Default)]
pub struct Planner {
    tally: Tally,
    links: Links,
}

impl Planner {
    /// A copy of `folder`, with a copy of its target in the place of each link.
    pub fn plan(&mut self, listing: &Listing, content: &mut dyn Content, folder: &str) -> Result<Plan, Error> {
        let remedy = "pick fewer skills with --skill";
        let mut plan = Plan { folder: folder.into(), ..Plan::default() };
        self.tally.add(1, 0, remedy)?;
        // Each with the links that led to it.
        let mut pending = vec![(folder.to_owned(), String::new(), Vec::new())];
        while let Some((from, to, within)) = pending.pop() {
            let mut previous = "";
            for (name, mut entry) in listing.below(&from) {
                let (path, copy) = (join(&from, name), join(&to, name));
                check_path(&path)?;
                check_path(&copy)?;
                self.tally.add(1 + new_folders(previous, name), 0, remedy)?;
                previous = name;
                if entry.kind == Kind::Link {
                    let real = match self.links.follow(listing, content, &path) {
                        Ok(real) => real,
                        Err(Astray::Source(error)) => return Err(error),
                        Err(Astray::Link(whither)) => {
                            plan.left_out.push((path, whither));
                            continue;
                        }
                    };
                    if let Some(target) = listing.get(&real) {
                        entry = target;
                    } else if listing.below(&real).next().is_none() {
                        plan.left_out.push((path, "nowhere"));
                        continue;
                    } else if within.len() > links::MAX_HOPS
                        || within.iter().chain([&path]).any(|it| Path::new(it).starts_with(&real))
                    {
                        plan.left_out.push((path, links::CIRCLE));
                        continue;
                    } else {
                        pending.push((real, copy, [&within[..], &[path]].concat()));
                        continue;
                    }
                }
                self.tally.add(0, entry.size, remedy)?;
                plan.files.push((copy, entry));
            }
        }
        Ok(plan)
    }
}

#[derive(Default)]
struct Tally {
    entries: usize,
    bytes: u64,
}

impl Tally {
    fn add(&mut self, entries: usize, bytes: u64, remedy: &str) -> Result<(), Error> {
        self.entries += entries;
        self.bytes = self.bytes.saturating_add(bytes);
        if self.entries > MAX_ENTRIES || self.bytes > MAX_BYTES {
            let size = ByteSize(MAX_BYTES);
            return Err(refused(format!(
                "it expands past {MAX_ENTRIES} files or {size}, counting folders as files; {remedy}"
            )));
        }
        Ok(())
    }
}

/// How many folders `path` lies in that `previous` does not. In sorted order, no earlier path lies in them either.
fn new_folders(previous: &str, path: &str) -> usize {
    let shared = previous.bytes().zip(path.bytes()).take_while(|(a, b)| a == b).count();
    path.bytes().skip(shared).filter(|byte| *byte == b'/').count()
}

pub fn check_path(path: &str) -> Result<(), Error> {
    let fault = if path.len() > MAX_PATH_BYTES {
        format!("is longer than {MAX_PATH_BYTES} bytes")
    } else if path.matches('/').count() > MAX_DEPTH {
        format!("is more than {MAX_DEPTH} folders deep")
    } else if path.split('/').any(|name| name.len() > MAX_NAME_BYTES) {
        format!("has a name longer than {MAX_NAME_BYTES} bytes")
    } else {
        return Ok(());
    };
    let start = &path[..path.floor_char_boundary(60)];
    Err(refused(format!("the path that starts with {start:?} {fault}; ask its author to shorten it")))
}
