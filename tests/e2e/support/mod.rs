//! What the tests share.

mod guests;
mod output;
mod world;

pub use guests::{guest, preview1_probe};
pub use output::Output;
pub use world::{World, repository};
