//! A paragraph's number, indents, spacing and borders.

use docx::{Node, Word};
use typeset::{Align, Paragraph, Span, Strip};
use wasm_skill_sdk::Result;

use crate::properties::{Properties, number};
use crate::render::{Flow, Renderer};
use crate::runs::{Piece, Runs};

/// The height of a single-spaced line of Arial, in ems.
const SINGLE_SPACING: f32 = 1.15;
const TAB_INTERVAL: f32 = 36.0;

impl<'a> Renderer<'a> {
    pub fn paragraph(&mut self, node: Node<'a, 'a>, width: f32, flow: &mut Flow<'a>) -> Result<()> {
        let style_id = node.child("pPr").and_then(|own| own.value("pStyle"));
        let styles =
            [self.styles.lineage("paragraph", style_id), self.table_style.clone(), self.styles.defaults.clone()];
        let styles = styles.concat();
        let mut properties = self.properties("pPr", std::iter::once(node).chain(styles.iter().copied()));

        let list = properties.inside("numPr");
        let mut runs = Runs::new(styles, width);
        if let Some(id) = list.value("numId").filter(|id| *id != "0") {
            let depth = list.value("ilvl").and_then(|depth| depth.parse().ok()).unwrap_or(0);
            if let Some(label) = self.numbering.next(id, depth, &mut self.beyond) {
                // The list's indents yield to whatever names the list, and beat all that this inherits.
                let namer = properties.0.iter().position(|each| each.child("numPr").is_some()).unwrap_or(0);
                properties.0.splice(namer + 1..namer + 1, label.level.child("pPr"));
                self.label(label, node, &mut runs);
            } else {
                self.beyond.note("a list whose numbering cannot be found has no numbers");
            }
        }
        self.runs(node, &mut runs)?;
        let mark = [Span::text("", self.mark_style(node, &runs))];

        let is_tight = properties.is_on("contextualSpacing");
        let same_style = flow.last_style.replace((style_id, is_tight)).filter(|(last, _)| *last == style_id);
        if same_style.is_some_and(|(_, was_tight)| was_tight) {
            flow.space = 0.0;
        }
        if properties.is_on("pageBreakBefore") {
            flow.break_page();
        }
        let space = |side| properties.length("spacing", side).unwrap_or(0.0);
        flow.add_space(if is_tight && same_style.is_some() { 0.0 } else { space("before") });

        let pages: Vec<_> = runs.pieces.split(|piece| matches!(piece, Piece::PageBreak)).collect();
        for (index, pieces) in pages.iter().enumerate() {
            if index > 0 {
                flow.break_page();
            }
            let mut spans: Vec<_> = pieces.iter().filter_map(Piece::span).collect();
            if spans.is_empty() && pages.len() == 1 {
                spans.extend(mark);
            }
            flow.strips.extend(self.lines(&spans, &properties, width)?);
        }
        flow.space = space("after");
        if properties.first("sectPr").is_some_and(|section| section.value("type") != Some("continuous")) {
            flow.break_page();
        }
        Ok(())
    }

    fn lines(&mut self, spans: &[Span], properties: &Properties<'a>, width: f32) -> Result<Vec<Strip>> {
        let side = |names: [&str; 2]| names.iter().find_map(|name| properties.length("ind", name)).unwrap_or(0.0);
        let (indent, right) =
            (side(["left", "start"]).min(width * 0.75), width - side(["right", "end"]).min(width * 0.2));
        let em = spans.first().map_or(0.0, |span| span.style.size);
        let first_line = properties.inside("ind").0.into_iter().find_map(|indents| first_line_indent(indents, em));
        let line = properties.length("spacing", "line").filter(|line| *line > 0.0);
        let (line_spacing, least_line_height) = match (line, properties.get("spacing", "lineRule")) {
            (Some(height), Some("exact")) => (1.0, height),
            (Some(height), Some("atLeast")) => (SINGLE_SPACING, height),
            // Single spacing is written as twelve points.
            (multiple, _) => (SINGLE_SPACING * multiple.unwrap_or(12.0) / 12.0, 0.0),
        };
        let paragraph = Paragraph {
            spans,
            align: match properties.value("jc") {
                Some("center") => Align::Center,
                Some("right" | "end") => Align::Right,
                Some("both" | "distribute") => Align::Justify,
                _ => Align::Left,
            },
            line_spacing,
            least_line_height,
            indent,
            first_line_indent: first_line.unwrap_or(0.0),
            tab_interval: Some(TAB_INTERVAL),
        };
        let mut lines = self.document.lay_out(&paragraph, right)?;

        let borders = properties.inside("pBdr");
        let [top, bottom] = ["top", "bottom"].map(|side| {
            let rule = Strip::rule(borders.border(side)??, indent, right - indent);
            Some([Strip::gap(borders.get(side, "space").and_then(number).unwrap_or(0.0).clamp(0.0, 31.0)), rule])
        });
        lines.splice(..0, top.into_iter().flatten().rev());
        lines.extend(bottom.into_iter().flatten());
        if ["left", "right", "between"].iter().any(|side| borders.border(side).flatten().is_some()) {
            self.beyond.note("a paragraph has borders only above and below it");
        }

        let (count, keeps_lines) = (lines.len(), properties.is_on("keepLines"));
        for (index, line) in lines.iter_mut().enumerate() {
            // Neither the first line nor the last stands alone on a page.
            line.keep_with_next = match count - index {
                1 => properties.is_on("keepNext"),
                left => keeps_lines || index == 0 || left == 2,
            };
        }
        Ok(lines)
    }
}

/// Chinese documents give it in hundredths of a character.
fn first_line_indent<'a>(indents: Node<'a, 'a>, em: f32) -> Option<f32> {
    let length = |name| indents.get(name).and_then(crate::properties::points);
    let characters = indents.get("firstLineChars").and_then(number).filter(|count| (1.0..5000.0).contains(count));
    length("hanging").map(|hanging| -hanging).or(characters.map(|count| count / 100.0 * em)).or(length("firstLine"))
}
