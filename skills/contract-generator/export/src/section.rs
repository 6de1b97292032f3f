//! The whole document: its paper, its body, and the header and footer of each page.

use std::collections::BTreeMap;

use docx::{Node, Package, Word};
use typeset::{Document, Fonts, MM, Page, Pdf, Sides, Strip};
use wasm_skill_sdk::{Context, Result, bail, files};

use crate::beyond::Beyond;
use crate::numbering::Numbering;
use crate::properties::Properties;
use crate::render::Renderer;
use crate::styles::Styles;

/// Smallest first, so that a tick or an arrow does not load the Chinese font.
const FALLBACKS: &[&str] = &["DejaVuSans-Symbols", "DroidSansFallback"];
const INCH: f32 = 72.0;

/// A header or a footer.
struct Margin<'a> {
    part: &'a str,
    root: Node<'a, 'a>,
}

pub fn render(package: &Package) -> Result<(Pdf, Beyond)> {
    let main = package.main_part()?;
    let source = docx::parse(&main, package.text(&main)?)?;
    let mut linked = Vec::new();
    for link in package.relationships(&main)? {
        if matches!(&*link.kind, "styles" | "numbering" | "settings" | "header" | "footer") {
            linked.push((docx::parse(&link.part, package.text(&link.part)?)?, link));
        }
    }
    let root_of = |kind| linked.iter().find(|(_, link)| link.kind == kind).map(|(xml, _)| xml.root_element());
    let body = source.root_element().child("body").context("the document has no body")?;
    let section = Properties(Vec::from_iter(body.child("sectPr")));
    let [header, footer] = ["headerReference", "footerReference"].map(|name| {
        let id = section.0.first()?.all(name).find(|node| node.get("type") == Some("default"))?.get("id")?;
        let (xml, link) = linked.iter().find(|(_, link)| link.id == id)?;
        Some(Margin { part: &link.part, root: xml.root_element() })
    });

    let mut page = paper(&section);
    let mut renderer = Renderer {
        package,
        document: Document::new(page, Fonts::new(files::skill_dir()?.join("assets/fonts"), FALLBACKS)),
        styles: root_of("styles").map(Styles::new).unwrap_or_default(),
        numbering: root_of("numbering").map(Numbering::new).unwrap_or_default(),
        beyond: Beyond::default(),
        links: BTreeMap::new(),
        images: BTreeMap::new(),
        page_numbers: None,
        most_height: page.height / 4.0,
        table_style: Vec::new(),
    };
    renderer.properties("sectPr", [body]);
    if Properties(Vec::from_iter(root_of("settings"))).is_on("evenAndOddHeaders") {
        renderer.beyond.note("even pages have the same header and footer as odd ones");
    }

    // A high header or footer pushes the body aside.
    let width = page.text_width();
    let [from_top, from_bottom] = ["header", "footer"].map(|edge| section.length("pgMar", edge).unwrap_or(INCH / 2.0));
    page.margins.top = page.margins.top.max(from_top + renderer.margin(&header, width, (1, 1))?.height());
    page.margins.bottom = page.margins.bottom.max(from_bottom + renderer.margin(&footer, width, (1, 1))?.height());
    if width < INCH || page.text_height() < INCH {
        bail!("the margins leave no room for text: make them smaller");
    }
    renderer.document.set_page(page);
    renderer.most_height = page.text_height() * 0.9;

    renderer.enter(&main)?;
    let mut flow = renderer.flow(body, width)?;
    flow.break_page();
    for strips in flow.finished {
        strips.into_iter().try_for_each(|strip| renderer.document.place(strip))?;
        renderer.document.end_page()?;
    }

    renderer.most_height = page.height / 4.0;
    let count = renderer.document.page_count();
    for index in 0..count {
        let top = renderer.margin(&header, width, (index + 1, count))?;
        renderer.document.stamp(index, &top, from_top);
        let bottom = renderer.margin(&footer, width, (index + 1, count))?;
        renderer.document.stamp(index, &bottom, page.height - from_bottom - bottom.height());
    }
    Ok((renderer.document.finish(None)?, renderer.beyond))
}

fn paper(section: &Properties) -> Page {
    let margin = |side| section.length("pgMar", side).map_or(INCH, f32::abs);
    Page {
        width: section.length("pgSz", "w").unwrap_or(210.0 * MM),
        height: section.length("pgSz", "h").unwrap_or(297.0 * MM),
        margins: Sides { top: margin("top"), right: margin("right"), bottom: margin("bottom"), left: margin("left") },
    }
}

impl<'a> Renderer<'a> {
    fn margin(&mut self, margin: &Option<Margin<'a>>, width: f32, page_numbers: (usize, usize)) -> Result<Strip> {
        let Some(Margin { part, root }) = margin else { return Ok(Strip::default()) };
        self.enter(part)?;
        self.page_numbers = Some(page_numbers);
        let strips = self.flow(*root, width)?.into_strips();
        self.page_numbers = None;
        Ok(Strip::stack(strips))
    }
}
