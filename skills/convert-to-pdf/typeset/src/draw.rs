//! Turns a strip into a page's drawing operators.

use pdf_writer::types::TextRenderingMode;
use pdf_writer::{Content, Name, Rect, Str};

use crate::lines::Item;
use crate::strip::Mark;
use crate::{Color, LinkId, Strip};

/// The width of the outline that thickens a glyph, in ems.
const THICKENING: f32 = 0.03;
/// The tangent of the angle by which italics lean.
const SLANT: f32 = 0.2;

/// `top` counts from the bottom of the sheet, as all heights in a PDF do.
pub(crate) fn strip(content: &mut Content, strip: &Strip, left: f32, top: f32) {
    for (x, y, mark) in &strip.marks {
        let (x, y) = (left + x, top - y);
        content.save_state();
        match mark {
            Mark::Link { .. } => {}
            Mark::Text(run) => text(content, run, x, y),
            Mark::Picture(picture) => {
                content.transform([picture.width, 0.0, 0.0, picture.height, x, y - picture.height]);
                content.x_object(Name(picture.image.key().as_bytes()));
            }
            &Mark::Fill { width, height, color } => {
                set_color(content, color);
                content.rect(x, y - height, width, height).fill_nonzero();
            }
        }
        content.restore_state();
    }
}

/// Where the links of a strip lie that [`strip`] draws.
pub(crate) fn links(strip: &Strip, left: f32, top: f32) -> impl Iterator<Item = (LinkId, Rect)> {
    strip.marks.iter().filter_map(move |(x, y, mark)| match mark {
        Mark::Link { width, height, link } => {
            Some((*link, Rect::new(left + x, top - y - height, left + x + width, top - y)))
        }
        _ => None,
    })
}

fn text(content: &mut Content, run: &[Item], x: f32, baseline: f32) {
    let Item { style, glyph, .. } = run[0];
    set_color(content, style.color);
    if style.bold && (glyph.is_fallback || !style.font.ends_with("Bold")) {
        content.set_line_width(style.size * THICKENING).set_text_rendering_mode(TextRenderingMode::FillStroke);
    }
    content.begin_text().set_font(Name(font_key(glyph.font).as_bytes()), style.size);
    content.set_text_matrix([1.0, 0.0, if style.italic { SLANT } else { 0.0 }, 1.0, x, baseline]);
    {
        // Tabs and justification make an item wider than its glyph.
        let extra = |item: &Item| item.advance - item.glyph.advance * style.size;
        let mut operation = content.show_positioned();
        let mut pieces = operation.items();
        for piece in run.split_inclusive(|item| extra(item) != 0.0) {
            let codes: Vec<u8> = piece.iter().flat_map(|item| item.glyph.code.to_be_bytes()).collect();
            pieces.show(Str(&codes)).adjust(-1000.0 * extra(&piece[piece.len() - 1]) / style.size);
        }
    }
    content.end_text();
}

fn set_color(content: &mut Content, color: Color) {
    if color != [0; 3] {
        let [red, green, blue] = color.map(|channel| f32::from(channel) / 255.0);
        content.set_fill_rgb(red, green, blue).set_stroke_rgb(red, green, blue);
    }
}

/// The name by which pages know a font.
pub(crate) fn font_key(index: usize) -> String {
    format!("F{index}")
}
