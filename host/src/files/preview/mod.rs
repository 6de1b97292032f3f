//! Dry runs: calls that see their own changes, while the user's files stay as they are.
//!
//! A session's calls share one `layer`: a list of steps, and the files that those made. Folded into an `overlay`, the
//! steps say where each path really is. Each call's `rehearsal` is its backend. To `apply` a dry run is to take the same
//! steps for real, through the rules and the journal.

mod apply;
mod compare;
mod layer;
mod overlay;
mod rehearsal;
mod store;

pub(crate) use self::layer::{DryRun, Terms, Turn};
pub(super) use self::rehearsal::Rehearsal;
pub(crate) use self::store::{Previews, Stored};
