//! Tables, whose columns are as wide as their content wants.

use std::rc::Rc;

use pulldown_cmark::Alignment;
use typeset::{Align, Cell, Paragraph, Rule, Sides};
use wasm_skill_sdk::{Result, bail};

use super::inline::{self, Piece};
use super::{LINE, Renderer, SHADE};
use crate::layout::Sheet;

/// Of the text's size.
pub(super) const SCALE: f32 = 0.9;
/// These are in ems.
const PADDING: f32 = 0.4;
const NARROWEST: f32 = 1.1;
/// A longer word, such as an address, may be cut for the other columns' sake.
const LONGEST_WORD: f32 = 12.0;

pub(super) struct Table {
    alignments: Vec<Alignment>,
    /// Row by row. The parser gives every row a cell for each column.
    cells: Vec<Vec<Piece>>,
}

pub(super) struct Column {
    left: f32,
    width: f32,
}

impl Table {
    pub fn new(alignments: Vec<Alignment>) -> Self {
        Self { alignments, cells: Vec::new() }
    }

    pub fn column_count(&self) -> usize {
        self.alignments.len().max(1)
    }

    pub fn add_cell(&mut self, pieces: Vec<Piece>) {
        self.cells.push(pieces);
    }

    /// Each gets room for its longest word if that can be, and what is left goes to those with the longest lines.
    pub fn columns(&self, sheet: &mut Sheet, mut left: f32, width: f32) -> Result<Vec<Column>> {
        let (em, count) = (sheet.body.size * SCALE, self.column_count());
        let room = width - count as f32 * 2.0 * PADDING * em;
        let narrowest = vec![NARROWEST * em; count];
        let (mut words, mut lines) = (narrowest.clone(), narrowest.clone());
        for (index, cell) in self.cells.iter().enumerate() {
            let (word, line) = sheet.document.measure(&inline::spans(cell))?;
            let longest = if cell.iter().any(|piece| piece.text.is_empty()) { f32::MAX } else { LONGEST_WORD * em };
            words[index % count] = words[index % count].max(word.min(longest));
            lines[index % count] = lines[index % count].max(line);
        }
        let sum = |widths: &[f32]| widths.iter().sum::<f32>();
        if sum(&narrowest) > room {
            bail!("a table of {count} columns is too wide: split it, or set style.landscape or a smaller font-size");
        }
        let (least, most) = if sum(&words) > room { (narrowest, words) } else { (words, lines) };
        let share = ((room - sum(&least)) / (sum(&most) - sum(&least))).min(1.0);
        let column = |(least, most): (&f32, &f32)| {
            let width = least + (most - least) * share + 2.0 * PADDING * em;
            left += width;
            Column { left: left - width, width }
        };
        Ok(least.iter().zip(&most).map(column).collect())
    }

    /// The first row is repeated on each page.
    pub fn lay_out(&self, columns: &[Column], renderer: &mut Renderer<'_>) -> Result<()> {
        let mut heading = None;
        for (number, row) in self.cells.chunks(columns.len()).enumerate() {
            let sheet = &mut renderer.sheet;
            let cell = |((pieces, column), alignment): ((&Vec<Piece>, _), _)| {
                cell(sheet, pieces, column, alignment, number == 0)
            };
            let cells = row.iter().zip(columns).zip(&self.alignments).map(cell).collect::<Result<_>>()?;
            let strips = typeset::row(cells, 1.7 * sheet.body.size * SCALE, sheet.page.text_height() / 2.0);
            let is_repeatable = number == 0 && strips.len() == 1;
            for mut strip in strips {
                (strip.keep_with_next, strip.heading) = (number == 0, heading.clone());
                heading = heading.or_else(|| is_repeatable.then(|| Rc::new(strip.clone())));
                renderer.place(strip)?;
            }
        }
        Ok(())
    }
}

fn cell(sheet: &mut Sheet, pieces: &[Piece], column: &Column, alignment: &Alignment, is_heading: bool) -> Result<Cell> {
    let align = match alignment {
        Alignment::None | Alignment::Left => Align::Left,
        Alignment::Center => Align::Center,
        Alignment::Right => Align::Right,
    };
    let (spans, side) = (inline::spans(pieces), PADDING * sheet.body.size * SCALE);
    let paragraph = Paragraph { align, line_spacing: 1.25, ..Paragraph::plain(&spans) };
    let rule = Some(Rule { thickness: 0.5, color: LINE });
    Ok(Cell {
        content: sheet.document.lay_out(&paragraph, column.width - 2.0 * side)?,
        left: column.left,
        width: column.width,
        padding: Sides { top: 0.6 * side, right: side, bottom: 0.6 * side, left: side },
        borders: Sides { top: rule, right: rule, bottom: rule, left: rule },
        shade: is_heading.then_some(SHADE),
        drop: 0.0,
    })
}
