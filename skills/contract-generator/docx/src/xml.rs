//! Reading WordprocessingML.

use roxmltree::{Document, Node};
use wasm_skill_sdk::{Context, Result, bail};

/// Transitional, which nearly every file is, and strict.
const NAMESPACES: [&str; 2] = [
    "http://schemas.openxmlformats.org/wordprocessingml/2006/main",
    "http://purl.oclc.org/ooxml/wordprocessingml/main",
];
/// Bounds the readers' recursion. Tables nest three elements at a time.
const MAX_DEPTH: usize = 100;

/// Parses the text of a part.
pub fn parse<'a>(part: &str, text: &'a str) -> Result<Document<'a>> {
    let document = Document::parse(text).context(format_args!("the Word file's {part} is damaged"))?;
    if document.descendants().any(|node| node.ancestors().nth(MAX_DEPTH).is_some()) {
        bail!("the Word file's {part} nests more than {MAX_DEPTH} elements deep: simplify it");
    }
    Ok(document)
}

/// Makes text safe inside an element or a quoted attribute.
pub fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

/// Looks at an element by local names, as a file may bind Word's namespace to any prefix.
pub trait Word<'a>: Sized {
    /// Its local name, or nothing if it is not one of Word's own elements.
    fn name(self) -> &'a str;
    /// Its children of this name.
    fn all(self, name: &str) -> impl Iterator<Item = Self>;
    /// An attribute in any namespace.
    fn get(self, attribute: &str) -> Option<&'a str>;
    /// The first element at any depth and in any namespace.
    fn find(self, name: &str) -> Option<Self>;

    /// Its first child of this name.
    fn child(self, name: &str) -> Option<Self> {
        self.all(name).next()
    }

    /// The `val` of a child.
    fn value(self, name: &str) -> Option<&'a str> {
        self.child(name)?.get("val")
    }
}

impl<'a> Word<'a> for Node<'a, 'a> {
    fn name(self) -> &'a str {
        let tag = self.tag_name();
        if tag.namespace().is_some_and(|namespace| NAMESPACES.contains(&namespace)) { tag.name() } else { "" }
    }

    fn all(self, name: &str) -> impl Iterator<Item = Self> {
        self.children().filter(move |child| child.name() == name)
    }

    fn get(self, attribute: &str) -> Option<&'a str> {
        self.attributes().find(|each| each.name() == attribute).map(|found| found.value())
    }

    fn find(self, name: &str) -> Option<Self> {
        self.descendants().find(|node| node.tag_name().name() == name)
    }
}
