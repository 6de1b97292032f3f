//! Where a source's links lead. Each is read and followed once, however many others lead through it.

use std::collections::HashMap;
use std::io::{self, Read};

use super::copy::check_path;
use super::tree::{Content, Kind, Listing, refused};
use crate::Error;

pub const MAX_HOPS: usize = 16;
const MAX_TARGET_BYTES: u64 = 4096;
/// Targets compress well, so a small archive could otherwise ask for any amount of work.
const MAX_TOTAL_BYTES: usize = 8 << 20;

pub const CIRCLE: &str = "in a circle";

/// Why a link cannot be followed.
pub enum Astray {
    /// Where it leads. That costs only the link.
    Link(&'static str),
    Source(Error),
}

impl From<Error> for Astray {
    fn from(error: Error) -> Self {
        Self::Source(error)
    }
}

#[derive(Default)]
pub struct Links {
    /// By the link's path.
    ends: HashMap<String, End>,
    bytes: usize,
}

#[derive(Clone)]
struct End {
    /// Has no link in it.
    path: String,
    hops: usize,
}

impl Links {
    /// The path that `link` leads to in the end, whether or not anything is there.
    pub fn follow(&mut self, listing: &Listing, content: &mut dyn Content, link: &str) -> Result<String, Astray> {
        Ok(self.end(listing, content, link, MAX_HOPS)?.path)
    }

    fn end(
        &mut self,
        listing: &Listing,
        content: &mut dyn Content,
        link: &str,
        hops_left: usize,
    ) -> Result<End, Astray> {
        let Some(entry) = listing.get(link).filter(|entry| entry.kind == Kind::Link) else {
            return Ok(End { path: link.into(), hops: 0 });
        };
        if let Some(end) = self.ends.get(link) {
            return Ok(end.clone());
        } else if hops_left == 0 {
            return Err(Astray::Link(CIRCLE));
        }
        let target = content.open(entry.id).and_then(|target| io::read_to_string(target.take(MAX_TARGET_BYTES)));
        let target = target.map_err(Error::io(format_args!("read the link {link:?}")))?;
        self.bytes += target.len();
        if self.bytes > MAX_TOTAL_BYTES {
            return Err(refused(format!("its links' targets come to more than {} MiB", MAX_TOTAL_BYTES >> 20)).into());
        } else if target.starts_with('/') {
            return Err(Astray::Link("out of the source"));
        }

        let (mut path, mut hops) = (parent(link).to_owned(), 1);
        for name in target.split('/') {
            match name {
                "" | "." => {}
                ".." if path.is_empty() => return Err(Astray::Link("out of the source")),
                ".." => path.truncate(parent(&path).len()),
                _ => {
                    let next = self.end(listing, content, &super::tree::join(&path, name), hops_left - 1)?;
                    (path, hops) = (next.path, hops + next.hops);
                    check_path(&path)?;
                }
            }
            if hops > MAX_HOPS {
                return Err(Astray::Link(CIRCLE));
            }
        }
        let end = End { path, hops };
        self.ends.insert(link.into(), end.clone());
        Ok(end)
    }
}

fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(parent, _)| parent)
}
