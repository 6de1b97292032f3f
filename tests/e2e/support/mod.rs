//! What the tests share.

mod guests;
mod output;
mod terminal;
mod world;

pub use guests::{guest, native_probe, preview1_probe};
pub use output::Output;
pub use terminal::on_terminal;
pub use world::{PROBE_CONFINED, World, repository};
