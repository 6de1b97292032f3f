//! A server's result, as the model gets it.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use rmcp::model::{CallToolResult, ContentBlock, ResourceContents};
use serde_json::Value;

use crate::sandbox::blocking;
use crate::{Error, Picture, ToolOutput};

const MAX_PICTURES: usize = 8;

pub(super) async fn output(result: CallToolResult) -> ToolOutput {
    let (mut texts, mut pictures) = (Vec::new(), Vec::new());
    for block in result.content {
        texts.push(match block {
            ContentBlock::Text(block) => block.text,
            ContentBlock::Image(image) => add_picture(&mut pictures, image.data).await,
            ContentBlock::ResourceLink(link) => format!("[link to {}]", link.uri),
            ContentBlock::Resource(block) => match block.resource {
                ResourceContents::TextResourceContents { text, .. } => text,
                ResourceContents::BlobResourceContents { blob, mime_type: Some(kind), .. }
                    if kind.starts_with("image/") =>
                {
                    add_picture(&mut pictures, blob).await
                }
                _ => "[a binary file, which cannot be shown]".into(),
            },
            _ => "[a sound, which cannot be played]".into(),
        });
    }
    // Servers should repeat it as text, and many give only a summary there.
    let is_new = |value: &Value| !texts.iter().any(|text| text.parse::<Value>().is_ok_and(|told| told == *value));
    let structured = result.structured_content.filter(is_new);
    texts.extend(structured.map(|value| value.to_string()));
    let text = if texts.is_empty() { "[no output]".into() } else { texts.join("\n") };
    ToolOutput { is_error: result.is_error == Some(true), pictures, ..ToolOutput::ok(text) }
}

/// Returns what stands for it in the text.
async fn add_picture(pictures: &mut Vec<Picture>, base64: String) -> String {
    if pictures.len() == MAX_PICTURES {
        return format!("[an image, left out: a result shows {MAX_PICTURES}]");
    }
    let decode = move || {
        let file = BASE64_STANDARD.decode(base64.split_whitespace().collect::<String>());
        Picture::new(&file.map_err(|_| Error::Invalid("it is not in base64".into()))?)
    };
    match blocking(decode).await {
        Ok(picture) => {
            pictures.push(picture);
            format!("[picture {}]", pictures.len())
        }
        Err(error) => format!("[an image, left out: {error}]"),
    }
}
