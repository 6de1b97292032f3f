//! Formatting, which an element has itself or inherits.

use docx::{Node, Word};
use typeset::{Color, Rule};

/// No length in a document is sensibly larger, in points.
const MAX_LENGTH: f32 = 2000.0;

/// Elements such as `pPr`, with the one that wins first.
#[derive(Clone, Default)]
pub struct Properties<'a>(pub Vec<Node<'a, 'a>>);

impl<'a> Properties<'a> {
    /// The same, for a property that has children of its own.
    pub fn inside(&self, name: &str) -> Self {
        Self(self.0.iter().filter_map(|node| node.child(name)).collect())
    }

    pub fn first(&self, name: &str) -> Option<Node<'a, 'a>> {
        self.0.iter().find_map(|node| node.child(name))
    }

    pub fn get(&self, name: &str, attribute: &str) -> Option<&'a str> {
        self.0.iter().find_map(|node| node.child(name)?.get(attribute))
    }

    pub fn value(&self, name: &str) -> Option<&'a str> {
        self.get(name, "val")
    }

    pub fn is_on(&self, name: &str) -> bool {
        self.first(name).is_some_and(|node| !matches!(node.get("val"), Some("0" | "false" | "off" | "none")))
    }

    pub fn length(&self, name: &str, attribute: &str) -> Option<f32> {
        points(self.get(name, attribute)?)
    }

    /// The border of this name, if it is set: to a line, or to none.
    pub fn border(&self, name: &str) -> Option<Option<Rule>> {
        let node = self.first(name)?;
        let thickness = (node.get("sz").and_then(number).unwrap_or(4.0) / 8.0).clamp(0.25, 12.0);
        let color = node.get("color").and_then(color).unwrap_or_default();
        Some(self.is_on(name).then_some(Rule { thickness, color }).filter(|_| node.get("val") != Some("nil")))
    }
}

pub fn number(text: &str) -> Option<f32> {
    text.parse().ok().filter(|number: &f32| number.is_finite())
}

/// Word counts in twentieths of a point.
pub fn points(text: &str) -> Option<f32> {
    let points = text.strip_suffix("pt").map_or_else(|| Some(number(text)? / 20.0), number)?;
    Some(points.clamp(-MAX_LENGTH, MAX_LENGTH))
}

pub fn color(hex: &str) -> Option<Color> {
    let [_, red, green, blue] = u32::from_str_radix(hex, 16).ok()?.to_be_bytes();
    Some([red, green, blue])
}
