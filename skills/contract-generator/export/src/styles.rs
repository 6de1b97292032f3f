//! Named styles, and what they inherit.

use std::collections::BTreeMap;

use docx::{Node, Word};

/// Ends a cycle of styles that are based on one another.
const MAX_ANCESTORS: usize = 16;

#[derive(Default)]
pub struct Styles<'a> {
    by_id: BTreeMap<&'a str, Node<'a, 'a>>,
    /// The style of an element that names none, by the type of style.
    usual: BTreeMap<&'a str, Node<'a, 'a>>,
    /// `pPrDefault` and `rPrDefault`.
    pub defaults: Vec<Node<'a, 'a>>,
}

impl<'a> Styles<'a> {
    pub fn new(root: Node<'a, 'a>) -> Self {
        let usual = root.all("style").filter(|style| matches!(style.get("default"), Some("1" | "true")));
        Self {
            by_id: root.all("style").filter_map(|style| Some((style.get("styleId")?, style))).collect(),
            usual: usual.filter_map(|style| Some((style.get("type")?, style))).collect(),
            defaults: root.all("docDefaults").flat_map(|defaults| defaults.children()).collect(),
        }
    }

    /// A style and those that it is based on. `kind` is `paragraph`, `character` or `table`.
    pub fn lineage(&self, kind: &str, id: Option<&str>) -> Vec<Node<'a, 'a>> {
        let first = id.and_then(|id| self.by_id.get(id)).or(self.usual.get(kind)).copied();
        let base = |style: &Node<'a, 'a>| self.by_id.get(style.value("basedOn")?).copied();
        std::iter::successors(first, base).take(MAX_ANCESTORS).collect()
    }
}
