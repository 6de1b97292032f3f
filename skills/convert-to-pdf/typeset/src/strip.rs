//! What is laid out but not yet on a page.

use std::rc::Rc;

use crate::lines::Item;
use crate::{Color, LinkId, Picture};

/// A band across the page that no page break divides, such as a line of text or a table's row.
#[derive(Clone, Default)]
pub struct Strip {
    /// Keeps it on the page of the next strip, if a page can hold them.
    pub keep_with_next: bool,
    /// Is repeated above it when it starts a page, as a table's heading is.
    pub heading: Option<Rc<Strip>>,
    pub(crate) height: f32,
    pub(crate) is_gap: bool,
    /// With their distances from the left and from the top.
    pub(crate) marks: Vec<(f32, f32, Mark)>,
}

#[derive(Clone)]
pub(crate) enum Mark {
    /// Glyphs of one font and style. Its position is on the baseline, and that of the others at their top.
    Text(Vec<Item>),
    Picture(Picture),
    Fill {
        width: f32,
        height: f32,
        color: Color,
    },
    Link {
        width: f32,
        height: f32,
        link: LinkId,
    },
}

/// A solid line.
#[derive(Clone, Copy, Debug)]
pub struct Rule {
    /// How thick it is.
    pub thickness: f32,
    /// Its colour.
    pub color: Color,
}

impl Strip {
    /// Space between other strips, which is dropped at a page break.
    pub fn gap(height: f32) -> Self {
        Self { is_gap: true, ..Self::blank(height) }
    }

    /// A horizontal line.
    pub fn rule(Rule { thickness, color }: Rule, left: f32, width: f32) -> Self {
        let mut strip = Self::blank(thickness);
        strip.mark(left, 0.0, Mark::Fill { width, height: thickness, color });
        strip
    }

    /// One strip of several, from top to bottom.
    pub fn stack(strips: impl IntoIterator<Item = Self>) -> Self {
        let mut stack = Self::default();
        for strip in strips {
            let height = strip.height;
            stack.overlay(strip, 0.0, stack.height);
            stack.height += height;
        }
        stack
    }

    /// How high it is.
    pub fn height(&self) -> f32 {
        self.height
    }

    /// With a colour behind a part of it, over its whole height.
    #[must_use]
    pub fn on_band(mut self, left: f32, width: f32, color: Color) -> Self {
        // The overlap keeps viewers from showing a seam between strips.
        self.marks.insert(0, (left, 0.0, Mark::Fill { width, height: self.height + 0.3, color }));
        self
    }

    /// With `other` drawn at its top, moved right by `left`.
    #[must_use]
    pub fn beside(mut self, other: Self, left: f32) -> Self {
        self.overlay(other, left, 0.0);
        self
    }

    /// Space that stays at a page break.
    pub fn blank(height: f32) -> Self {
        Self { height, ..Self::default() }
    }

    pub(crate) fn mark(&mut self, left: f32, top: f32, mark: Mark) {
        self.marks.push((left, top, mark));
    }

    pub(crate) fn overlay(&mut self, other: Self, left: f32, top: f32) {
        self.marks.extend(other.marks.into_iter().map(|(x, y, mark)| (left + x, top + y, mark)));
    }
}

pub(crate) fn total_height(strips: &[Strip]) -> f32 {
    strips.iter().map(Strip::height).sum()
}
