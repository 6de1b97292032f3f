//! Plain text to PDF.

mod layout;

use std::path::PathBuf;

use wasm_skill_sdk::{Context, Result, bail, report};

wasm_skill_sdk::skill!(ConvertToPdf);

const MAX_CONTENT_MIB: usize = 8;

#[wasm_skill_sdk::functions]
impl Guest for ConvertToPdf {
    fn convert(content: String, filename: String, style: Option<Style>) -> Result<Document> {
        if content.len() > MAX_CONTENT_MIB << 20 {
            bail!("content is longer than {MAX_CONTENT_MIB} MiB: split it into several documents");
        }
        let path = destination(filename)?;
        let pdf = layout::typeset(&content, &style.unwrap_or(layout::UNSTYLED))?;

        if let Some(folder) = path.parent() {
            std::fs::create_dir_all(folder).context(format_args!("cannot create {}", folder.display()))?;
        }
        std::fs::write(&path, &pdf.bytes).context(format_args!("cannot write {}", path.display()))?;

        let warnings = Vec::from_iter(pdf.warning());
        warnings.iter().for_each(report::warn);
        Ok(Document { path: path.display().to_string(), pages: pdf.pages.try_into()?, warnings })
    }
}

/// Always ends in `.pdf`, so that a slip such as `notes.txt` cannot replace the text's own source.
fn destination(mut filename: String) -> Result<PathBuf> {
    if matches!(filename.trim().rsplit('/').next(), Some("" | "." | "..")) {
        bail!("filename {filename:?} names no file: give one such as \"notes.pdf\"");
    }
    if !filename.to_ascii_lowercase().ends_with(".pdf") {
        filename.push_str(".pdf");
    }
    Ok(std::path::absolute(filename)?)
}
