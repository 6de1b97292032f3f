//! Styled text, and its lines as strips.

use crate::lines::{self, Item, Line, total_advance};
use crate::strip::Mark;
use crate::{Color, Error, Fonts, LinkId, Picture, Strip};

/// How far the baseline lies below the middle of a line, in ems.
const BASELINE_DROP: f32 = 0.35;

/// How characters look.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TextStyle {
    /// The name of a TrueType file in the folder of [`Fonts`], without `.ttf`.
    pub font: &'static str,
    /// The size of the em.
    pub size: f32,
    /// Thickens the characters that do not come from a bold font.
    pub bold: bool,
    /// Slants the glyphs.
    pub italic: bool,
    /// Draws a line below them.
    pub underline: bool,
    /// Draws a line through them.
    pub strike: bool,
    /// The colour of the glyphs and those lines.
    pub color: Color,
    /// What a click opens.
    pub link: Option<LinkId>,
}

impl TextStyle {
    /// Black and upright.
    pub const fn plain(font: &'static str, size: f32) -> Self {
        Self { font, size, bold: false, italic: false, underline: false, strike: false, color: [0; 3], link: None }
    }
}

/// Text in one style.
#[derive(Clone, Copy, Debug)]
pub struct Span<'a> {
    /// The text, which may hold tabs and line ends.
    pub text: &'a str,
    /// Its style.
    pub style: TextStyle,
    /// Follows the text, and stands on the baseline.
    pub picture: Option<Picture>,
}

impl<'a> Span<'a> {
    /// A span with no picture.
    pub fn text(text: &'a str, style: TextStyle) -> Self {
        Self { text, style, picture: None }
    }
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
    /// Stretched to both, unless it ends the paragraph.
    Justify,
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
    /// No line is lower than this.
    pub least_line_height: f32,
    /// The distance from the left margin.
    pub indent: f32,
    /// Is added to `indent` in the first line, which hangs out if this is negative.
    pub first_line_indent: f32,
    /// The distance between tab stops. Default: eight columns of a monospaced font.
    pub tab_interval: Option<f32>,
}

impl<'a> Paragraph<'a> {
    /// At the left margin, with no space between the lines.
    pub fn plain(spans: &'a [Span<'a>]) -> Self {
        Self {
            spans,
            align: Align::Left,
            line_spacing: 1.0,
            least_line_height: 0.0,
            indent: 0.0,
            first_line_indent: 0.0,
            tab_interval: None,
        }
    }

    pub(crate) fn each_line(
        &self,
        width: f32,
        fonts: &mut Fonts,
        mut emit: impl FnMut(Strip) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let width = width - self.indent;
        lines::wrap(self, width, fonts, |line| emit(self.strip(&line, width)))
    }

    fn strip(&self, line: &Line, width: f32) -> Strip {
        let mut items = line.items.to_vec();
        let spare = width - line.start - total_advance(&items);
        let mut x = self.indent + line.start;
        match self.align {
            Align::Center => x += spare / 2.0,
            Align::Right => x += spare,
            Align::Justify if line.is_full => stretch(&mut items, spare),
            Align::Left | Align::Justify => {}
        }
        let text_height = (line.size * self.line_spacing).max(self.least_line_height);
        let ascent = text_height / 2.0 + line.size * BASELINE_DROP;
        let baseline =
            items.iter().filter_map(|item| item.picture).map(|picture| picture.height).fold(ascent, f32::max);
        let mut strip = Strip::blank(text_height + (baseline - ascent));

        let look = |item: &Item| (item.glyph.font, item.style);
        for run in items.chunk_by(|left, right| look(left) == look(right) && left.picture.or(right.picture).is_none()) {
            let (Item { style, picture, .. }, width) = (run[0], total_advance(run));
            match picture {
                Some(picture) => strip.mark(x, baseline - picture.height, Mark::Picture(picture)),
                None => strip.mark(x, baseline, Mark::Text(run.to_vec())),
            }
            if let Some(link) = style.link {
                strip.mark(x, 0.0, Mark::Link { width, height: strip.height, link });
            }
            for (wanted, drop) in [(style.underline, 0.12), (style.strike, -0.3)] {
                if wanted {
                    let line = Mark::Fill { width, height: style.size * 0.06, color: style.color };
                    strip.mark(x, baseline + drop * style.size, line);
                }
            }
            x += width;
        }
        strip
    }
}

/// Shares `spare` among the spaces and the Chinese, Japanese and Korean characters after the last tab.
fn stretch(items: &mut [Item], spare: f32) {
    let after_tab = items.iter().rposition(|item| item.character == '\t').map_or(0, |tab| tab + 1);
    let Some((_, inner)) = items[after_tab..].split_last_mut() else { return };
    let stretches =
        |item: &&mut Item| matches!(item.character, ' ' | '\u{2e80}'..='\u{9fff}' | '\u{ff00}'..='\u{ffef}');
    let gaps: Vec<_> = inner.iter_mut().filter(stretches).collect();
    let share = spare / gaps.len() as f32;
    gaps.into_iter().for_each(|item| item.advance += share);
}
