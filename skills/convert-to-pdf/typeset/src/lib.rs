//! Lays out left-to-right text, tables and pictures on pages, and writes a PDF that embeds the glyphs it uses.
//!
//! Everything becomes [`Strip`]s, which a [`Document`] stacks down its pages. Lengths are in points. There is no
//! shaping: one character is one glyph.

#![warn(missing_docs)]

mod document;
mod draw;
mod embed;
mod fonts;
mod image;
mod image_header;
mod lines;
mod links;
mod pages;
mod paragraph;
mod strip;
mod table;

pub use document::{Document, Pdf};
pub use fonts::Fonts;
pub use image::{Image, ImageId, Picture, Pixels};
pub use image_header::{Format, ImageHeader};
pub use links::LinkId;
pub use paragraph::{Align, Paragraph, Span, TextStyle};
pub use strip::{Rule, Strip};
pub use table::{Cell, row};

/// Points in a millimetre.
pub const MM: f32 = 72.0 / 25.4;

/// The most pages that a document may have.
pub const MAX_PAGES: usize = 10_000;

/// Red, green and blue.
pub type Color = [u8; 3];

/// Something for each side of a box.
#[derive(Clone, Copy, Debug, Default)]
#[expect(missing_docs)]
pub struct Sides<T> {
    pub top: T,
    pub right: T,
    pub bottom: T,
    pub left: T,
}

/// The sheet.
#[derive(Clone, Copy, Debug)]
pub struct Page {
    /// The width of the sheet.
    pub width: f32,
    /// The height of the sheet.
    pub height: f32,
    /// The blank border.
    pub margins: Sides<f32>,
}

impl Page {
    /// The width between the margins.
    pub fn text_width(&self) -> f32 {
        self.width - self.margins.left - self.margins.right
    }

    /// The height between the margins.
    pub fn text_height(&self) -> f32 {
        self.height - self.margins.top - self.margins.bottom
    }
}

/// Why a document could not be made.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A font file is missing or damaged.
    #[error("cannot use the font {name}.ttf ({cause}): install the skill again")]
    Font {
        /// The font's name.
        name: &'static str,
        /// What is wrong with it.
        cause: String,
    },
    /// A line or a character is larger than the space between the margins.
    #[error("the text does not fit between the margins: use smaller margins or a smaller font")]
    NoRoom,
    /// The text needs more than [`MAX_PAGES`].
    #[error("the document would have more than {MAX_PAGES} pages: split the text")]
    TooManyPages,
}
