//! Walks the paragraphs and tables of a body, a header or a cell.

use std::collections::BTreeMap;

use docx::{Node, Package, Word};
use typeset::{Document, ImageId, Strip};
use wasm_skill_sdk::Result;

use crate::beyond::{Beyond, TRACKED_CHANGES};
use crate::numbering::Numbering;
use crate::properties::Properties;
use crate::styles::Styles;

pub struct Renderer<'a> {
    pub package: &'a Package,
    pub document: Document,
    pub styles: Styles<'a>,
    pub numbering: Numbering<'a>,
    pub beyond: Beyond,
    /// The parts that the current one links to, by id.
    pub links: BTreeMap<String, String>,
    /// By part. None for one that cannot be shown.
    pub images: BTreeMap<String, Option<ImageId>>,
    /// The page's number and the count of pages, while a header or a footer is drawn.
    pub page_numbers: Option<(usize, usize)>,
    /// The most that a picture or an unbroken row may take of a page.
    pub most_height: f32,
    /// The style of the table around the current paragraph, and those that it is based on.
    pub table_style: Vec<Node<'a, 'a>>,
}

/// Strips from top to bottom.
#[derive(Default)]
pub struct Flow<'a> {
    /// What came before each page break.
    pub finished: Vec<Vec<Strip>>,
    pub strips: Vec<Strip>,
    /// The space that the last paragraph wants below it.
    pub space: f32,
    /// The last paragraph's style, and whether it wants no space before another of that style.
    pub last_style: Option<(Option<&'a str>, bool)>,
}

impl Flow<'_> {
    /// Of the space below one paragraph and that above the next, the larger counts.
    pub fn add_space(&mut self, above_next: f32) {
        let gap = Strip::gap(std::mem::take(&mut self.space).max(above_next).max(0.0));
        // Only a page break that nobody asked for drops it.
        let is_kept = self.strips.is_empty() && gap.height() > 0.0;
        self.strips.push(if is_kept { Strip::stack([gap]) } else { gap });
    }

    pub fn break_page(&mut self) {
        self.space = 0.0;
        self.finished.push(std::mem::take(&mut self.strips));
    }

    /// For a place that has no page breaks.
    pub fn into_strips(mut self) -> Vec<Strip> {
        self.add_space(0.0);
        self.finished.into_iter().flatten().chain(self.strips).collect()
    }
}

impl<'a> Renderer<'a> {
    /// Makes `part` the one whose links pictures follow.
    pub fn enter(&mut self, part: &str) -> Result<()> {
        self.links = self.package.relationships(part)?.into_iter().map(|link| (link.id, link.part)).collect();
        Ok(())
    }

    pub fn flow(&mut self, container: Node<'a, 'a>, width: f32) -> Result<Flow<'a>> {
        let mut flow = Flow::default();
        for node in self.contents(container) {
            match node.name() {
                "p" => self.paragraph(node, width, &mut flow)?,
                "tbl" => self.table(node, width, &mut flow)?,
                _ => self.beyond.content(node),
            }
        }
        Ok(flow)
    }

    /// The children of `parent`, with what only wraps others replaced by those.
    pub fn contents(&mut self, parent: Node<'a, 'a>) -> Vec<Node<'a, 'a>> {
        let mut contents = Vec::new();
        for node in parent.children() {
            if matches!(node.name(), "ins" | "moveTo" | "del" | "moveFrom") {
                self.beyond.note(TRACKED_CHANGES);
            }
            match node.name() {
                "sdt" | "sdtContent" | "customXml" | "smartTag" | "hyperlink" | "ins" | "moveTo" => {
                    contents.extend(self.contents(node));
                }
                "del" | "moveFrom" => {}
                _ => contents.push(node),
            }
        }
        contents
    }

    /// The children called `name` of each owner. What they hold beyond the subset is noted.
    pub fn properties(&mut self, name: &str, owners: impl IntoIterator<Item = Node<'a, 'a>>) -> Properties<'a> {
        let nodes: Vec<_> = owners.into_iter().filter_map(|owner| owner.child(name)).collect();
        nodes.iter().for_each(|node| self.beyond.properties(*node));
        Properties(nodes)
    }
}
