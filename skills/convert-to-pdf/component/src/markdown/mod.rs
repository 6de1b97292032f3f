//! Lays out Markdown: CommonMark, with GitHub's tables, task lists, footnotes and strikethrough.

mod emphasis;
mod habits;
mod inline;
mod pictures;
mod table;

use std::collections::BTreeSet;
use std::path::Path;

use pulldown_cmark::{Event, HeadingLevel, OffsetIter, Options, Parser, Tag, TagEnd};
use typeset::{Align, Color, Paragraph, Pdf, Rule, Span, Strip, TextStyle};
use wasm_skill_sdk::Result;

use self::inline::{BOLD, Inline, MONO};
use self::pictures::Pictures;
use self::table::Table;
use crate::Style;
use crate::layout::Sheet;

const HEADING_SCALES: [f32; 6] = [1.8, 1.45, 1.2, 1.05, 1.0, 0.95];
const BULLETS: [&str; 3] = ["•", "◦", "▪"];
const LINE: Color = [190, 195, 200];
const SHADE: Color = [242, 244, 246];
const MAX_WARNINGS: usize = 20;

/// A block that others lie in.
enum Frame {
    Quote,
    /// With its next number, if it is numbered.
    List(Option<u64>),
    Item,
}

struct Renderer<'a> {
    sheet: Sheet,
    pictures: Pictures<'a>,
    warnings: BTreeSet<String>,
    /// Each with the indent of what lies in it.
    frames: Vec<(Frame, f32)>,
    /// The bullets and numbers for the next line, each with where its item's text starts.
    markers: Vec<(String, f32)>,
    inline: Inline,
    table: Option<Table>,
    /// The code block, or the description of the picture, that is being read.
    verbatim: Option<String>,
    /// The first heading.
    title: Option<String>,
}

/// Also gives what the user should be told. A picture that is not in the working directory may lie in `folder`.
pub(crate) fn typeset(content: &str, style: &Style, folder: &Path) -> Result<(Pdf, Vec<String>)> {
    let sheet = Sheet::new(style)?;
    let mut renderer = Renderer {
        inline: Inline::new(sheet.body),
        sheet,
        pictures: Pictures::new(folder),
        warnings: BTreeSet::new(),
        frames: Vec::new(),
        markers: Vec::new(),
        table: None,
        verbatim: None,
        title: None,
    };
    let content = emphasis::loosen(content.trim_start_matches('\u{feff}'));
    // The fonts have no emoji, and as replacement marks these two would look alike.
    renderer.markdown(&content.replace('✅', "✓").replace('❌', "✗"))?;
    let Renderer { sheet, warnings, title, .. } = renderer;
    let more = (warnings.len() > MAX_WARNINGS).then(|| format!("and {} more", warnings.len() - MAX_WARNINGS));
    Ok((sheet.finish(style, title.as_deref())?, warnings.into_iter().take(MAX_WARNINGS).chain(more).collect()))
}

/// Takes the rest of a picture.
fn description(events: &mut OffsetIter<'_>) -> String {
    let (mut text, mut depth) = (String::new(), 1);
    while depth > 0
        && let Some((event, _)) = events.next()
    {
        match event {
            Event::Start(_) => depth += 1,
            Event::End(_) => depth -= 1,
            Event::Text(piece) | Event::Code(piece) => text += &piece,
            _ => {}
        }
    }
    text
}

impl Renderer<'_> {
    fn markdown(&mut self, source: &str) -> Result<()> {
        let options = Options::ENABLE_TABLES
            | Options::ENABLE_FOOTNOTES
            | Options::ENABLE_STRIKETHROUGH
            | Options::ENABLE_TASKLISTS
            | Options::ENABLE_GFM;
        let mut events = Parser::new_ext(source, options).into_offset_iter();
        let mut previous_end = 0;
        while let Some((event, range)) = events.next() {
            self.warnings.extend(habits::loss(&event, source, range.clone(), previous_end));
            previous_end = range.end;
            match event {
                Event::Start(Tag::Image { dest_url, .. }) => self.picture(&dest_url, &description(&mut events)),
                Event::SoftBreak if habits::starts_with_label(&source[range.end..]) => self.event(Event::HardBreak)?,
                event => self.event(event)?,
            }
        }
        Ok(())
    }

    fn event(&mut self, event: Event<'_>) -> Result<()> {
        match event {
            Event::Start(tag) => return self.start(tag),
            Event::End(tag) => return self.end(tag),
            Event::Text(text) | Event::Html(text) => match &mut self.verbatim {
                Some(block) => *block += &text,
                None => self.inline.text(&text),
            },
            Event::Code(code) => self.inline.code(&code),
            Event::InlineHtml(tag) => self.inline.html(&tag),
            Event::SoftBreak => self.inline.soft_break(),
            Event::HardBreak => self.inline.text("\n"),
            Event::FootnoteReference(label) => self.inline.text(&format!("[{label}]")),
            Event::TaskListMarker(is_done) => {
                self.markers
                    .last_mut()
                    .into_iter()
                    .for_each(|(marker, _)| *marker = if is_done { "☑" } else { "☐" }.into());
            }
            Event::Rule => {
                self.flush()?;
                self.place(Strip::rule(Rule { thickness: 0.75, color: LINE }, self.indent(), self.width()))?;
                self.gap(0.8)?;
            }
            Event::InlineMath(text) | Event::DisplayMath(text) => self.inline.text(&text),
        }
        Ok(())
    }

    fn start(&mut self, tag: Tag<'_>) -> Result<()> {
        match tag {
            Tag::Emphasis => self.inline.restyle(|style| style.italic = true),
            Tag::Strong => self.inline.restyle(inline::embolden),
            Tag::Strikethrough => self.inline.restyle(|style| style.strike = true),
            Tag::Link { dest_url, link_type, .. } => {
                let scheme = if link_type == pulldown_cmark::LinkType::Email { "mailto:" } else { "" };
                self.inline.link(self.sheet.document.add_link(&format!("{scheme}{}", emphasis::plain(&dest_url))));
            }
            Tag::TableHead => self.inline.restyle(inline::embolden),
            Tag::TableRow | Tag::TableCell => {}
            block => return self.flush().and_then(|()| self.start_block(block)),
        }
        Ok(())
    }

    fn start_block(&mut self, tag: Tag<'_>) -> Result<()> {
        let size = self.sheet.body.size;
        match tag {
            Tag::Heading { level, .. } => {
                self.gap(0.5)?;
                let size = size * HEADING_SCALES[level as usize - 1];
                self.inline.restyle(|style| *style = TextStyle { bold: true, ..TextStyle::plain(BOLD, size) });
            }
            Tag::BlockQuote(alert) => {
                self.enter(Frame::Quote, 1.2);
                if let Some(kind) = alert {
                    self.inline.restyle(inline::embolden);
                    self.inline.text(&format!("{kind:?}"));
                    self.inline.unstyle();
                }
            }
            Tag::List(first) => self.enter(Frame::List(first), 0.0),
            Tag::Item => {
                let depth = self.frames.iter().filter(|(frame, _)| matches!(frame, Frame::Item)).take(64).count();
                let marker = match self.frames.last_mut() {
                    Some((Frame::List(Some(number)), _)) => format!("{}.", std::mem::replace(number, *number + 1)),
                    _ => BULLETS[depth % BULLETS.len()].into(),
                };
                self.enter_item(marker);
            }
            Tag::FootnoteDefinition(label) => self.enter_item(format!("[{label}]")),
            Tag::CodeBlock(_) | Tag::HtmlBlock => self.verbatim = Some(String::new()),
            Tag::Table(alignments) => {
                self.inline.restyle(|style| style.size *= table::SCALE);
                self.table = Some(Table::new(alignments));
            }
            _ => {}
        }
        Ok(())
    }

    fn end(&mut self, tag: TagEnd) -> Result<()> {
        match tag {
            TagEnd::Emphasis | TagEnd::Strong | TagEnd::Strikethrough | TagEnd::Link => self.inline.unstyle(),
            TagEnd::TableHead => self.inline.unstyle(),
            TagEnd::TableCell => self.table.iter_mut().for_each(|table| table.add_cell(self.inline.take())),
            TagEnd::Table => {
                self.inline.unstyle();
                let (indent, width) = (self.indent(), self.width());
                if let Some(table) = self.table.take() {
                    let columns = table.columns(&mut self.sheet, indent, width)?;
                    table.lay_out(&columns, self)?;
                }
                self.gap(0.9)?;
            }
            TagEnd::Heading(level) => self.heading(level)?,
            TagEnd::Paragraph => self.flush().and_then(|()| self.gap(0.6))?,
            TagEnd::CodeBlock => self.code_block()?,
            TagEnd::HtmlBlock => self.html_block()?,
            TagEnd::Item | TagEnd::FootnoteDefinition | TagEnd::BlockQuote(_) | TagEnd::List(_) => {
                // An empty item still has its bullet.
                if !self.markers.is_empty() {
                    self.inline.text(" ");
                }
                self.flush()?;
                self.frames.pop();
                if self.frames.is_empty() {
                    self.gap(0.6)?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn picture(&mut self, address: &str, description: &str) {
        let columns = self.table.as_ref().map_or(1, Table::column_count) as f32;
        let room =
            (self.width() / columns * if columns > 1.0 { 0.8 } else { 1.0 }, self.sheet.page.text_height() * 0.8);
        match self.pictures.get(&emphasis::plain(address), room, &mut self.sheet.document) {
            Ok(picture) => self.inline.picture(picture),
            Err(cause) => {
                self.warnings.insert(format!("the picture {address:.200} is left out: {cause}"));
                self.inline.text(&format!("[{}]", if description.is_empty() { "picture" } else { description }));
            }
        }
    }

    fn heading(&mut self, level: HeadingLevel) -> Result<()> {
        self.inline.unstyle();
        let pieces = self.inline.take();
        self.title.get_or_insert_with(|| pieces.iter().map(|piece| piece.text.as_str()).collect());
        let spans = inline::spans(&pieces);
        let mut strips = self.lines(Paragraph { line_spacing: 1.3, ..Paragraph::plain(&spans) }, 0.0)?;
        if level == HeadingLevel::H1 {
            strips.push(Strip::rule(Rule { thickness: 0.75, color: LINE }, self.indent(), self.width()));
        }
        for mut strip in strips {
            strip.keep_with_next = true;
            self.place(strip)?;
        }
        self.gap(0.45)
    }

    fn code_block(&mut self) -> Result<()> {
        let (code, size) = (emphasis::plain(&self.verbatim.take().unwrap_or_default()), self.sheet.body.size * 0.85);
        let spans = [Span::text(code.trim_end_matches(['\n', '\r']), TextStyle::plain(MONO, size))];
        let paragraph = Paragraph { line_spacing: 1.3, tab_interval: Some(2.4 * size), ..Paragraph::plain(&spans) };
        let mut top = Strip::blank(size / 2.0);
        top.keep_with_next = true;
        for strip in
            [vec![top], self.lines(paragraph, size * 0.7)?, vec![Strip::blank(size / 2.0)]].into_iter().flatten()
        {
            self.place(strip.on_band(self.indent(), self.width(), SHADE))?;
        }
        self.gap(0.7)
    }

    fn html_block(&mut self) -> Result<()> {
        let html = self.verbatim.take().unwrap_or_default();
        let html = html.trim();
        if inline::is_comment(html) || inline::is_break(html) {
            return Ok(());
        } else if html.lines().next().is_some_and(habits::is_page_break) {
            // Without a blank line after it, what follows has become part of the block.
            let lines = Vec::from_iter(html.lines());
            return lines.split(|line| habits::is_page_break(line)).skip(1).try_for_each(|page| {
                self.sheet.document.end_page()?;
                self.markdown(&page.join("\n"))
            });
        }
        self.warnings.insert("HTML is printed as it is written; use Markdown in its place".into());
        self.inline.text(html);
        self.flush().and_then(|()| self.gap(0.6))
    }

    /// Places the text that has gathered.
    fn flush(&mut self) -> Result<()> {
        let pieces = self.inline.take();
        let spans = inline::spans(&pieces);
        let Sheet { align, line_spacing, .. } = self.sheet;
        let lines = self.lines(Paragraph { align, line_spacing, ..Paragraph::plain(&spans) }, 0.0)?;
        lines.into_iter().try_for_each(|line| self.place(line))
    }

    fn lines(&mut self, paragraph: Paragraph<'_>, padding: f32) -> Result<Vec<Strip>> {
        let paragraph = Paragraph { indent: self.indent() + padding, ..paragraph };
        Ok(self.sheet.document.lay_out(&paragraph, self.sheet.page.text_width() - padding)?)
    }

    /// With the markers that wait for a line, and the bars of the quotations around it.
    fn place(&mut self, mut strip: Strip) -> Result<()> {
        let Sheet { body, line_spacing, .. } = self.sheet;
        for (marker, right) in std::mem::take(&mut self.markers) {
            let spans = [Span::text(&marker, body)];
            let paragraph = Paragraph { align: Align::Right, line_spacing, ..Paragraph::plain(&spans) };
            let width = self.sheet.page.text_width();
            let lines = self.sheet.document.lay_out(&paragraph, width)?;
            strip = strip.beside(Strip::stack(lines), right - 0.45 * body.size - width);
        }
        self.place_bare(strip)
    }

    fn place_bare(&mut self, mut strip: Strip) -> Result<()> {
        let size = self.sheet.body.size;
        for (_, indent) in self.frames.iter().take(64).filter(|(frame, _)| matches!(frame, Frame::Quote)) {
            strip = strip.on_band(indent - size, size / 4.0, LINE);
        }
        Ok(self.sheet.document.place(strip)?)
    }

    /// In ems.
    fn gap(&mut self, height: f32) -> Result<()> {
        self.place_bare(Strip::gap(height * self.sheet.body.size))
    }

    fn enter_item(&mut self, marker: String) {
        self.enter(Frame::Item, (0.56 * marker.chars().count() as f32 + 0.3).max(2.0));
        self.markers.push((marker, self.indent()));
    }

    /// Nesting never takes more than half of the line.
    fn enter(&mut self, frame: Frame, ems: f32) {
        let indent = (self.indent() + ems * self.sheet.body.size).min(self.sheet.page.text_width() / 2.0);
        self.frames.push((frame, indent));
    }

    fn indent(&self) -> f32 {
        self.frames.last().map_or(0.0, |(_, indent)| *indent)
    }

    fn width(&self) -> f32 {
        self.sheet.page.text_width() - self.indent()
    }
}
