//! Plain text or Markdown to PDF.

mod layout;
mod markdown;

use std::path::{Path, PathBuf};

use typeset::Pdf;
use wasm_skill_sdk::{Context, Result, bail, report};

wasm_skill_sdk::skill!(ConvertToPdf);

const MAX_CONTENT_MIB: usize = 8;

#[wasm_skill_sdk::functions]
impl Guest for ConvertToPdf {
    fn convert(content: String, filename: String, style: Option<Style>) -> Result<Document> {
        check_length(&content)?;
        let path = destination(filename)?;
        save(&layout::typeset(&content, &style.unwrap_or(layout::UNSTYLED))?, &path, Vec::new())
    }

    fn convert_markdown(content: String, filename: String, style: Option<Style>) -> Result<Document> {
        check_length(&content)?;
        let path = destination(filename)?;
        let (pdf, warnings) =
            markdown::typeset(&content, &style.unwrap_or(layout::UNSTYLED), path.parent().unwrap_or(&path))?;
        save(&pdf, &path, warnings)
    }
}

fn check_length(content: &str) -> Result<()> {
    if content.len() > MAX_CONTENT_MIB << 20 {
        bail!("content is longer than {MAX_CONTENT_MIB} MiB: split it into several documents");
    }
    Ok(())
}

fn save(pdf: &Pdf, path: &Path, mut warnings: Vec<String>) -> Result<Document> {
    if let Some(folder) = path.parent() {
        std::fs::create_dir_all(folder).context(format_args!("cannot create {}", folder.display()))?;
    }
    std::fs::write(path, &pdf.bytes).context(format_args!("cannot write {}", path.display()))?;

    warnings.extend(pdf.warning());
    warnings.iter().for_each(report::warn);
    Ok(Document { path: path.display().to_string(), pages: pdf.pages.try_into()?, warnings })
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
