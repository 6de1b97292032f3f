//! The text inside a paragraph, and how it looks.

use docx::{Node, Word};
use typeset::{Picture, Span, TextStyle};
use wasm_skill_sdk::Result;

use crate::numbering::Label;
use crate::properties::{Properties, color, number};
use crate::render::Renderer;

/// Liberation Sans has the same widths as these.
const OWN_FONTS: [&str; 3] = ["Arial", "Helvetica", "Liberation Sans"];

pub enum Piece {
    Text(String, TextStyle),
    Picture(Picture, TextStyle),
    PageBreak,
}

impl Piece {
    pub fn span(&self) -> Option<Span<'_>> {
        match self {
            Self::Text(text, style) => Some(Span::text(text, *style)),
            &Self::Picture(picture, style) => Some(Span { text: "", style, picture: Some(picture) }),
            Self::PageBreak => None,
        }
    }
}

/// One paragraph's pieces, as they are read.
pub struct Runs<'a> {
    pub pieces: Vec<Piece>,
    /// What the paragraph's runs inherit from.
    styles: Vec<Node<'a, 'a>>,
    width: f32,
    /// The code of the field that is open, such as `PAGE`.
    field: String,
    /// Whether the field's stored result has been replaced.
    field_is_shown: bool,
}

impl<'a> Runs<'a> {
    pub fn new(styles: Vec<Node<'a, 'a>>, width: f32) -> Self {
        Self { pieces: Vec::new(), styles, width, field: String::new(), field_is_shown: false }
    }

    fn start_field(&mut self, code: &str) {
        (self.field, self.field_is_shown) = (code.into(), false);
    }
}

impl<'a> Renderer<'a> {
    pub fn runs(&mut self, parent: Node<'a, 'a>, runs: &mut Runs<'a>) -> Result<()> {
        for node in self.contents(parent) {
            match node.name() {
                "r" => self.run(node, runs)?,
                "fldSimple" => {
                    runs.start_field(node.get("instr").unwrap_or(""));
                    self.runs(node, runs)?;
                    self.show_field(self.mark_style(parent, runs), runs);
                    runs.start_field("");
                }
                _ => self.beyond.content(node),
            }
        }
        Ok(())
    }

    pub fn label(&self, label: Label<'a>, paragraph: Node<'a, 'a>, runs: &mut Runs<'a>) {
        let style = TextStyle { underline: false, ..quiet_style([Some(label.level), paragraph.child("pPr")], runs) };
        runs.pieces.push(Piece::Text(label.text, style));
    }

    /// The look of the paragraph's end, which gives an empty one its height.
    pub fn mark_style(&self, paragraph: Node<'a, 'a>, runs: &Runs<'a>) -> TextStyle {
        quiet_style([None, paragraph.child("pPr")], runs)
    }

    fn run(&mut self, run: Node<'a, 'a>, runs: &mut Runs<'a>) -> Result<()> {
        let named = self.styles.lineage("character", run.child("rPr").and_then(|own| own.value("rStyle")));
        let properties = self.properties("rPr", [run].into_iter().chain(named).chain(runs.styles.iter().copied()));
        if properties.is_on("vanish") {
            return Ok(());
        }
        let style = text_style(&properties);
        for node in run.children() {
            let text = match (node.name(), node.get("type").or(node.get("fldCharType"))) {
                ("t", _) if self.show_field(style, runs) => continue,
                ("t", _) => {
                    self.check_font(&properties);
                    let text = node.text().unwrap_or("").replace('\n', " ");
                    if properties.is_on("caps") { text.to_uppercase() } else { text }
                }
                ("br", Some("page")) => {
                    runs.pieces.push(Piece::PageBreak);
                    continue;
                }
                ("br" | "cr", _) => "\n".into(),
                ("tab", _) => "\t".into(),
                ("noBreakHyphen", _) => "-\u{2060}".into(),
                ("drawing", _) => {
                    runs.pieces.extend(self.picture(node, runs.width).map(|picture| Piece::Picture(picture, style)));
                    continue;
                }
                ("instrText", _) => {
                    runs.field += node.text().unwrap_or("");
                    continue;
                }
                ("fldChar", Some("separate")) => continue,
                ("fldChar", _) => {
                    self.show_field(style, runs);
                    runs.start_field("");
                    continue;
                }
                _ => {
                    self.beyond.content(node);
                    continue;
                }
            };
            if !text.is_empty() {
                runs.pieces.push(Piece::Text(text, style));
            }
        }
        Ok(())
    }

    /// Whether the open field is a page number, which this shows once. Other fields keep the result that Word stored.
    fn show_field(&self, style: TextStyle, runs: &mut Runs) -> bool {
        let number = match (runs.field.split_whitespace().next(), self.page_numbers) {
            (Some("PAGE"), Some((page, _))) => page,
            (Some("NUMPAGES" | "SECTIONPAGES"), Some((_, count))) => count,
            _ => return false,
        };
        if !std::mem::replace(&mut runs.field_is_shown, true) {
            runs.pieces.push(Piece::Text(number.to_string(), style));
        }
        true
    }

    fn check_font(&mut self, properties: &Properties<'a>) {
        let named = |fonts: Node<'a, 'a>| fonts.get("asciiTheme").map(|_| "of the theme").or(fonts.get("ascii"));
        let font = properties.inside("rFonts").0.into_iter().find_map(named);
        if let Some(font) = font.filter(|font| !OWN_FONTS.contains(font)) {
            self.beyond.note(format!("the font {font} is replaced by Liberation Sans"));
        }
    }
}

/// For what has no text of the author's, so that its formatting is not worth a warning.
fn quiet_style<'a>(owners: [Option<Node<'a, 'a>>; 2], runs: &Runs<'a>) -> TextStyle {
    let owners = owners.into_iter().flatten().chain(runs.styles.iter().copied());
    text_style(&Properties(owners.collect()).inside("rPr"))
}

fn text_style(properties: &Properties) -> TextStyle {
    let bold = properties.is_on("b");
    TextStyle {
        font: if bold { "LiberationSans-Bold" } else { "LiberationSans-Regular" },
        size: properties.value("sz").and_then(number).map_or(10.0, |half_points| (half_points / 2.0).clamp(1.0, 400.0)),
        bold,
        italic: properties.is_on("i"),
        underline: properties.is_on("u"),
        strike: properties.is_on("strike"),
        color: properties.value("color").and_then(color).unwrap_or_default(),
        link: None,
    }
}
