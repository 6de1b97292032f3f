//! Tables: column widths, cells that span columns, borders and backgrounds.

use std::rc::Rc;

use docx::{Node, Word};
use typeset::{Cell, Sides, Strip};
use wasm_skill_sdk::Result;

use crate::properties::{Properties, color, points};
use crate::render::{Flow, Renderer};

/// Word's own limit.
const MAX_COLUMNS: usize = 63;
/// Word's padding at the sides of a cell, where nothing sets one.
const SIDE_PADDING: f32 = 5.4;

struct Table<'a> {
    properties: Properties<'a>,
    /// Where each column starts, and then where the last one ends.
    edges: Vec<f32>,
}

impl<'a> Renderer<'a> {
    pub fn table(&mut self, node: Node<'a, 'a>, width: f32, flow: &mut Flow<'a>) -> Result<()> {
        let style = self.styles.lineage("table", node.child("tblPr").and_then(|own| own.value("tblStyle")));
        if style.iter().any(|style| style.child("tblStylePr").is_some()) {
            self.beyond.note("a table style's special rows and columns look like the others");
        }
        let properties = self.properties("tblPr", std::iter::once(node).chain(style.iter().copied()));
        let rows = self.only("tr", node);
        let table = Table { edges: edges(node, &rows, &properties, width), properties };
        let outer_style = std::mem::replace(&mut self.table_style, style);

        flow.add_space(0.0);
        flow.last_style = None;
        let (mut heading, mut in_heading) = (None::<Rc<Strip>>, true);
        for (index, &row) in rows.iter().enumerate() {
            let own = self.properties("trPr", [row]);
            let cells = self.cells(row, &own, &table, (index == 0, index + 1 == rows.len()))?;
            let stays =
                cells.first().and_then(|cell| cell.content.iter().rev().nth(1)).is_some_and(|line| line.keep_with_next);
            // A row that may break across pages does so only if that saves much space.
            let most_height = if own.is_on("cantSplit") { self.most_height } else { self.most_height / 3.0 };
            let mut strips = typeset::row(cells, own.length("trHeight", "val").unwrap_or(0.0), most_height);
            in_heading &= own.is_on("tblHeader");
            for strip in &mut strips {
                strip.keep_with_next = stays || in_heading;
                strip.heading = heading.clone().filter(|_| !in_heading);
            }
            if in_heading && index < 3 {
                heading = Some(Rc::new(Strip::stack(heading.as_deref().into_iter().chain(&strips).cloned())));
            }
            flow.strips.extend(strips);
        }
        self.table_style = outer_style;
        Ok(())
    }

    fn cells(
        &mut self,
        row: Node<'a, 'a>,
        own: &Properties,
        table: &Table<'a>,
        (is_top, is_bottom): (bool, bool),
    ) -> Result<Vec<Cell>> {
        let (last_edge, mut cells) = (table.edges.len() - 1, Vec::new());
        let mut column = count(own.value("gridBefore"), 0);
        for node in self.only("tc", row) {
            let own = self.properties("tcPr", [node]);
            let end = (column + count(own.value("gridSpan"), 1).max(1)).min(last_edge);
            if column >= end {
                self.beyond.note("cells beyond a table's last column are left out");
                break;
            }
            let (own_padding, usual_padding) = (own.inside("tcMar"), table.properties.inside("tblCellMar"));
            let pad = |names: &[&str], usual| {
                let set = [&own_padding, &usual_padding]
                    .into_iter()
                    .find_map(|set| names.iter().find_map(|name| set.length(name, "w")));
                set.unwrap_or(usual)
            };
            let padding = Sides {
                top: pad(&["top"], 0.0),
                right: pad(&["right", "end"], SIDE_PADDING),
                bottom: pad(&["bottom"], 0.0),
                left: pad(&["left", "start"], SIDE_PADDING),
            };
            let (own_borders, usual_borders) = (own.inside("tcBorders"), table.properties.inside("tblBorders"));
            let border = |names: &[&str], is_outer, inner| {
                let named = |set: &Properties| names.iter().find_map(|name| set.border(name));
                named(&own_borders)
                    .or(if is_outer { named(&usual_borders) } else { usual_borders.border(inner) })
                    .flatten()
            };
            let (left, width) = (table.edges[column], table.edges[end] - table.edges[column]);
            cells.push(Cell {
                content: self.flow(node, width - padding.left - padding.right)?.into_strips(),
                left,
                width,
                padding,
                borders: Sides {
                    top: border(&["top"], is_top, "insideH"),
                    right: border(&["right", "end"], end == last_edge, "insideV"),
                    bottom: border(&["bottom"], is_bottom, "insideH"),
                    left: border(&["left", "start"], column == 0, "insideV"),
                },
                shade: own.get("shd", "fill").and_then(color),
                drop: match own.value("vAlign") {
                    Some("center") => 0.5,
                    Some("bottom") => 1.0,
                    _ => 0.0,
                },
            });
            column = end;
        }
        Ok(cells)
    }

    /// The children called `name`. Any others are noted.
    fn only(&mut self, name: &str, parent: Node<'a, 'a>) -> Vec<Node<'a, 'a>> {
        let (wanted, others): (_, Vec<_>) = self.contents(parent).into_iter().partition(|node| node.name() == name);
        others.into_iter().for_each(|node| self.beyond.content(node));
        wanted
    }
}

fn count(text: Option<&str>, usual: usize) -> usize {
    text.and_then(|text| text.parse().ok()).unwrap_or(usual).min(MAX_COLUMNS)
}

fn edges<'a>(table: Node<'a, 'a>, rows: &[Node<'a, 'a>], properties: &Properties, room: f32) -> Vec<f32> {
    let grid = table.all("tblGrid").flat_map(|grid| grid.all("gridCol")).take(MAX_COLUMNS);
    let widths: Option<Vec<_>> = grid.map(|column| points(column.get("w")?).filter(|width| *width > 0.0)).collect();
    let widths = widths.filter(|widths| !widths.is_empty()).unwrap_or_else(|| {
        let columns = rows.iter().map(|row| row.all("tc").count()).max().unwrap_or(1).clamp(1, MAX_COLUMNS);
        vec![room / columns as f32; columns]
    });
    let total: f32 = widths.iter().sum();
    // A table may reach into the margins a little.
    let scale = if total > room * 1.15 { room / total } else { 1.0 };
    let left = match properties.value("jc") {
        Some("center") => (room - total * scale) / 2.0,
        Some("right" | "end") => room - total * scale,
        _ => properties.length("tblInd", "w").unwrap_or(0.0),
    };
    let ends = widths.iter().scan(left, |edge, width| {
        *edge += width * scale;
        Some(*edge)
    });
    std::iter::once(left).chain(ends).collect()
}
