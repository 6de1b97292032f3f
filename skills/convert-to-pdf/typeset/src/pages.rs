//! Draws lines down a page, and starts another when it is full.

use pdf_writer::types::TextRenderingMode;
use pdf_writer::{Content, Name, Str};

use crate::lines::{Item, Line, total_advance};
use crate::{Align, Error, MAX_PAGES, Page};

/// How far the baseline lies below the middle of a line, in ems.
const BASELINE_DROP: f32 = 0.35;
/// The width of the outline that thickens a glyph, in ems.
const THICKENING: f32 = 0.03;

pub(crate) struct Pages {
    page: Page,
    pub contents: Vec<Content>,
    /// The height that is left on the last page. None when the next line must start a page.
    room: Option<f32>,
}

impl Pages {
    pub fn new(page: Page) -> Self {
        Self { page, contents: Vec::new(), room: None }
    }

    pub fn text_width(&self) -> f32 {
        self.page.width - 2.0 * self.page.margin
    }

    pub fn add_line(&mut self, line: &Line, align: Align, spacing: f32) -> Result<(), Error> {
        let height = line.size * spacing;
        let room = match self.room {
            Some(room) if room >= height => room,
            // A blank line at the foot of a page needs no page of its own.
            Some(_) if line.items.is_empty() => return Ok(()),
            _ => self.start_page()?,
        };
        if room < height {
            return Err(Error::NoRoom);
        }
        self.room = Some(room - height);
        let spare = self.text_width() - line.width;
        let indent = match align {
            Align::Left => 0.0,
            Align::Center => spare / 2.0,
            Align::Right => spare,
        };
        let last = self.contents.len() - 1;
        draw(&mut self.contents[last], line, self.page.margin + indent, self.page.margin + room - height / 2.0);
        Ok(())
    }

    pub fn skip(&mut self, height: f32) {
        self.room = self.room.map(|room| room - height);
    }

    pub fn end_page(&mut self) {
        self.room = None;
    }

    /// Returns the height between the margins.
    pub fn start_page(&mut self) -> Result<f32, Error> {
        if self.contents.len() == MAX_PAGES {
            return Err(Error::TooManyPages);
        }
        self.contents.push(Content::new());
        Ok(self.page.height - 2.0 * self.page.margin)
    }
}

/// Draws a line that starts at `x` and has its middle at the height `middle`.
pub(crate) fn draw(content: &mut Content, line: &Line, mut x: f32, middle: f32) {
    let baseline = middle - line.size * BASELINE_DROP;
    let look = |item: &Item| (item.glyph.font, item.size, item.thickened);
    // A tab is drawn as a space, so what follows it needs a position of its own.
    for run in line.items.chunk_by(|left, right| look(left) == look(right) && left.character != '\t') {
        let (font, size, thickened) = look(&run[0]);
        let codes: Vec<u8> = run.iter().flat_map(|item| item.glyph.code.to_be_bytes()).collect();
        if thickened {
            content.save_state().set_line_width(size * THICKENING);
            content.set_text_rendering_mode(TextRenderingMode::FillStroke);
        }
        content.begin_text().set_font(Name(font_key(font).as_bytes()), size).next_line(x, baseline);
        content.show(Str(&codes)).end_text();
        if thickened {
            content.restore_state();
        }
        x += total_advance(run);
    }
}

/// The name by which pages know a font.
pub(crate) fn font_key(index: usize) -> String {
    format!("F{index}")
}
