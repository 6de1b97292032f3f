//! Lays out left-to-right text on pages and writes a PDF that embeds the glyphs it uses.
//!
//! Lengths are in points. There is no shaping: one character is one glyph.

#![warn(missing_docs)]

mod document;
mod embed;
mod fonts;
mod lines;
mod pages;

pub use document::{Document, Pdf};
pub use fonts::Fonts;

/// Points in a millimetre.
pub const MM: f32 = 72.0 / 25.4;

/// The most pages that a document may have.
pub const MAX_PAGES: usize = 10_000;

/// The sheet, and the margin on each of its sides.
#[derive(Clone, Copy, Debug)]
pub struct Page {
    /// The width of the sheet.
    pub width: f32,
    /// The height of the sheet.
    pub height: f32,
    /// The blank border.
    pub margin: f32,
    /// The style of a page number in the middle of the bottom margin, if there is to be one.
    pub numbers: Option<TextStyle>,
}

/// How characters look.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TextStyle {
    /// The name of a TrueType file in the folder of [`Fonts`], without `.ttf`.
    pub font: &'static str,
    /// The size of the em.
    pub size: f32,
    /// Says that `font` is bold, so that characters from fallback fonts are thickened to match.
    pub bold: bool,
}

/// Text in one style.
#[derive(Clone, Copy, Debug)]
pub struct Span<'a> {
    /// The text, which may hold tabs and line ends.
    pub text: &'a str,
    /// Its style.
    pub style: TextStyle,
}

/// Where a short line lies between the margins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Align {
    /// At the left margin.
    Left,
    /// In the middle.
    Center,
    /// At the right margin.
    Right,
}

/// Spans that are wrapped together.
#[derive(Clone, Copy, Debug)]
pub struct Paragraph<'a> {
    /// The text.
    pub spans: &'a [Span<'a>],
    /// The alignment of each line.
    pub align: Align,
    /// The height of a line, as a multiple of its largest font size.
    pub line_spacing: f32,
    /// The gap below the last line.
    pub space_after: f32,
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
