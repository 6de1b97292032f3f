//! Puts pictures into a Word file.

use std::collections::BTreeMap;
use std::path::Path;

use docx::Package;
use typeset::{Format, ImageHeader};
use wasm_skill_sdk::{Context, Result};

use crate::placeholders::Part;

const MAX_MIB: u64 = 8;
const EMU_PER_MM: f64 = 36_000.0;
/// The box that a picture is scaled to fit, in millimetres.
const LOGO_BOX: (f64, f64) = (55.0, 11.0);
const OTHER_BOX: (f64, f64) = (55.0, 34.0);
/// Word wants each drawing's number to be unique, and counts its own from 1.
const FIRST_NUMBER: u32 = 1_000_000;
const SCHEMAS: &str = "http://schemas.openxmlformats.org";

pub struct Image {
    field: String,
    file: Vec<u8>,
    header: ImageHeader,
}

impl Image {
    pub fn read(field: &str, path: &Path) -> Result<Self> {
        let file = docx::read_file(path, MAX_MIB)?;
        let header = ImageHeader::read(&file).context(format_args!("{} is neither PNG nor JPEG", path.display()))?;
        Ok(Self { field: field.into(), file, header })
    }

    /// In English Metric Units.
    fn size(&self) -> (f64, f64) {
        let (most_width, most_height) = if self.field.contains("logo") { LOGO_BOX } else { OTHER_BOX };
        let (width, height) = (f64::from(self.header.width), f64::from(self.header.height));
        let scale = (most_width / width).min(most_height / height) * EMU_PER_MM;
        ((width * scale).round(), (height * scale).round())
    }
}

#[derive(Default)]
pub struct Media {
    /// The relationship's id, by the name of the part that shows the picture and by its field.
    links: BTreeMap<(String, String), String>,
    drawings: u32,
}

impl Media {
    /// The element that shows `image` in a run of `part`.
    pub fn drawing(&mut self, package: &mut Package, part: &Part, image: &Image) -> Result<String> {
        let key = (part.name.clone(), image.field.clone());
        if !self.links.contains_key(&key) {
            self.links.insert(key.clone(), store(package, &part.name, image)?);
        }
        self.drawings += 1;
        let (link, number, (cx, cy)) = (&self.links[&key], FIRST_NUMBER + self.drawings, image.size());
        let (w, name) = (&part.prefix, docx::escape(&image.field));
        Ok(format!(
            "<{w}drawing><wp:inline xmlns:wp='{SCHEMAS}/drawingml/2006/wordprocessingDrawing' \
             xmlns:a='{SCHEMAS}/drawingml/2006/main' xmlns:pic='{SCHEMAS}/drawingml/2006/picture' \
             xmlns:r='{SCHEMAS}/officeDocument/2006/relationships' distT='0' distB='0' distL='0' distR='0'>\
             <wp:extent cx='{cx}' cy='{cy}'/><wp:docPr id='{number}' name=\"{name}\" descr=\"{name}\"/>\
             <a:graphic><a:graphicData uri='{SCHEMAS}/drawingml/2006/picture'><pic:pic>\
             <pic:nvPicPr><pic:cNvPr id='{number}' name=\"{name}\"/><pic:cNvPicPr/></pic:nvPicPr>\
             <pic:blipFill><a:blip r:embed='{link}'/><a:stretch><a:fillRect/></a:stretch></pic:blipFill>\
             <pic:spPr><a:xfrm><a:off x='0' y='0'/><a:ext cx='{cx}' cy='{cy}'/></a:xfrm>\
             <a:prstGeom prst='rect'><a:avLst/></a:prstGeom></pic:spPr>\
             </pic:pic></a:graphicData></a:graphic></wp:inline></{w}drawing>"
        ))
    }
}

/// Adds the image's file beside `part` and links to it. Returns the link's id.
fn store(package: &mut Package, part: &str, image: &Image) -> Result<String> {
    let folder = &part[..part.rfind('/').map_or(0, |slash| slash + 1)];
    let list = docx::relationships_part(part);
    if package.bytes(&list).is_none() {
        package.set(&list, format!("<Relationships xmlns='{SCHEMAS}/package/2006/relationships'/>"));
    }
    let format = if image.header.format == Format::Png { "png" } else { "jpeg" };
    // A contract that was filled in earlier can serve as a template.
    let links = package.text(&list)?;
    let is_free = |id: &String| !links.contains(id) && package.bytes(&format!("{folder}media/{id}.{format}")).is_none();
    let id = (1_u32..).map(|number| format!("filled{number}")).find(is_free).context("too many pictures")?;

    let (file, kind) = (format!("media/{id}.{format}"), format!("{SCHEMAS}/officeDocument/2006/relationships/image"));
    let name = docx::escape(&format!("/{folder}{file}"));
    package.set(&format!("{folder}{file}"), image.file.clone());
    append(package, &list, &format!("Relationship Id='{id}' Type='{kind}' Target='{file}'"))?;
    append(package, "[Content_Types].xml", &format!("Override PartName=\"{name}\" ContentType='image/{format}'"))?;
    Ok(id)
}

/// Adds an empty element, given as its name and attributes, as the last child of a part's root.
fn append(package: &mut Package, part: &str, element: &str) -> Result<()> {
    let text = package.text(part)?;
    let document = docx::parse(part, text)?;
    let root = document.root_element();
    let (name, namespace) = (root.tag_name().name(), docx::escape(root.tag_name().namespace().unwrap_or_default()));
    let child = format!("<{element} xmlns=\"{namespace}\"/>");
    let xml = match root.last_element_child() {
        Some(last) => format!("{}{child}{}", &text[..last.range().end], &text[last.range().end..]),
        None => format!("<{name} xmlns=\"{namespace}\">{child}</{name}>"),
    };
    package.set(part, xml);
    Ok(())
}
