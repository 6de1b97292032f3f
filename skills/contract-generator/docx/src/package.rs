//! The archive, and the links between its parts.

use std::collections::BTreeMap;
use std::io::{Cursor, Read, Write};
use std::path::Path;

use wasm_skill_sdk::{Context, Result, bail};
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use crate::{Word, parse, read_file};

const MAX_MIB: u64 = 64;

/// The parts of a Word file, by name.
pub struct Package(BTreeMap<String, Vec<u8>>);

/// A link from one part to another.
pub struct Relationship {
    /// What the linking part calls it.
    pub id: String,
    /// Such as `header` or `image`.
    pub kind: String,
    /// The name of the part that it leads to.
    pub part: String,
}

/// The name of the part that lists the links of `part`.
pub fn relationships_part(part: &str) -> String {
    let (folder, file) = part.split_at(part.rfind('/').map_or(0, |slash| slash + 1));
    format!("{folder}_rels/{file}.rels")
}

impl Package {
    /// Reads and unpacks a file.
    pub fn open(path: &Path) -> Result<Self> {
        let not_word = format!("{} is not a .docx file; save it from Word as one, with no password", path.display());
        let mut archive = ZipArchive::new(Cursor::new(read_file(path, MAX_MIB)?)).context(&not_word)?;
        let mut parts = BTreeMap::new();
        let mut room = MAX_MIB << 20;
        for index in 0..archive.len() {
            let entry = archive.by_index(index).context(&not_word)?;
            let (name, mut content) = (entry.name()?.into_owned(), Vec::new());
            let size = entry.take(room + 1).read_to_end(&mut content).context(&not_word)? as u64;
            if size > room {
                bail!("{} unpacks to more than {MAX_MIB} MiB: use smaller pictures", path.display());
            }
            room -= size;
            if !name.ends_with('/') {
                parts.insert(name, content);
            }
        }
        let package = Self(parts);
        let main = package.main_part().context(&not_word)?;
        if parse(&main, package.text(&main)?)?.root_element().name() != "document" {
            bail!("{not_word}");
        }
        Ok(package)
    }

    /// The name of the part that holds the body.
    pub fn main_part(&self) -> Result<String> {
        let main = self.relationships("")?.into_iter().find(|link| link.kind == "officeDocument");
        Ok(main.context("it holds no document")?.part)
    }

    /// A part's content.
    pub fn bytes(&self, part: &str) -> Option<&[u8]> {
        self.0.get(part).map(Vec::as_slice)
    }

    /// The content of an XML part.
    pub fn text(&self, part: &str) -> Result<&str> {
        let bytes = self.bytes(part).context(format_args!("the Word file lacks its {part}"))?;
        str::from_utf8(bytes).context(format_args!("the Word file's {part} is not UTF-8; save it again from Word"))
    }

    /// Adds or replaces a part.
    pub fn set(&mut self, part: &str, content: impl Into<Vec<u8>>) {
        self.0.insert(part.into(), content.into());
    }

    /// The links from `part` to others in this file.
    pub fn relationships(&self, part: &str) -> Result<Vec<Relationship>> {
        let list = relationships_part(part);
        if self.bytes(&list).is_none() {
            return Ok(Vec::new());
        }
        let document = parse(&list, self.text(&list)?)?;
        let inside = document.root_element().children().filter(|link| link.get("TargetMode") != Some("External"));
        let links = inside.filter_map(|link| {
            let kind = link.get("Type")?.rsplit('/').next()?.into();
            Some(Relationship { id: link.get("Id")?.into(), kind, part: resolve(part, link.get("Target")?) })
        });
        Ok(links.collect())
    }

    /// The file's content, which depends on nothing but the parts.
    pub fn pack(&self) -> Result<Vec<u8>> {
        let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
        for (name, content) in &self.0 {
            archive.start_file(name, SimpleFileOptions::default())?;
            archive.write_all(content)?;
        }
        Ok(archive.finish()?.into_inner())
    }
}

fn resolve(from: &str, target: &str) -> String {
    let mut path: Vec<_> = if target.starts_with('/') { Vec::new() } else { from.split('/').collect() };
    path.pop();
    for step in target.split('/') {
        match step {
            "" | "." => {}
            ".." => drop(path.pop()),
            name => path.push(name),
        }
    }
    path.join("/")
}
