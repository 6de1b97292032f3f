//! What the first bytes of an image file say.

/// The kinds of image that both Word and a PDF show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// PNG.
    Png,
    /// JPEG.
    Jpeg {
        /// One for grey, three for colour and four for print.
        channels: u8,
    },
}

/// An image's format and size.
#[derive(Clone, Copy, Debug)]
pub struct ImageHeader {
    /// The format.
    pub format: Format,
    /// In pixels, and never zero.
    pub width: u32,
    /// In pixels, and never zero.
    pub height: u32,
}

impl ImageHeader {
    /// None if the file is neither PNG nor JPEG.
    pub fn read(file: &[u8]) -> Option<Self> {
        let number =
            |at: usize, length| Some(file.get(at..at + length)?.iter().fold(0, |sum, &b| sum << 8 | u32::from(b)));
        let header = if file.starts_with(b"\x89PNG\r\n\x1a\n") {
            Self { format: Format::Png, width: number(16, 4)?, height: number(20, 4)? }
        } else if file.starts_with(b"\xff\xd8") {
            // Each segment gives its length. The one that starts a frame gives the size.
            let mut at = 2;
            loop {
                match number(at, 2)? {
                    0xffc0..=0xffc2 => break,
                    0xffff => at += 1,
                    _ => at += 2 + number(at + 2, 2)? as usize,
                }
            }
            let format = Format::Jpeg { channels: *file.get(at + 9)? };
            Self { format, width: number(at + 7, 2)?, height: number(at + 5, 2)? }
        } else {
            return None;
        };
        (header.width > 0 && header.height > 0).then_some(header)
    }
}
