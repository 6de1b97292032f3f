//! The text of a Word, PowerPoint or Excel file, as lines that a diff can compare.
//!
//! A guest may have written the file and this runs natively, so it is one pass over a bounded amount of XML.

use std::collections::HashMap;
use std::io::{Cursor, Read};
use std::path::Path;

use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};
use zip::ZipArchive;

/// Of the file, of all the XML that is unpacked from it, and of its text.
pub(super) const MAX_BYTES: u64 = 64 << 20;

const EXTENSIONS: [&str; 9] = ["docm", "docx", "dotx", "potx", "pptm", "pptx", "xlsm", "xlsx", "xltx"];
const WORD_PARTS: [&str; 5] = ["word/header", "word/footer", "word/footnotes", "word/endnotes", "word/comments"];

pub(super) fn is_office_file(path: &Path) -> bool {
    path.extension().is_some_and(|extension| EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)))
}

/// `None` if it is no such file, is damaged or is too large.
pub(super) fn text(bytes: &[u8]) -> Option<String> {
    let mut package = Package { archive: ZipArchive::new(Cursor::new(bytes)).ok()?, room: MAX_BYTES };
    let has = |part: &str| package.archive.index_for_name(part).is_some();
    if has("word/document.xml") {
        package.document()
    } else if has("ppt/presentation.xml") {
        package.presentation()
    } else {
        package.workbook()
    }
}

struct Package<'a> {
    archive: ZipArchive<Cursor<&'a [u8]>>,
    room: u64,
}

enum Token<'a> {
    Open(&'a str, &'a BytesStart<'a>),
    Text(&'a str),
    Close(&'a str),
}

impl Package<'_> {
    fn document(&mut self) -> Option<String> {
        let mut text = self.paragraphs("word/document.xml")?;
        let names = self.archive.file_names().flatten().map(|name| name.into_owned());
        let mut others: Vec<_> = names.filter(|name| WORD_PARTS.iter().any(|start| name.starts_with(start))).collect();
        others.sort();
        for part in others {
            let lines = self.paragraphs(&part)?;
            if !lines.is_empty() {
                text += &format!("[{}]\n{lines}", part.trim_start_matches("word/").trim_end_matches(".xml"));
            }
        }
        Some(text)
    }

    fn presentation(&mut self) -> Option<String> {
        let mut text = String::new();
        for (index, (_, slide)) in self.listed_parts("ppt/presentation.xml", "sldId")?.into_iter().enumerate() {
            text += &format!("[slide {}]\n{}", index + 1, self.paragraphs(&slide)?);
            let related = self.relationships(&slide).unwrap_or_default();
            if let Some(notes) = related.into_values().find(|part| part.contains("notesSlides/")) {
                text += &format!("[notes]\n{}", self.paragraphs(&notes)?);
            }
        }
        Some(text)
    }

    /// A line for each cell, with its formula if it has one.
    fn workbook(&mut self) -> Option<String> {
        let sheets = self.listed_parts("xl/workbook.xml", "sheet")?;
        let (shared, mut text) = (self.shared_strings().unwrap_or_default(), String::new());
        for (sheet, part) in sheets {
            let (mut address, mut is_shared) = (String::new(), false);
            let (mut element, mut value, mut formula) = (String::new(), String::new(), String::new());
            self.scan(&part, |token| match token {
                Token::Open("c", cell) => {
                    address = attribute(cell, "r").unwrap_or_default();
                    is_shared = attribute(cell, "t").is_some_and(|kind| kind == "s");
                }
                Token::Open(name, _) => name.clone_into(&mut element),
                Token::Text(piece) if element == "v" || element == "t" => value += piece,
                Token::Text(piece) if element == "f" => formula += piece,
                Token::Close("c") if text.len() as u64 <= MAX_BYTES => {
                    let string = value.parse().ok().and_then(|index: usize| shared.get(index)).filter(|_| is_shared);
                    match (string.unwrap_or(&value).replace('\n', "\\n"), formula.as_str()) {
                        (value, "") if value.is_empty() => {}
                        (value, "") => text += &format!("{sheet}!{address}: {value}\n"),
                        (value, _) if value.is_empty() => text += &format!("{sheet}!{address}: ={formula}\n"),
                        (value, _) => text += &format!("{sheet}!{address}: ={formula} ({value})\n"),
                    }
                    (value, formula) = Default::default();
                }
                Token::Close(_) => element.clear(),
                Token::Text(_) => {}
            })?;
        }
        (text.len() as u64 <= MAX_BYTES).then_some(text)
    }

    fn shared_strings(&mut self) -> Option<Vec<String>> {
        let (mut strings, mut is_text, mut is_phonetic) = (Vec::new(), false, false);
        self.scan("xl/sharedStrings.xml", |token| match token {
            Token::Open("si", _) => strings.push(String::new()),
            Token::Open("rPh", _) | Token::Close("rPh") => is_phonetic = !is_phonetic,
            Token::Open(name, _) => is_text = name == "t" && !is_phonetic,
            Token::Text(piece) => strings.last_mut().filter(|_| is_text).into_iter().for_each(|last| *last += piece),
            Token::Close(_) => is_text = false,
        })?;
        Some(strings)
    }

    /// A line for each paragraph that has text. What is marked as deleted is left out.
    fn paragraphs(&mut self, part: &str) -> Option<String> {
        let (mut text, mut is_text) = (String::new(), false);
        self.scan(part, |token| match token {
            // Tab stops have this name too, and attributes.
            Token::Open("tab", tab) if tab.attributes().next().is_none() => text.push('\t'),
            Token::Open("br", _) | Token::Close("p") if !text.is_empty() && !text.ends_with('\n') => text.push('\n'),
            Token::Open(name, _) => is_text = name == "t",
            Token::Text(piece) if is_text => text += piece,
            _ => is_text = false,
        })?;
        Some(text)
    }

    /// The name and the part of each `element` in `index`, in the order that the user sees.
    fn listed_parts(&mut self, index: &str, element: &str) -> Option<Vec<(String, String)>> {
        let (mut related, mut parts) = (self.relationships(index)?, Vec::new());
        self.scan(index, |token| {
            let Token::Open(name, entry) = token else { return };
            let mut ids = entry.attributes().flatten().filter(|it| it.key.as_ref().ends_with(":id"));
            if let Some(part) = ids.find_map(|id| related.remove(id.value.as_ref()).filter(|_| name == element)) {
                parts.push((attribute(entry, "name").unwrap_or_default(), part));
            }
        })?;
        Some(parts)
    }

    /// The parts that `part` refers to, by id.
    fn relationships(&mut self, part: &str) -> Option<HashMap<String, String>> {
        let (folder, name) = part.rsplit_once('/')?;
        let mut related = HashMap::new();
        self.scan(&format!("{folder}/_rels/{name}.rels"), |token| {
            if let Token::Open("Relationship", entry) = token
                && let Some((id, target)) = attribute(entry, "Id").zip(attribute(entry, "Target"))
            {
                related.insert(id, super::path::tidy(&super::path::join(folder, &target))[1..].to_owned());
            }
        })?;
        Some(related)
    }

    fn scan(&mut self, part: &str, mut visit: impl FnMut(Token)) -> Option<()> {
        let mut bytes = Vec::new();
        self.archive.by_name(part).ok()?.take(self.room + 1).read_to_end(&mut bytes).ok()?;
        self.room = self.room.checked_sub(bytes.len() as u64)?;
        let xml = encoding_rs::UTF_8.decode(&bytes).0;
        let mut reader = Reader::from_str(&xml);
        reader.config_mut().expand_empty_elements = true;
        loop {
            match reader.read_event().ok()? {
                Event::Start(start) => visit(Token::Open(start.local_name().as_ref(), &start)),
                Event::End(end) => visit(Token::Close(end.local_name().as_ref())),
                Event::Text(text) => visit(Token::Text(&text)),
                Event::CData(text) => visit(Token::Text(&text)),
                Event::GeneralRef(name) => visit(Token::Text(&unescape(&format!("&{};", &*name)))),
                Event::Eof => return Some(()),
                _ => {}
            }
        }
    }
}

fn attribute(element: &BytesStart, name: &str) -> Option<String> {
    Some(unescape(&element.try_get_attribute(name).ok()??.value))
}

fn unescape(text: &str) -> String {
    quick_xml::escape::unescape(text).map_or_else(|_| text.into(), Into::into)
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    fn package(parts: &[(&str, &str)]) -> Vec<u8> {
        let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
        for (name, xml) in parts {
            zip.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
            zip.write_all(xml.as_bytes()).unwrap();
        }
        zip.finish().unwrap().into_inner()
    }

    #[test]
    fn a_document_gives_its_paragraphs_however_they_are_split_into_runs() {
        let body = "<w:p><w:r><w:t>Fish </w:t></w:r><w:r><w:t>&amp; ch&#105;ps</w:t><w:tab/><w:t>5</w:t></w:r></w:p>\
                    <w:p/><w:p><w:del><w:delText>gone</w:delText></w:del><w:t>汉字</w:t></w:p>";
        let file = package(&[("word/document.xml", body), ("word/footer1.xml", "<w:p><w:t>Page</w:t></w:p>")]);
        assert_eq!(text(&file).unwrap(), "Fish & chips\t5\n汉字\n[footer1]\nPage\n");
    }

    #[test]
    fn slides_come_in_the_order_in_which_they_are_shown() {
        let file = package(&[
            ("ppt/presentation.xml", r#"<p:sldId id="1" r:id="b"/><p:sldId id="2" r:id="a"/>"#),
            (
                "ppt/_rels/presentation.xml.rels",
                r#"<Relationship Id="a" Target="slides/1.xml"/><Relationship Id="b" Target="/ppt/slides/2.xml"/>"#,
            ),
            ("ppt/slides/1.xml", "<a:p><a:t>Last</a:t></a:p>"),
            ("ppt/slides/2.xml", "<a:p><a:t>First</a:t></a:p>"),
            ("ppt/slides/_rels/2.xml.rels", r#"<Relationship Id="n" Target="../notesSlides/1.xml"/>"#),
            ("ppt/notesSlides/1.xml", "<a:p><a:t>Smile</a:t></a:p>"),
        ]);
        assert_eq!(text(&file).unwrap(), "[slide 1]\nFirst\n[notes]\nSmile\n[slide 2]\nLast\n");
    }

    #[test]
    fn a_workbook_gives_its_cells_and_formulas() {
        let cells = r#"<c r="A1" t="s"><v>1</v></c><c r="B1"><v>1</v></c><c r="C1"/>
                       <c r="D1"><f>B1*2</f><v>2</v></c><c r="E1" t="inlineStr"><is><t>own</t></is></c>"#;
        let file = package(&[
            ("xl/workbook.xml", r#"<sheet name="P&amp;L" r:id="a"/>"#),
            ("xl/_rels/workbook.xml.rels", r#"<Relationship Id="a" Target="worksheets/1.xml"/>"#),
            ("xl/sharedStrings.xml", "<si><t>no</t></si><si><r><t>To</t></r><r><t>tal</t></r></si>"),
            ("xl/worksheets/1.xml", cells),
        ]);
        assert_eq!(text(&file).unwrap(), "P&L!A1: Total\nP&L!B1: 1\nP&L!D1: =B1*2 (2)\nP&L!E1: own\n");
    }

    #[test]
    fn what_is_damaged_has_no_text() {
        assert_eq!(text(b"PK"), None);
        assert_eq!(text(&package(&[("word/document.xml", "<w:p></w:r>")])), None);
    }
}
