//! Tool results and files, as a client gets them.

use std::path::{Path, PathBuf};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use rmcp::model::{CallToolResult, ContentBlock, Resource, ResourceContents};
use url::Url;

use crate::files::{Files, path};
use crate::{Error, Policy, Session, ToolOutput};

/// The largest file that is sent as a resource.
pub(super) const MAX_RESOURCE_BYTES: u64 = 16 << 20;
const MAX_LINKS: usize = 20;

pub(super) fn tool_result(output: &ToolOutput) -> CallToolResult {
    let pictures = output.pictures.iter().map(|picture| ContentBlock::image(picture.base64(), picture.media_type()));
    let content = [ContentBlock::text(&output.text)].into_iter().chain(pictures).collect();
    if output.is_error { CallToolResult::error(content) } else { CallToolResult::success(content) }
}

/// A link to each file that a tool wrote in the workspace, by the path that the model knows.
pub(super) fn links(policy: &Policy, session: &Session, changed: &[PathBuf]) -> Vec<ContentBlock> {
    let shown = policy.workspace_shown_at.as_ref().map_or(session.workspace(), Path::new);
    let link = |path: &PathBuf| {
        let relative = path.strip_prefix(session.workspace()).ok()?;
        let metadata = path.symlink_metadata().ok().filter(|metadata| metadata.is_file())?;
        let uri = Url::from_file_path(shown.join(relative)).ok()?;
        Some(ContentBlock::resource_link(Resource::new(uri, relative.to_string_lossy()).with_size(metadata.len())))
    };
    changed.iter().filter_map(link).take(MAX_LINKS).collect()
}

pub(super) fn file_path(uri: &str) -> Option<PathBuf> {
    Url::parse(uri).ok().filter(|url| url.scheme() == "file")?.to_file_path().ok()
}

/// Reads with the rights of the `read` tool.
pub(super) async fn read_file(session: &Session, file: &Path) -> Result<Vec<u8>, Error> {
    let path = path::from_host(file)?;
    let arguments = serde_json::json!({ "path": path });
    let read = move |files: &Files| files.read(&path, MAX_RESOURCE_BYTES).map_err(|error| error.about("read", &path));
    session.with_files("read", &arguments, read).await?.0
}

/// Either form gives the client the file's exact bytes.
pub(super) fn contents(uri: &str, bytes: Vec<u8>) -> ResourceContents {
    let is_pdf = bytes.starts_with(b"%PDF-");
    match std::str::from_utf8(&bytes) {
        Ok(text) if !is_pdf && !text.contains('\0') => {
            let mime_type = if uri.ends_with(".md") { "text/markdown" } else { "text/plain" };
            ResourceContents::text(text, uri).with_mime_type(mime_type)
        }
        _ => {
            let mime_type = if is_pdf { "application/pdf" } else { "application/octet-stream" };
            ResourceContents::blob(BASE64_STANDARD.encode(&bytes), uri).with_mime_type(mime_type)
        }
    }
}
