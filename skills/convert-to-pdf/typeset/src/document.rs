//! Collects paragraphs and assembles the file.

use pdf_writer::{Name, Rect, Ref, TextStr};

use crate::pages::{self, Pages};
use crate::{Error, Fonts, Page, Paragraph, Span, embed, lines};

/// A document that is filled from top to bottom.
pub struct Document {
    page: Page,
    fonts: Fonts,
    pages: Pages,
}

/// A finished document.
pub struct Pdf {
    /// The file's content.
    pub bytes: Vec<u8>,
    /// How many pages it has.
    pub pages: usize,
    /// The characters that appear as U+FFFD because they cannot be shown. Tell the user.
    pub missing: Vec<char>,
}

impl Document {
    /// An empty document whose pages all look like `page`.
    pub fn new(page: Page, fonts: Fonts) -> Self {
        Self { page, fonts, pages: Pages::new(page) }
    }

    /// Adds a paragraph, over as many pages as it needs.
    pub fn add(&mut self, paragraph: &Paragraph) -> Result<(), Error> {
        lines::wrap(paragraph.spans, self.pages.text_width(), &mut self.fonts, |line| {
            self.pages.add_line(&line, paragraph.align, paragraph.line_spacing)
        })?;
        self.pages.skip(paragraph.space_after);
        Ok(())
    }

    /// Makes whatever comes next start a page.
    pub fn end_page(&mut self) {
        self.pages.end_page();
    }

    /// Makes the file. `title` is what a viewer shows for its window.
    pub fn finish(mut self, title: Option<&str>) -> Result<Pdf, Error> {
        if self.pages.contents.is_empty() {
            self.pages.start_page()?;
        }
        self.number_pages()?;

        let mut pdf = pdf_writer::Pdf::new();
        let mut next = Ref::new(1);
        let (catalog, tree) = (next.bump(), next.bump());
        pdf.catalog(catalog).pages(tree);
        if let Some(title) = title {
            pdf.document_info(next.bump()).title(TextStr(title));
        }

        let mut fonts = Vec::new();
        // A fallback that was searched in vain holds only the undefined glyph.
        for (index, font) in self.fonts.loaded.iter().enumerate().filter(|(_, font)| font.used.len() > 1) {
            fonts.push((pages::font_key(index), embed::font(&mut pdf, &mut next, font)?));
        }
        let resources = next.bump();
        pdf.indirect(resources)
            .start::<pdf_writer::writers::Resources>()
            .fonts()
            .pairs(fonts.iter().map(|(key, font)| (Name(key.as_bytes()), *font)));

        let mut pages = Vec::new();
        for content in self.pages.contents {
            let (page, stream) = (next.bump(), next.bump());
            embed::stream(&mut pdf, stream, &content.finish(), |_| {});
            pdf.page(page)
                .parent(tree)
                .media_box(Rect::new(0.0, 0.0, self.page.width, self.page.height))
                .contents(stream)
                .pair(Name(b"Resources"), resources);
            pages.push(page);
        }
        pdf.pages(tree).count(pages.len() as i32).kids(pages.iter().copied());
        Ok(Pdf { bytes: pdf.finish(), pages: pages.len(), missing: self.fonts.missing.into_iter().collect() })
    }

    fn number_pages(&mut self) -> Result<(), Error> {
        let Page { width, margin, numbers: Some(style), .. } = self.page else { return Ok(()) };
        let total = self.pages.contents.len();
        for (number, content) in (1..).zip(&mut self.pages.contents) {
            let span = Span { text: &format!("{number} / {total}"), style };
            lines::wrap(&[span], width, &mut self.fonts, |line| {
                pages::draw(content, &line, (width - line.width) / 2.0, margin / 2.0);
                Ok(())
            })?;
        }
        Ok(())
    }
}
