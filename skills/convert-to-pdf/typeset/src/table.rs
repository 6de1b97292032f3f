//! Puts cells side by side.

use std::collections::VecDeque;

use crate::strip::{Mark, total_height};
use crate::{Color, Rule, Sides, Strip};

/// About how high the pieces of a row are that may break across pages.
const SLICE_HEIGHT: f32 = 100.0;

/// One cell of a table's row.
pub struct Cell {
    /// What it holds, laid out for its width without the padding.
    pub content: Vec<Strip>,
    /// Its distance from the left margin.
    pub left: f32,
    /// Its width, with the padding.
    pub width: f32,
    /// The space around the content.
    pub padding: Sides<f32>,
    /// The lines around it.
    pub borders: Sides<Option<Rule>>,
    /// Its background.
    pub shade: Option<Color>,
    /// The share of the spare height that lies above the content, from 0 to 1.
    pub drop: f32,
}

/// Lays out a row as one strip, or as several if its content is higher than `most_height`.
pub fn row(mut cells: Vec<Cell>, least_height: f32, most_height: f32) -> Vec<Strip> {
    let mut rests: Vec<VecDeque<Strip>> = Vec::new();
    let mut highest = least_height.min(most_height);
    for cell in &mut cells {
        cell.content.insert(0, Strip::blank(cell.padding.top));
        cell.content.push(Strip::blank(cell.padding.bottom));
        highest = highest.max(total_height(&cell.content));
        rests.push(std::mem::take(&mut cell.content).into());
    }
    if highest <= most_height {
        return vec![slice(&cells, rests.into_iter().map(Strip::stack).collect(), highest, (true, true))];
    }
    let mut slices = Vec::new();
    while !rests.iter().all(VecDeque::is_empty) {
        let contents: Vec<_> = rests.iter_mut().map(take_slice).collect();
        let height = contents.iter().map(Strip::height).fold(0.0, f32::max);
        slices.push(slice(&cells, contents, height, (slices.is_empty(), rests.iter().all(VecDeque::is_empty))));
    }
    slices
}

fn take_slice(rest: &mut VecDeque<Strip>) -> Strip {
    let mut height = 0.0;
    let next = || if height < SLICE_HEIGHT { rest.pop_front().inspect(|strip| height += strip.height) } else { None };
    Strip::stack(std::iter::from_fn(next))
}

fn slice(cells: &[Cell], contents: Vec<Strip>, height: f32, (is_first, is_last): (bool, bool)) -> Strip {
    let mut strip = Strip::blank(height);
    for (cell, content) in cells.iter().zip(contents) {
        if let Some(color) = cell.shade {
            strip.mark(cell.left, 0.0, Mark::Fill { width: cell.width, height, color });
        }
        let top = if is_first && is_last { (height - content.height) * cell.drop } else { 0.0 };
        strip.overlay(content, cell.left + cell.padding.left, top);
    }
    // Last, so that no neighbour's background covers them.
    for &Cell { left, width, borders, .. } in cells {
        let edges = [
            (borders.top.filter(|_| is_first), left, 0.0, width, 0.0),
            (borders.bottom.filter(|_| is_last), left, height, width, 0.0),
            (borders.left, left, 0.0, 0.0, height),
            (borders.right, left + width, 0.0, 0.0, height),
        ];
        for (rule, x, y, width, height) in edges {
            if let Some(Rule { thickness, color }) = rule {
                let line = Mark::Fill { width: width + thickness, height: height + thickness, color };
                strip.mark(x - thickness / 2.0, y - thickness / 2.0, line);
            }
        }
    }
    strip
}
