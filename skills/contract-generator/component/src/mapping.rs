//! The field mapping: a CSV file that gives each field its labels, type and default.

use std::collections::BTreeMap;
use std::path::Path;

use csv::{ReaderBuilder, StringRecord, Trim};
use encoding_rs::Encoding;
use wasm_skill_sdk::{Context, Result, bail};

use crate::{Field, Kind, Language};

const MAX_MIB: u64 = 1;
const COLUMNS: [&str; 7] = ["field", "label", "label_zh", "type", "required", "default", "default_zh"];
/// Excel picks one by the region, and by the kind of file that it saves.
const DELIMITERS: [u8; 3] = *b",;\t";

/// What the mappings say of one field.
#[derive(Clone)]
pub struct Definition {
    pub name: String,
    pub kind: Kind,
    /// Whether the skill's own mapping gave it, so that an image's default is one of the skill's files.
    pub is_bundled: bool,
    /// In English and in Chinese, as is `defaults`.
    labels: [String; 2],
    defaults: [String; 2],
    required: bool,
}

impl Definition {
    /// For a placeholder that no mapping knows.
    pub fn unmapped(name: &str, kind: Kind) -> Self {
        let (labels, defaults) = Default::default();
        Self { name: name.into(), kind, is_bundled: false, labels, defaults, required: true }
    }

    pub fn describe(&self, language: Language) -> Field {
        let pick = |[english, chinese]: &[String; 2]| {
            let preferred = (language == Language::Zh).then_some(chinese);
            preferred.into_iter().chain([english]).find(|text| !text.is_empty()).cloned()
        };
        Field {
            name: self.name.clone(),
            label: pick(&self.labels).unwrap_or_else(|| self.name.clone()),
            kind: self.kind,
            default: pick(&self.defaults).or_else(|| (!self.required).then(String::new)),
        }
    }
}

/// One spelling for a name, whatever its letter case, separators and apostrophes.
pub fn key(name: &str) -> String {
    let words = name.split(|c: char| c.is_whitespace() || "_-".contains(c)).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("_").to_lowercase().replace('’', "'")
}

#[derive(Default)]
pub struct Mapping {
    /// By the key of the name.
    definitions: BTreeMap<String, Definition>,
    /// From the key of a label to that of the name.
    labels: BTreeMap<String, String>,
}

impl Mapping {
    /// The field with this name or label.
    pub fn get(&self, name: &str) -> Option<&Definition> {
        let key = key(name);
        self.definitions.get(&key).or_else(|| self.definitions.get(self.labels.get(&key)?))
    }

    /// The first file is the skill's own. The rows of a later one replace those for the same field.
    pub fn read(&mut self, path: &Path, encoding: Option<&str>, warnings: &mut Vec<String>) -> Result<()> {
        let bytes = docx::read_file(path, MAX_MIB)?;
        self.add(&bytes, encoding, warnings).context(format_args!("cannot use the mapping {}", path.display()))
    }

    fn add(&mut self, bytes: &[u8], encoding: Option<&str>, warnings: &mut Vec<String>) -> Result<()> {
        if bytes.starts_with(b"PK\x03\x04") {
            bail!("it is a workbook: save it as \"CSV UTF-8\"");
        }
        let label = encoding.unwrap_or("utf-8");
        let encoding = Encoding::for_label(label.as_bytes()).context(format_args!("no encoding is called {label}"))?;
        let (text, _, false) = encoding.decode(bytes) else {
            bail!("it is not {label} text: save it as \"CSV UTF-8\", or set mapping-encoding to gbk or windows-1252");
        };
        let (header, rows) = table(&text)?;
        for unknown in header.iter().filter(|column| !column.is_empty() && !COLUMNS.contains(&column.as_str())) {
            warnings
                .push(format!("the mapping's column {unknown:?} is ignored: the columns are {}", COLUMNS.join(", ")));
        }

        let is_bundled = self.definitions.is_empty();
        let mut seen = BTreeMap::new();
        for (row, record) in rows {
            let definition = definition(&header, &record, is_bundled).context(format_args!("row {row}"))?;
            let name = key(&definition.name);
            if let Some(first) = seen.insert(name.clone(), row) {
                bail!("rows {first} and {row} both describe {}: delete one", definition.name);
            }
            let labels = definition.labels.iter().filter(|label| !label.is_empty());
            self.labels.extend(labels.map(|label| (key(label), name.clone())));
            self.definitions.insert(name, definition);
        }
        Ok(())
    }
}

type NumberedRow = (u64, StringRecord);

/// The names of the columns, and the rows below them that hold anything.
fn table(text: &str) -> Result<(Vec<String>, Vec<NumberedRow>)> {
    for delimiter in DELIMITERS {
        let mut reader = ReaderBuilder::new();
        reader.has_headers(false).flexible(true).trim(Trim::All).delimiter(delimiter);
        let records: Vec<_> = reader.from_reader(text.as_bytes()).records().collect::<Result<_, _>>()?;
        let mut rows = (1..).zip(records).filter(|(_, record)| record.iter().any(|cell| !cell.is_empty()));
        let is_header = |names: &Vec<String>| {
            names.iter().any(|name| name == COLUMNS[0]) && names.iter().any(|name| COLUMNS[1..].contains(&&**name))
        };
        if let Some(header) = rows.by_ref().map(|(_, record)| record.iter().map(key).collect()).find(is_header) {
            return Ok((header, rows.collect()));
        }
    }
    bail!("no row names the columns: write `field` and any of {} above them", COLUMNS[1..].join(", "))
}

fn definition(header: &[String], record: &StringRecord, is_bundled: bool) -> Result<Definition> {
    if record.iter().skip(header.len()).any(|cell| !cell.is_empty()) {
        bail!("it has more cells than there are columns: put quotes around text that holds the separator");
    }
    let [name, label, label_zh, kind, required, default, default_zh] =
        COLUMNS.map(|column| header.iter().position(|name| name == column).and_then(|at| record.get(at)).unwrap_or(""));
    let name = name.trim_matches(['{', '}', ' ']);
    if name.is_empty() {
        bail!("its `field` is empty: name the field, or delete the row");
    }
    if [name, label, label_zh].iter().any(|cell| cell.contains('\n')) {
        bail!("a name or a label has several lines: join them, or close the quote that is open");
    }
    let kind = match &*key(kind) {
        "" | "text" => Kind::Text,
        "date" => Kind::Date,
        "number" => Kind::Number,
        "amount" => Kind::Amount,
        "currency" => Kind::Currency,
        "image" => Kind::Image,
        _ => bail!("the type is {kind:?}: write text, date, number, amount, currency or image"),
    };
    let required = match &*key(required) {
        "" | "yes" | "y" | "true" | "1" | "是" => true,
        "no" | "n" | "false" | "0" | "否" => false,
        _ => bail!("`required` is {required:?}: write yes or no"),
    };
    let (labels, defaults) =
        ([label, label_zh].map(String::from), [default, default_zh].map(|text| text.replace("\r\n", "\n")));
    Ok(Definition { name: name.into(), kind, is_bundled, labels, defaults, required })
}

#[cfg(test)]
mod tests {
    use super::*;

    const CLEAN: &str = "field,label,label_zh,type,required,default\nfee,\"Fee, net\",费用,amount,no,12\n";

    fn read(bytes: &[u8], encoding: Option<&str>) -> Result<String> {
        let mut mapping = Mapping::default();
        mapping.add(bytes, encoding, &mut Vec::new())?;
        Ok(format!("{:?}", mapping.get("费用").context("no such label")?.describe(Language::En)))
    }

    #[test]
    fn every_way_that_excel_saves_gives_the_same_field() {
        let expected = read(CLEAN.as_bytes(), None).unwrap();
        assert!(expected.contains("Fee, net") && expected.contains("Amount"), "{expected}");
        let saved = "\u{feff}Our fields;;\r\n;;\r\nField;Label;Label ZH;Type;Required;Default;\r\n\
                     fee;Fee, net;费用;Amount;FALSE;12;\r\n;;;;;;\r\n";
        let utf16: Vec<u8> = saved.replace(';', "\t").encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(read(saved.as_bytes(), None).unwrap(), expected);
        assert_eq!(read(&utf16, None).unwrap(), expected);
        assert_eq!(read(&encoding_rs::GBK.encode(CLEAN).0, Some("gbk")).unwrap(), expected);
    }

    #[test]
    fn a_fault_is_named_with_its_remedy() {
        let fault = |bytes: &[u8]| read(bytes, None).unwrap_err().to_string();
        assert!(fault(&encoding_rs::GBK.encode(CLEAN).0).contains("set mapping-encoding to gbk"));
        assert!(fault(b"field,type\nfee,money").starts_with("row 2: the type is \"money\""));
        assert!(fault(b"field,type\nfee,\nFee,").starts_with("rows 2 and 3 both describe"));
        assert!(fault(b"field,label\nfee,Fee, net").contains("more cells"));
        assert!(fault(b"field,label\nfee,\"Fee\ndue,Due").contains("close the quote"));
        assert!(fault(b"").starts_with("no row names the columns"));
    }
}
