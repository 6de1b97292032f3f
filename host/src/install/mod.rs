//! Fetching skills and putting them in place, with a lock file. Nothing here reads what a skill asks for, or runs it.
//!
//! A `source` is opened as a `tree` of files, from which a `stage` makes a `copy` of each skill. The `place` then
//! renames those in. All of it blocks.

mod address;
mod cancel;
mod claude;
mod copy;
mod drift;
mod git;
mod links;
mod local;
mod lock;
mod outside;
mod place;
mod site;
mod source;
mod stage;
mod tree;

pub(crate) use self::cancel::Cancel;
pub use self::drift::{Clash, Drift, FileDrift};
pub(crate) use self::lock::Pin;
pub(crate) use self::place::{Changes, Place};
pub use self::source::Source;
pub(crate) use self::stage::{Fetcher, Stage};
