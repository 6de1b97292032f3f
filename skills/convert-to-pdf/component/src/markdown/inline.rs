//! Gathers the styled text of one block.

use typeset::{Color, LinkId, Picture, Span, TextStyle};

use super::emphasis::is_wide;

pub(super) const BOLD: &str = "LiberationSans-Bold";
pub(super) const MONO: &str = "LiberationMono-Regular";
const LINK: Color = [9, 85, 190];
const CODE: Color = [150, 30, 70];

pub(super) struct Piece {
    pub text: String,
    style: TextStyle,
    picture: Option<Picture>,
}

pub(super) struct Inline {
    pieces: Vec<Piece>,
    style: TextStyle,
    outer_styles: Vec<TextStyle>,
    /// Whether the source's line has ended since the last piece.
    has_break: bool,
}

impl Inline {
    pub fn new(style: TextStyle) -> Self {
        Self { pieces: Vec::new(), style, outer_styles: Vec::new(), has_break: false }
    }

    /// Holds until [`Inline::unstyle`].
    pub fn restyle(&mut self, change: impl FnOnce(&mut TextStyle)) {
        self.outer_styles.push(self.style);
        change(&mut self.style);
    }

    pub fn unstyle(&mut self) {
        self.style = self.outer_styles.pop().unwrap_or(self.style);
    }

    /// One that a reader cannot follow, such as to another file, is plain text.
    pub fn link(&mut self, link: Option<LinkId>) {
        self.restyle(|style| {
            *style = link.map_or(*style, |_| TextStyle { link, color: LINK, underline: true, ..*style })
        });
    }

    pub fn text(&mut self, text: &str) {
        if std::mem::take(&mut self.has_break)
            && let Some(last) = self.pieces.last_mut()
            && !(last.text.ends_with(is_wide) && text.starts_with(is_wide))
        {
            let style = TextStyle { underline: last.style.underline && self.style.underline, ..last.style };
            self.pieces.push(Piece { text: " ".into(), style, picture: None });
        }
        match self.pieces.last_mut().filter(|last| last.style == self.style && last.picture.is_none()) {
            Some(last) => last.text += text,
            None => self.pieces.push(Piece { text: text.into(), style: self.style, picture: None }),
        }
    }

    pub fn soft_break(&mut self) {
        self.has_break = true;
    }

    pub fn code(&mut self, code: &str) {
        self.restyle(|style| {
            *style =
                TextStyle { font: MONO, size: style.size * 0.92, color: style.link.map_or(CODE, |_| LINK), ..*style };
        });
        self.text(code);
        self.unstyle();
    }

    /// Most of what looks like a tag in prose is text, such as `Vec<String>`.
    pub fn html(&mut self, tag: &str) {
        if !is_comment(tag) {
            self.text(if is_break(tag) { "\n" } else { tag });
        }
    }

    pub fn picture(&mut self, picture: Picture) {
        self.text("");
        self.pieces.push(Piece { text: String::new(), style: self.style, picture: Some(picture) });
    }

    pub fn take(&mut self) -> Vec<Piece> {
        self.has_break = false;
        std::mem::take(&mut self.pieces)
    }
}

pub(super) fn spans(pieces: &[Piece]) -> Vec<Span<'_>> {
    pieces.iter().map(|Piece { text, style, picture }| Span { text, style: *style, picture: *picture }).collect()
}

/// Only the sans font has a bold one. The others are thickened.
pub(super) fn embolden(style: &mut TextStyle) {
    style.bold = true;
    if style.font.starts_with("LiberationSans") {
        style.font = BOLD;
    }
}

pub(super) fn is_comment(html: &str) -> bool {
    html.starts_with("<!--") && html.find("-->").is_some_and(|at| at + 3 == html.len())
}

pub(super) fn is_break(html: &str) -> bool {
    ["<br>", "<br/>", "<br />"].iter().any(|tag| html.eq_ignore_ascii_case(tag))
}
