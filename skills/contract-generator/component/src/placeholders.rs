//! Finds `{{placeholders}}` in one part of a Word file, and replaces them without touching the rest of its XML.
//!
//! Word cuts a paragraph into runs wherever it was edited or spell-checked, so a placeholder may lie in several.

use std::collections::BTreeMap;
use std::ops::Range;

use docx::{Node, Word};
use wasm_skill_sdk::Result;

use crate::questions::is_item;

const MAX_NAME_BYTES: usize = 200;

pub struct Part {
    pub name: String,
    xml: String,
    /// The prefix of Word's namespace, with its colon.
    pub prefix: String,
    /// The `t` elements that change, in order.
    edits: Vec<Edit>,
    /// The rows and paragraphs that are repeated for each item, in order. None holds another.
    repeated: Vec<Range<usize>>,
}

struct Edit {
    element: Range<usize>,
    pieces: Vec<Piece>,
}

enum Piece {
    Text(String),
    Placeholder(String),
}

/// Gives the XML for a placeholder, in the row of an item or outside any.
type Lookup<'a> = dyn FnMut(&str, Option<usize>) -> Result<String> + 'a;

impl Part {
    pub fn scan(name: &str, xml: &str, warnings: &mut Vec<String>) -> Result<Self> {
        let document = docx::parse(name, xml)?;
        let root = document.root_element();
        let prefix = root.tag_name().namespace().and_then(|namespace| root.lookup_prefix(namespace));
        let prefix = prefix.map(|prefix| format!("{prefix}:")).unwrap_or_default();

        // A text box puts paragraphs inside a paragraph, so each text goes to the nearest.
        let mut paragraphs: BTreeMap<usize, (Node, Vec<Node>)> = BTreeMap::new();
        for text in root.descendants().filter(|node| node.name() == "t") {
            if let Some(paragraph) = text.ancestors().find(|node| node.name() == "p") {
                paragraphs.entry(paragraph.range().start).or_insert((paragraph, Vec::new())).1.push(text);
            }
        }
        let (mut edits, mut repeated) = (Vec::new(), Vec::new());
        for (paragraph, texts) in paragraphs.values() {
            let found = scan_paragraph(texts, warnings);
            if found.iter().flat_map(Edit::placeholders).any(is_item) {
                repeated.push(paragraph.ancestors().find(|node| node.name() == "tr").unwrap_or(*paragraph).range());
            }
            edits.extend(found);
        }
        edits.sort_by_key(|edit| edit.element.start);
        repeated.sort_by_key(|range| range.start);
        repeated.dedup_by(|later, earlier| later.start < earlier.end);
        Ok(Self { name: name.into(), xml: xml.into(), prefix, edits, repeated })
    }

    pub fn placeholders(&self) -> impl Iterator<Item = &str> {
        self.edits.iter().flat_map(Edit::placeholders)
    }

    /// The part's new XML. What `lookup` gives is never searched for placeholders again.
    pub fn fill(&self, items: usize, lookup: &mut Lookup) -> Result<String> {
        let (mut filled, mut at) = (String::new(), 0);
        for range in &self.repeated {
            self.copy(at..range.start, None, lookup, &mut filled)?;
            for item in 0..items {
                self.copy(range.clone(), Some(item), lookup, &mut filled)?;
            }
            at = range.end;
        }
        self.copy(at..self.xml.len(), None, lookup, &mut filled)?;
        Ok(filled)
    }

    /// XML that shows `text` in a placeholder's place.
    pub fn text(&self, text: &str) -> String {
        let empty = |name| self.element(&format!("<{}{name}/>", self.prefix));
        docx::escape(text).replace('\n', &empty("br")).replace('\t', &empty("tab"))
    }

    /// XML that puts another child of the run in a placeholder's place.
    pub fn element(&self, xml: &str) -> String {
        format!("</{0}t>{xml}<{0}t xml:space=\"preserve\">", self.prefix)
    }

    fn copy(&self, range: Range<usize>, item: Option<usize>, lookup: &mut Lookup, filled: &mut String) -> Result<()> {
        let first = self.edits.partition_point(|edit| edit.element.start < range.start);
        let mut at = range.start;
        for edit in self.edits[first..].iter().take_while(|edit| edit.element.end <= range.end) {
            *filled += &format!("{}<{}t xml:space=\"preserve\">", &self.xml[at..edit.element.start], self.prefix);
            for piece in &edit.pieces {
                *filled += &match piece {
                    Piece::Text(text) => docx::escape(text),
                    Piece::Placeholder(name) => lookup(name, item)?,
                };
            }
            *filled += &format!("</{}t>", self.prefix);
            at = edit.element.end;
        }
        *filled += &self.xml[at..range.end];
        Ok(())
    }
}

impl Edit {
    fn placeholders(&self) -> impl Iterator<Item = &str> {
        self.pieces.iter().filter_map(|piece| if let Piece::Placeholder(name) = piece { Some(&**name) } else { None })
    }
}

/// A value takes the look of the run in which its placeholder starts.
fn scan_paragraph(texts: &[Node], warnings: &mut Vec<String>) -> Vec<Edit> {
    // A damaged file can nest these, which would make the edits overlap.
    let texts: Vec<_> = texts.iter().filter(|node| node.first_element_child().is_none()).collect();
    let joined: String = texts.iter().filter_map(|node| node.text()).collect();
    let spots = find(&joined);
    if joined.matches("{{").count().max(joined.matches("}}").count()) > spots.len() {
        let start: String = joined.chars().take(60).collect();
        warnings.push(format!("the paragraph that starts {start:?} has double braces that are not a placeholder"));
    }
    let mut spots = spots.into_iter().peekable();
    let (mut edits, mut at, mut end) = (Vec::new(), 0, 0);
    for node in texts {
        let starts_inside_one = at > end;
        end += node.text().map_or(0, str::len);
        let mut pieces = Vec::new();
        while let Some(spot) = spots.next_if(|spot| spot.start < end) {
            let name = joined[spot.start + 2..spot.end - 2].trim();
            pieces.extend([Piece::Text(joined[at..spot.start].into()), Piece::Placeholder(name.into())]);
            at = spot.end;
        }
        if starts_inside_one || !pieces.is_empty() {
            pieces.push(Piece::Text(joined[at.min(end)..end].into()));
            edits.push(Edit { element: node.range(), pieces });
        }
        at = at.max(end);
    }
    edits
}

/// Where the placeholders are, with their braces.
fn find(text: &str) -> Vec<Range<usize>> {
    let (mut spots, mut from) = (Vec::new(), 0);
    for (close, _) in text.match_indices("}}") {
        if let Some(open) = text[from..close].rfind("{{").map(|open| from + open) {
            let name = text[open + 2..close].trim();
            if (1..=MAX_NAME_BYTES).contains(&name.len()) && !name.contains(['{', '}']) {
                spots.push(open..close + 2);
            }
        }
        from = close + 2;
    }
    spots
}

#[cfg(test)]
mod tests {
    use super::*;

    const NAMESPACE: &str = "http://schemas.openxmlformats.org/wordprocessingml/2006/main";

    /// Fills a paragraph of these runs with `<NAME>`, and gives the text of each run.
    fn filled(runs: &[&str], warnings: &mut Vec<String>) -> Vec<String> {
        let runs: String = runs.iter().map(|run| format!("<x:r><x:t>{run}</x:t></x:r>")).collect();
        let part = Part::scan("part", &format!("<x:p xmlns:x='{NAMESPACE}'>{runs}</x:p>"), warnings).unwrap();
        let xml = part.fill(0, &mut |name, _| Ok(part.text(&format!("<{name}>")))).unwrap();
        let document = docx::parse("part", &xml).unwrap();
        document.descendants().filter(|node| node.name() == "t").map(|node| node.text().unwrap_or("").into()).collect()
    }

    #[test]
    fn a_placeholder_may_be_cut_anywhere() {
        let text = "a {{ one }}{{买方}} b";
        let cuts: Vec<_> = (0..=text.len()).filter(|&at| text.is_char_boundary(at)).collect();
        for (index, &first) in cuts.iter().enumerate() {
            for &second in &cuts[index..] {
                let runs = [&text[..first], &text[first..second], &text[second..]];
                assert_eq!(filled(&runs, &mut Vec::new()).concat(), "a <one><买方> b", "{runs:?}");
            }
        }
    }

    #[test]
    fn the_text_around_a_placeholder_stays_in_its_runs() {
        assert_eq!(filled(&["A &amp; {", "{na", "me}} b", "c"], &mut Vec::new()), ["A & <name>", "", " b", "c"]);
    }

    #[test]
    fn a_mistyped_placeholder_is_kept_and_reported() {
        let mut warnings = Vec::new();
        assert_eq!(filled(&["{{a} and {{b}}"], &mut warnings), ["{{a} and <b>"]);
        assert_eq!(warnings.len(), 1);
    }
}
