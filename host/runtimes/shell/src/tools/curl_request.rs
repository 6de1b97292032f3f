//! Turns the options of `curl` into a request.

use base64::prelude::{BASE64_STANDARD, Engine};
use bashkit::CommandContext;
use url::form_urlencoded::byte_serialize;

use super::curl_options::Curl;
use super::web::{get, suggest};
use super::{Stop, read};
use crate::wasm_skill::skill0_1_0::http::Request;

const READ_ERROR: i32 = 26;

pub(super) async fn build(ctx: &CommandContext<'_>, options: &Curl, url: &str) -> Result<Request, Stop> {
    let mut request = get(url, &options.header, options.max_time);
    request.follow_redirects = options.location;
    let mut method = if options.head { "HEAD" } else { "GET" };
    if let Some(data) = data(ctx, options).await? {
        if options.get {
            request.url.push(if url.contains('?') { '&' } else { '?' });
            request.url.push_str(&String::from_utf8_lossy(&data));
        } else {
            (method, request.body) = ("POST", data);
            if !options.json.is_empty() {
                suggest(&mut request, "Content-Type", "application/json");
                suggest(&mut request, "Accept", "application/json");
            }
            suggest(&mut request, "Content-Type", "application/x-www-form-urlencoded");
        }
    } else if !options.form.is_empty() {
        let boundary = format!("{:->40x}", getrandom::u64().map_err(|error| Stop(2, error.to_string()))?);
        (method, request.body) = ("POST", form(ctx, &options.form, &boundary).await?);
        // Scripts often name this type themselves, without the boundary that it needs.
        request.headers.retain(|(name, _)| !name.eq_ignore_ascii_case("Content-Type"));
        suggest(&mut request, "Content-Type", &format!("multipart/form-data; boundary={boundary}"));
    } else if let Some(file) = &options.upload_file {
        (method, request.body) = ("PUT", read(ctx, file, READ_ERROR).await?);
    }
    request.method = options.request.as_deref().unwrap_or(method).into();

    let login = options.user.as_ref().map(|user| format!("Basic {}", BASE64_STANDARD.encode(user)));
    for (name, value) in [("Authorization", &login), ("Referer", &options.referer), ("Cookie", &options.cookie)] {
        value.iter().for_each(|value| suggest(&mut request, name, value));
    }
    suggest(&mut request, "User-Agent", &options.user_agent);
    suggest(&mut request, "Accept", "*/*");
    // `-H 'Accept:'` removes a header.
    request.headers.retain(|(_, value)| !value.is_empty());
    Ok(request)
}

/// The text itself, or the content of the file that it names after `@`.
async fn inline(ctx: &CommandContext<'_>, text: &str) -> Result<Vec<u8>, Stop> {
    match text.strip_prefix('@') {
        Some(file) => read(ctx, file, READ_ERROR).await,
        None => Ok(text.into()),
    }
}

async fn data(ctx: &CommandContext<'_>, options: &Curl) -> Result<Option<Vec<u8>>, Stop> {
    let mut parts: Vec<Vec<u8>> = options.data_raw.iter().map(|text| text.as_bytes().into()).collect();
    for text in &options.data {
        let mut part = inline(ctx, text).await?;
        part.retain(|byte| !(text.starts_with('@') && b"\r\n".contains(byte)));
        parts.push(part);
    }
    for text in options.data_binary.iter().chain(&options.json) {
        parts.push(inline(ctx, text).await?);
    }
    for text in &options.data_urlencode {
        let (name, value) = match (text.split_once('='), text.split_once('@')) {
            (Some((name, value)), _) => (name, value.into()),
            (None, Some((name, file))) => (name, read(ctx, file, READ_ERROR).await?),
            (None, None) => ("", text.as_bytes().into()),
        };
        let value: String = byte_serialize(&value).collect();
        parts.push(if name.is_empty() { value } else { format!("{name}={value}") }.into());
    }
    Ok((!parts.is_empty()).then(|| parts.join(&b'&')))
}

/// A multipart body from fields such as `a=text`, `b=<file` and `c=@file;type=image/png;filename=x.png`.
async fn form(ctx: &CommandContext<'_>, fields: &[String], boundary: &str) -> Result<Vec<u8>, Stop> {
    let escaped = |text: &str| text.replace('"', "%22").replace('\r', "%0D").replace('\n', "%0A");
    let mut body = Vec::new();
    for field in fields {
        let (name, value) = field.split_once('=').ok_or_else(|| Stop(2, format!("-F needs NAME=VALUE: {field}")))?;
        let mut head = format!("--{boundary}\r\nContent-Disposition: form-data; name=\"{}\"", escaped(name));
        let content = if let Some(upload) = value.strip_prefix('@') {
            let file = upload.split(';').next().unwrap_or_default();
            let setting = |key| upload.split(';').find_map(|part| part.strip_prefix(key));
            let shown = escaped(setting("filename=").or(file.rsplit('/').next()).unwrap_or_default());
            let kind = escaped(setting("type=").unwrap_or("application/octet-stream"));
            head += &format!("; filename=\"{shown}\"\r\nContent-Type: {kind}");
            read(ctx, file, READ_ERROR).await?
        } else if let Some(file) = value.strip_prefix('<') {
            read(ctx, file, READ_ERROR).await?
        } else {
            value.into()
        };
        body.extend([head.as_bytes(), b"\r\n\r\n", &content, b"\r\n"].concat());
    }
    body.extend(format!("--{boundary}--\r\n").bytes());
    Ok(body)
}
