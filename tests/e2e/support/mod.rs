//! What the tests share.

mod guests;
mod output;
mod terminal;
mod world;

pub use guests::{guest, native_probe, preview1_probe};
pub use output::Output;
pub use terminal::on_terminal;
pub use world::{PROBE_CONFINED, World, repository};

/// A black picture.
pub fn png(width: u32, height: u32) -> Vec<u8> {
    let mut file = Vec::new();
    let pixels = image::DynamicImage::new_luma8(width, height);
    pixels.write_to(std::io::Cursor::new(&mut file), image::ImageFormat::Png).unwrap();
    file
}
