//! Collects strips and assembles the file.

use pdf_writer::writers::Resources;
use pdf_writer::{Name, Rect, Ref, TextStr};

use crate::links::Links;
use crate::pages::Pages;
use crate::{Error, Fonts, Image, ImageId, LinkId, Page, Paragraph, Span, Strip, draw, embed};

/// A document that is filled from top to bottom.
pub struct Document {
    fonts: Fonts,
    pages: Pages,
    images: Vec<ImageId>,
    links: Links,
    file: pdf_writer::Pdf,
    /// The first free reference in `file`.
    next: Ref,
}

/// A finished document.
pub struct Pdf {
    /// The file's content.
    pub bytes: Vec<u8>,
    /// How many pages it has.
    pub pages: usize,
    /// The characters that appear as U+FFFD because they cannot be shown.
    missing: Vec<char>,
}

impl Document {
    /// An empty document whose pages all look like `page`.
    pub fn new(page: Page, fonts: Fonts) -> Self {
        Self {
            fonts,
            pages: Pages::new(page),
            images: Vec::new(),
            links: Links::default(),
            file: pdf_writer::Pdf::new(),
            next: Ref::new(1),
        }
    }

    /// Changes the sheet. Call it before anything is placed.
    pub fn set_page(&mut self, page: Page) {
        self.pages.page = page;
    }

    /// Stores an image, for any number of pictures to show.
    pub fn add_image(&mut self, image: &Image) -> ImageId {
        let id = image.embed(&mut self.file, &mut self.next);
        self.images.push(id);
        id
    }

    /// Stores an address for [`TextStyle::link`](crate::TextStyle::link), if it is one of the web or of mail.
    pub fn add_link(&mut self, address: &str) -> Option<LinkId> {
        self.links.add(address)
    }

    /// The widths of the longest word and the longest line.
    pub fn measure(&mut self, spans: &[Span]) -> Result<(f32, f32), Error> {
        let (mut word, mut line) = (0f32, 0f32);
        crate::lines::wrap(&Paragraph::plain(spans), f32::MAX, &mut self.fonts, |whole| {
            let words = whole
                .items
                .split(|item| item.character == ' ' || item.character >= '\u{2e80}' && item.picture.is_none());
            word = words.map(crate::lines::total_advance).fold(word, f32::max);
            line = line.max(crate::lines::total_advance(whole.items));
            Ok(())
        })?;
        Ok((word, line))
    }

    /// Lays out a paragraph between the margins and places it, holding only one line at a time.
    pub fn add(&mut self, paragraph: &Paragraph) -> Result<(), Error> {
        paragraph.each_line(self.pages.page.text_width(), &mut self.fonts, |line| self.pages.place(line))
    }

    /// A paragraph's lines, for this document alone.
    pub fn lay_out(&mut self, paragraph: &Paragraph, width: f32) -> Result<Vec<Strip>, Error> {
        let mut lines = Vec::new();
        paragraph.each_line(width, &mut self.fonts, |line| {
            lines.push(line);
            Ok(())
        })?;
        Ok(lines)
    }

    /// Puts a strip below the last one, or on a new page.
    pub fn place(&mut self, strip: Strip) -> Result<(), Error> {
        self.pages.place(strip)
    }

    /// Makes whatever comes next start a page.
    pub fn end_page(&mut self) -> Result<(), Error> {
        self.pages.end_page()
    }

    /// How many pages have been started.
    pub fn page_count(&self) -> usize {
        self.pages.contents.len()
    }

    /// Draws a header or a footer on a page that has been started, `top` below the sheet's upper edge.
    pub fn stamp(&mut self, page_index: usize, strip: &Strip, top: f32) {
        let Page { height, margins, .. } = self.pages.page;
        draw::strip(&mut self.pages.contents[page_index], strip, margins.left, height - top);
    }

    /// Makes the file. `title` is what a viewer shows for its window.
    pub fn finish(mut self, title: Option<&str>) -> Result<Pdf, Error> {
        self.end_page()?;
        if self.pages.contents.is_empty() {
            self.pages.start_page()?;
        }
        let Self { file: mut pdf, mut next, pages: Pages { page: sheet, contents, links, .. }, .. } = self;
        let (catalog, tree) = (next.bump(), next.bump());
        pdf.catalog(catalog).pages(tree);
        if let Some(title) = title {
            pdf.document_info(next.bump()).title(TextStr(title));
        }

        let mut fonts = Vec::new();
        // A fallback that was searched in vain holds only the undefined glyph.
        for (index, font) in self.fonts.loaded.iter().enumerate().filter(|(_, font)| font.used.len() > 1) {
            fonts.push((draw::font_key(index), embed::font(&mut pdf, &mut next, font)?));
        }
        let images: Vec<_> = self.images.iter().map(|image| (image.key(), image.0)).collect();
        let resources = next.bump();
        let mut named = pdf.indirect(resources).start::<Resources>();
        named.fonts().pairs(fonts.iter().map(|(key, font)| (Name(key.as_bytes()), *font)));
        named.x_objects().pairs(images.iter().map(|(key, image)| (Name(key.as_bytes()), *image)));
        drop(named);

        let mut pages = Vec::new();
        for (content, links) in contents.into_iter().zip(links) {
            let (page, stream) = (next.bump(), next.bump());
            embed::stream(&mut pdf, stream, &content.finish(), |_| {});
            let links = Vec::from_iter(links.into_iter().map(|link| self.links.annotate(&mut pdf, next.bump(), link)));
            let mut entry = pdf.page(page);
            entry.parent(tree).media_box(Rect::new(0.0, 0.0, sheet.width, sheet.height)).contents(stream);
            entry.pair(Name(b"Resources"), resources);
            if !links.is_empty() {
                entry.annotations(links);
            }
            pages.push(page);
        }
        pdf.pages(tree).count(pages.len() as i32).kids(pages.iter().copied());
        Ok(Pdf { bytes: pdf.finish(), pages: pages.len(), missing: self.fonts.missing.into_iter().collect() })
    }
}

impl Pdf {
    /// Names the characters that could not be shown, if there are any. Tell the user.
    pub fn warning(&self) -> Option<String> {
        const MAX_NAMED: usize = 20;
        let name = |character: &char| format!("{character:?} (U+{:04X})", u32::from(*character));
        let mut names = self.missing.iter().take(MAX_NAMED).map(name).collect::<Vec<_>>().join(", ");
        if self.missing.len() > MAX_NAMED {
            names += &format!(" and {} more", self.missing.len() - MAX_NAMED);
        }
        (!self.missing.is_empty()).then(|| format!("these characters cannot be shown and appear as \u{fffd}: {names}"))
    }
}
