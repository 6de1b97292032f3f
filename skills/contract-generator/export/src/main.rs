//! `docx-to-pdf INPUT.docx OUTPUT.pdf`: renders the subset of DOCX that SKILL.md states, and names what lies beyond it.

mod beyond;
mod numbering;
mod paragraphs;
mod pictures;
mod properties;
mod render;
mod runs;
mod section;
mod styles;
mod tables;

use std::path::Path;

use wasm_skill_sdk::{Result, bail};

#[wasm_skill_sdk::main]
fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [input, output] = &arguments[..] else { bail!("usage: docx-to-pdf INPUT.docx OUTPUT.pdf") };
    if !output.to_ascii_lowercase().ends_with(".pdf") {
        bail!("{output} does not end in .pdf: name a PDF file");
    }
    let (pdf, beyond) = section::render(&docx::Package::open(Path::new(input))?)?;
    let path = std::path::absolute(output)?;
    docx::write_file(&path, &pdf.bytes)?;

    println!("wrote {} ({} page{})", path.display(), pdf.pages, if pdf.pages == 1 { "" } else { "s" });
    for warning in beyond.warnings().chain(pdf.warning()) {
        eprintln!("warning: {warning}");
    }
    Ok(())
}
