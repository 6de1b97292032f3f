//! `fetch`: a page from a granted host.

use bytesize::ByteSize;
use encoding_rs::{Encoding, UTF_8};
use http::header::CONTENT_TYPE;

use super::spec::{Arguments, Kind, Spec, optional, required};
use super::{Answer, State, ToolOutput, html, report};
use crate::net::{self, Request, Response};
use crate::policy::Share;
use crate::sandbox::{Call, blocking};
use crate::{Ending, Error};

const MAX_PAGE_BYTES: usize = 8 << 20;
const USE_CURL: &str = "save it with `curl -o FILE` in `bash`";

pub(super) const SPEC: Spec = Spec {
    name: "fetch",
    description: "Gets a URL and returns its text. Works only for hosts that the user allowed. For other methods, \
                  headers or downloads, use curl in `bash`.",
    read_only: true,
    params: &[
        required("url", Kind::Text, "An http or https URL."),
        optional("raw", Kind::Switch, "Return HTML as it is, and not as plain text."),
    ],
};

pub(super) async fn run(state: &State, arguments: Arguments) -> Answer {
    let (url, raw) = (arguments.text("url"), arguments.switch("raw"));
    let mut page = None;
    let slot = &mut page;
    let work = |call: std::sync::Arc<Call>, _| async move {
        call.budget.clock.start();
        Ok(Ending::Exited(slot.insert(get(&call, url, raw).await?).is_error.into()))
    };
    let outcome = state.session.as_guest(SPEC.name, &arguments.clone().into_json(), work).await?;
    Ok(match page {
        Some(page) => report::with_effects(state, state.cut(page).await, outcome.effects),
        None => report::outcome(state, outcome).await,
    })
}

async fn get(call: &Call, url: &str, raw: bool) -> Answer {
    let mut response = net::follow(call.as_caller(), Request::new("GET", url, &[])?).await?;
    let (mut body, mut held) = (Vec::new(), call.budget.memory.share());
    while let Some(part) = response.part().await? {
        held.grow(part.len() as u64)?;
        body.extend_from_slice(&part);
        if body.len() > MAX_PAGE_BYTES {
            let limit = ByteSize(MAX_PAGE_BYTES as u64);
            return Err(Error::Invalid(format!("the answer is larger than {limit}; {USE_CURL}")));
        }
    }
    let mut lines = Vec::new();
    if !url.parse().is_ok_and(|asked: url::Url| asked == response.url) {
        lines.push(format!("[from {}]", response.url));
    }
    if response.status != 200 {
        lines.push(format!("[status {}]", response.status));
    }
    let is_error = response.status.as_u16() >= 400;
    let text = blocking(move || text(&response, &body, raw, held)).await?;
    lines.push(if text.is_empty() { "[It is empty.]".into() } else { text });
    Ok(ToolOutput { is_error, ..ToolOutput::ok(lines.join("\n")) })
}

fn text(response: &Response, body: &[u8], raw: bool, mut held: Share) -> Result<String, Error> {
    let kind = response.headers.get(CONTENT_TYPE).and_then(|kind| kind.to_str().ok()).unwrap_or("").to_lowercase();
    let charset = kind.split(';').find_map(|part| part.trim().strip_prefix("charset="));
    let encoding = charset.and_then(|label| Encoding::for_label(label.trim_matches('"').as_bytes()));
    let (text, ..) = encoding.unwrap_or(UTF_8).decode(body);
    if text.contains('\0') || text.starts_with("%PDF-") {
        let size = ByteSize(body.len() as u64);
        return Err(Error::Invalid(format!("the answer is a binary file of {size}, not text; {USE_CURL}")));
    }
    held.grow(text.len() as u64)?;
    if raw || !kind.contains("html") {
        return Ok(text.into_owned());
    }
    let words = html::text(&text);
    held.grow(words.len() as u64)?;
    Ok(words)
}
