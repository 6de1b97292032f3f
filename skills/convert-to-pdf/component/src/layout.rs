//! Turns the caller's style into pages.

use std::ops::RangeInclusive;

use typeset::{Document, Fonts, MM, Page, Paragraph, Pdf, Sides, Span, Strip, TextStyle};
use wasm_skill_sdk::{Result, bail, files};

use crate::{Align, Font, Paper, Style};

pub(crate) const UNSTYLED: Style = Style {
    title: None,
    font: None,
    font_size: None,
    line_spacing: None,
    align: None,
    paper: None,
    landscape: None,
    margin_mm: None,
    page_numbers: None,
};

/// Smallest first, so that a tick or an arrow does not load the Chinese font.
const FALLBACKS: &[&str] = &["DejaVuSans-Symbols", "LiberationSans-Regular", "DroidSansFallback"];
const TITLE_SCALE: f32 = 1.7;
const FORM_FEED: char = '\u{c}';

/// A document that has only its title so far, and how its text is to look.
pub(crate) struct Sheet {
    pub document: Document,
    pub page: Page,
    pub body: TextStyle,
    pub align: typeset::Align,
    pub line_spacing: f32,
}

pub(crate) fn typeset(content: &str, style: &Style) -> Result<Pdf> {
    let mut sheet = Sheet::new(style)?;
    let Sheet { body, align, line_spacing, .. } = sheet;
    for text in content.trim_end().split(FORM_FEED) {
        sheet.document.add(&Paragraph { align, line_spacing, ..Paragraph::plain(&[Span::text(text, body)]) })?;
        sheet.document.end_page()?;
    }
    sheet.finish(style, None)
}

impl Sheet {
    pub fn new(style: &Style) -> Result<Self> {
        let size = within("font-size", style.font_size.unwrap_or(11.0), 4.0..=144.0)?;
        let line_spacing = within("line-spacing", style.line_spacing.unwrap_or(1.4), 1.0..=4.0)?;
        let font = match style.font.unwrap_or(Font::Sans) {
            Font::Sans => "LiberationSans-Regular",
            Font::Serif => "LiberationSerif-Regular",
            Font::Mono => "LiberationMono-Regular",
        };
        let align = match style.align.unwrap_or(Align::Left) {
            Align::Left => typeset::Align::Left,
            Align::Center => typeset::Align::Center,
            Align::Right => typeset::Align::Right,
        };
        let body = TextStyle::plain(font, size);
        let fonts = Fonts::new(files::skill_dir()?.join("assets/fonts"), FALLBACKS);
        let page = page(style)?;
        let mut document = Document::new(page, fonts);

        if let Some(text) = title(style) {
            let style = TextStyle { bold: true, ..TextStyle::plain("LiberationSans-Bold", size * TITLE_SCALE) };
            document.add(&Paragraph { align, line_spacing: 1.25, ..Paragraph::plain(&[Span::text(text, style)]) })?;
            document.place(Strip::gap(size))?;
        }
        Ok(Self { document, page, body, align, line_spacing })
    }

    /// `heading` names the document if the style does not.
    pub fn finish(mut self, style: &Style, heading: Option<&str>) -> Result<Pdf> {
        self.document.end_page()?;
        if style.page_numbers == Some(true) {
            number_pages(&mut self.document, &self.page, TextStyle { size: 9.0, ..self.body })?;
        }
        Ok(self.document.finish(title(style).or(heading))?)
    }
}

fn title(style: &Style) -> Option<&str> {
    style.title.as_deref().filter(|title| !title.trim().is_empty())
}

/// In the middle of the bottom margin.
fn number_pages(document: &mut Document, page: &Page, style: TextStyle) -> Result<()> {
    let total = document.page_count();
    for index in 0..total {
        let text = format!("{} / {total}", index + 1);
        let spans = [Span::text(&text, style)];
        let lines = document
            .lay_out(&Paragraph { align: typeset::Align::Center, ..Paragraph::plain(&spans) }, page.text_width())?;
        let number = Strip::stack(lines);
        document.stamp(index, &number, page.height - (page.margins.bottom + number.height()) / 2.0);
    }
    Ok(())
}

fn page(style: &Style) -> Result<Page> {
    let (short, long) = match style.paper.unwrap_or(Paper::A4) {
        Paper::A4 => (210.0 * MM, 297.0 * MM),
        Paper::A5 => (148.0 * MM, 210.0 * MM),
        Paper::Letter => (612.0, 792.0),
        Paper::Legal => (612.0, 1008.0),
    };
    let (width, height) = if style.landscape == Some(true) { (long, short) } else { (short, long) };
    let margin = within("margin-mm", style.margin_mm.unwrap_or(22.0), 5.0..=100.0)? * MM;
    Ok(Page { width, height, margins: Sides { top: margin, right: margin, bottom: margin, left: margin } })
}

fn within(field: &str, value: f32, range: RangeInclusive<f32>) -> Result<f32> {
    if !range.contains(&value) {
        bail!("style.{field} is {value}: give a number from {} to {}", range.start(), range.end());
    }
    Ok(value)
}
