//! Breaks text into lines, by the Unicode line breaking algorithm.

use unicode_linebreak::{BreakOpportunity, linebreaks};
use unicode_normalization::UnicodeNormalization;

use crate::fonts::Glyph;
use crate::{Error, Fonts, Paragraph, Picture, TextStyle};

/// In ems: eight columns of a monospaced font.
const TAB_STOP: f32 = 4.8;
/// Forgives the rounding errors in a sum of advances.
const SLACK: f32 = 0.01;
/// Stands for a picture in the text. Lines may break on either side of it.
const OBJECT: char = '\u{fffc}';

/// Glyphs that fit side by side, without trailing white space.
pub(crate) struct Line<'a> {
    pub items: &'a [Item],
    /// How far from the paragraph's indent it starts.
    pub start: f32,
    /// The largest font size.
    pub size: f32,
    /// Whether it ends because the next word does not fit.
    pub is_full: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Item {
    pub character: char,
    pub glyph: Glyph,
    pub style: TextStyle,
    /// Is drawn in place of the glyph.
    pub picture: Option<Picture>,
    pub advance: f32,
}

impl Item {
    fn is_blank(&self) -> bool {
        matches!(self.character, ' ' | '\t')
    }
}

/// Hands each line to `emit`. A word wider than `width` is cut.
pub(crate) fn wrap(
    paragraph: &Paragraph,
    width: f32,
    fonts: &mut Fonts,
    emit: impl FnMut(Line) -> Result<(), Error>,
) -> Result<(), Error> {
    let Paragraph { spans, first_line_indent: start, tab_interval, .. } = *paragraph;
    let mut text = String::new();
    let mut starts = Vec::new();
    for span in spans {
        starts.push(text.len());
        // Composed accents have glyphs of their own. We do not hyphenate, so soft hyphens must not offer breaks.
        text.extend(span.text.nfc().filter(|&character| character != '\u{ad}'));
        text.extend(span.picture.map(|_| OBJECT));
    }
    let Some(mut style) = spans.first().map(|span| span.style) else { return Ok(()) };
    let mut filler =
        Filler { width: width + SLACK, tab_interval, items: Vec::new(), start, used: start, last_break: None, emit };
    let mut breaks = linebreaks(&text).peekable();
    for (offset, character) in text.char_indices() {
        match breaks.next_if(|&(at, _)| at == offset) {
            Some((_, BreakOpportunity::Mandatory)) => filler.end_line(None, style)?,
            Some((_, BreakOpportunity::Allowed)) => filler.allow_break(),
            None => {}
        }
        let span = &spans[starts.partition_point(|&start| start <= offset) - 1];
        style = span.style;
        if !is_invisible(character) {
            let picture = span.picture.filter(|_| character == OBJECT);
            let glyph =
                fonts.glyph(if character == '\t' || picture.is_some() { ' ' } else { character }, style.font)?;
            let advance = picture.map_or(glyph.advance * style.size, |picture| picture.width);
            filler.push(Item { character, glyph, style, picture, advance })?;
        }
    }
    filler.end_line(None, style)
}

/// Line ends, zero-width spaces and joiners, direction marks, variation selectors and the byte-order mark.
fn is_invisible(character: char) -> bool {
    matches!(
        character,
        '\n'..='\r' | '\u{85}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{206f}'
            | '\u{fe00}'..='\u{fe0f}' | '\u{feff}'
    )
}

/// The line being filled.
struct Filler<Emit> {
    width: f32,
    tab_interval: Option<f32>,
    items: Vec<Item>,
    start: f32,
    used: f32,
    /// How many items lie before the last place where the line may break.
    last_break: Option<usize>,
    emit: Emit,
}

impl<Emit: FnMut(Line) -> Result<(), Error>> Filler<Emit> {
    fn allow_break(&mut self) {
        // A break straight after the indentation would only leave an empty line.
        if self.last_break.is_some() || !self.items.iter().all(Item::is_blank) {
            self.last_break = Some(self.items.len());
        }
    }

    fn push(&mut self, mut item: Item) -> Result<(), Error> {
        if item.character == '\t' {
            let interval = self.tab_interval.unwrap_or(TAB_STOP * item.style.size);
            // In a hanging first line, the first stop is where the other lines start.
            let stop = (((self.used + SLACK) / interval).floor() + 1.0).max(0.0) * interval;
            item.advance = stop - self.used;
        }
        if item.is_blank() && self.used > self.width {
            return Ok(());
        }
        while !item.is_blank() && self.used + item.advance > self.width {
            if self.items.is_empty() && self.start <= 0.0 {
                return Err(Error::NoRoom);
            }
            self.end_line(Some(self.last_break.unwrap_or(self.items.len())), item.style)?;
        }
        self.items.push(item);
        self.used += item.advance;
        Ok(())
    }

    /// Emits the items before `wrap_at`, or all. `style` gives an empty line its height.
    fn end_line(&mut self, wrap_at: Option<usize>, style: TextStyle) -> Result<(), Error> {
        let count = wrap_at.unwrap_or(self.items.len());
        // Underlined blanks are a line to sign on.
        let shows = |item: &Item| !item.is_blank() || (item.style.underline && wrap_at.is_none());
        let items = &self.items[..self.items[..count].iter().rposition(shows).map_or(0, |last| last + 1)];
        let size = items.iter().map(|item| item.style.size).reduce(f32::max).unwrap_or(style.size);
        (self.emit)(Line { items, start: self.start, size, is_full: wrap_at.is_some() })?;
        self.items.drain(..count);
        self.start = 0.0;
        self.used = total_advance(&self.items);
        self.last_break = None;
        Ok(())
    }
}

pub(crate) fn total_advance(items: &[Item]) -> f32 {
    items.iter().map(|item| item.advance).sum()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Span;

    const MONO: TextStyle = TextStyle::plain("LiberationMono-Regular", 10.0);

    fn fonts() -> Fonts {
        Fonts::new("../assets/fonts".into(), &["DejaVuSans-Symbols", "DroidSansFallback"])
    }

    /// Wraps in a width of `columns` Latin letters.
    fn wrapped(texts: &[&str], columns: u8, fonts: &mut Fonts) -> Result<Vec<String>, Error> {
        let spans: Vec<_> = texts.iter().map(|text| Span::text(text, MONO)).collect();
        let mut lines = Vec::new();
        wrap(&Paragraph::plain(&spans), f32::from(columns) * 6.002, fonts, |line| {
            lines.push(line.items.iter().map(|item| item.character).collect());
            Ok(())
        })?;
        Ok(lines)
    }

    fn lines(text: &str, columns: u8) -> Vec<String> {
        wrapped(&[text], columns, &mut fonts()).unwrap()
    }

    #[test]
    fn breaks_between_words_and_after_hyphens() {
        assert_eq!(lines("one two   three well-known", 7), ["one two", "three", "well-", "known"]);
        assert_eq!(lines("pay 10\u{a0}kg", 7), ["pay", "10\u{a0}kg"]);
    }

    #[test]
    fn cuts_a_word_that_fills_a_line() {
        assert_eq!(lines("a bcdefghij", 4), ["a", "bcde", "fghi", "j"]);
        assert_eq!(lines("  abcdef", 4), ["  ab", "cdef"]);
    }

    #[test]
    fn chinese_punctuation_never_starts_a_line() {
        assert_eq!(lines("你好世界，再见", 7), ["你好世", "界，再见"]);
    }

    #[test]
    fn every_kind_of_line_end_counts_once() {
        assert_eq!(lines("\u{feff}a\r\nb\rc\n\nd\n", 9), ["a", "b", "c", "", "d"]);
    }

    #[test]
    fn a_tab_reaches_the_next_stop() {
        assert_eq!(lines("abc\tde", 10), ["abc\tde"]);
        assert_eq!(lines("abc\tdef", 10), ["abc", "def"]);
    }

    #[test]
    fn a_word_stays_whole_across_spans() {
        assert_eq!(wrapped(&["a bc", "", "de"], 5, &mut fonts()).unwrap(), ["a", "bcde"]);
    }

    #[test]
    fn a_character_wider_than_the_line_is_an_error() {
        assert!(matches!(wrapped(&["字"], 1, &mut fonts()), Err(Error::NoRoom)));
    }

    #[test]
    fn reads_a_font_only_when_a_character_needs_it() {
        let mut fonts = fonts();
        wrapped(&["Cafe\u{301} “Ωμέγα” Жук"], 80, &mut fonts).unwrap();
        assert_eq!(fonts.loaded.len(), 1);
        wrapped(&["字"], 80, &mut fonts).unwrap();
        assert_eq!(fonts.loaded.len(), 3);
    }

    #[test]
    fn notes_what_it_cannot_show() {
        let mut fonts = fonts();
        wrapped(&["✓\u{fe0f} 🦀 א \u{1b}"], 80, &mut fonts).unwrap();
        assert_eq!(Vec::from_iter(fonts.missing), ['\u{1b}', 'א', '🦀']);
    }
}
