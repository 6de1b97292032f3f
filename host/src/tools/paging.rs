//! Keeps results small enough for a model's context, and lets it read on.

/// The most text that one result carries, apart from the notes after it.
pub(super) const PAGE_BYTES: usize = 30_000;

/// A place in a text. Both count from 1, and columns count characters.
#[derive(Clone, Copy)]
pub(super) struct Position {
    pub line: usize,
    pub column: usize,
}

impl Position {
    pub fn of(text: &str, offset: usize) -> Self {
        let before = &text[..offset];
        let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
        Self { line: before.matches('\n').count() + 1, column: before[line_start..].chars().count() + 1 }
    }

    pub fn as_arguments(self) -> String {
        match self.column {
            1 => format!("offset={}", self.line),
            column => format!("offset={} column={column}", self.line),
        }
    }
}

/// The part of `text` that starts at `from`, and a note on how to get the rest.
pub(super) fn page(text: &str, from: Position, max_lines: Option<usize>) -> Result<String, String> {
    let mut pager = Pager::new(from, max_lines);
    pager.take(text);
    pager.finish()
}

/// Makes a [`page`] of a text that comes in pieces, and keeps no more than that.
pub(super) struct Pager {
    from: Position,
    max_lines: usize,
    /// How far it has come on the way to `from`.
    reached: Position,
    /// From there on: a little more than a page, if there is that much.
    kept: String,
    newlines: usize,
    ends_inside_line: bool,
}

impl Pager {
    pub fn new(from: Position, max_lines: Option<usize>) -> Self {
        let (reached, max_lines) = (Position { line: 1, column: 1 }, max_lines.unwrap_or(usize::MAX));
        Self { from, max_lines, reached, kept: String::new(), newlines: 0, ends_inside_line: false }
    }

    pub fn take(&mut self, piece: &str) {
        if !piece.is_empty() {
            self.newlines += memchr::memchr_iter(b'\n', piece.as_bytes()).count();
            self.ends_inside_line = !piece.ends_with('\n');
        }
        let rest = self.skip(piece).unwrap_or_default();
        let room = (PAGE_BYTES + 1).saturating_sub(self.kept.len());
        self.kept += &rest[..rest.ceil_char_boundary(room)];
    }

    /// What `piece` has from the wanted place on.
    fn skip<'a>(&mut self, mut piece: &'a str) -> Option<&'a str> {
        while self.reached.line < self.from.line {
            piece = piece.split_once('\n')?.1;
            self.reached.line += 1;
        }
        let mut characters = piece.chars();
        while self.reached.line == self.from.line && self.reached.column < self.from.column {
            match characters.next()? {
                '\n' => self.reached.line += 1,
                _ => self.reached.column += 1,
            }
        }
        (self.reached.line == self.from.line).then_some(characters.as_str())
    }

    pub fn finish(self) -> Result<String, String> {
        let (from, total) = (self.from, self.newlines + usize::from(self.ends_inside_line));
        if total == 0 {
            return Ok("[It is empty.]".to_owned());
        } else if from.line > total {
            return Err(format!("There is no line {}: the last is {total}.", from.line));
        } else if self.kept.is_empty() {
            return Err(format!("Line {} has no column {}.", from.line, from.column));
        }
        let wanted: usize = self.kept.split_inclusive('\n').take(self.max_lines).map(str::len).sum();
        let shown = head(&self.kept[..wanted], PAGE_BYTES);
        if shown.len() == self.kept.len() {
            return Ok(self.kept);
        }
        let next = match Position::of(shown, shown.len()) {
            Position { line: 1, column } => Position { line: from.line, column: from.column + column - 1 },
            Position { line, column } => Position { line: from.line + line - 1, column },
        };
        Ok(format!("{shown}\n[Cut here, of {total} lines. Read on with {}.]", next.as_arguments()))
    }
}

/// At most `bytes` from the start, in whole lines unless the first is too long.
pub(super) fn head(text: &str, bytes: usize) -> &str {
    if text.len() <= bytes {
        return text;
    }
    let head = &text[..text.floor_char_boundary(bytes)];
    head.rfind('\n').map_or(head, |newline| &head[..=newline])
}

#[cfg(test)]
mod tests {
    use super::*;

    const START: Position = Position { line: 1, column: 1 };

    #[test]
    fn following_the_notes_gives_back_the_whole_text() {
        let note =
            regex::Regex::new(r"\n\[Cut here, of \d+ lines. Read on with offset=(\d+)(?: column=(\d+))?.\]$").unwrap();
        let text = format!("{}{}\r\nend", "a line\n".repeat(9_000), "汉é".repeat(20_000));
        for max_lines in [None, Some(4_000)] {
            let (mut whole, mut next) = (String::new(), Some(START));
            while let Some(from) = next {
                let page = page(&text, from, max_lines).unwrap();
                assert!(page.len() < PAGE_BYTES + 100);
                next = note.captures(&page).map(|found| Position {
                    line: found[1].parse().unwrap(),
                    column: found.get(2).map_or(1, |column| column.as_str().parse().unwrap()),
                });
                whole += &note.replace(&page, "");
            }
            assert!(whole == text);
        }
    }

    #[test]
    fn pieces_give_the_same_page_as_the_whole() {
        let text = "a\n\n汉é\r\nlast";
        for (line, column) in (1..6).flat_map(|line| (1..7).map(move |column| (line, column))) {
            let mut pager = Pager::new(Position { line, column }, Some(2));
            text.split("").for_each(|piece| pager.take(piece));
            assert_eq!(pager.finish(), page(text, Position { line, column }, Some(2)));
        }
    }

    #[test]
    fn a_place_past_the_end_is_an_error() {
        assert_eq!(
            page("a\nb\n", Position { line: 3, ..START }, None).unwrap_err(),
            "There is no line 3: the last is 2."
        );
        assert_eq!(page("a", Position { column: 9, ..START }, None).unwrap_err(), "Line 1 has no column 9.");
    }
}
