//! What `curl` and `wget` share.

use crate::wasm_skill::skill0_1_0::http::Request;

/// A GET request. As in both tools, an address without a scheme is HTTP.
pub fn get(url: &str, headers: &[String], seconds: Option<f64>) -> Request {
    let headers = headers.iter().filter_map(|line| line.split_once(':'));
    Request {
        method: "GET".into(),
        url: if url.contains("://") { url.to_owned() } else { format!("http://{url}") },
        headers: headers.map(|(name, value)| (name.trim().into(), value.trim().into())).collect(),
        body: Vec::new(),
        follow_redirects: false,
        timeout_ms: seconds.filter(|seconds| *seconds > 0.0).map(|seconds| (seconds * 1000.0) as u32),
    }
}

/// Adds a header unless the user gave one of that name.
pub fn suggest(request: &mut Request, name: &str, value: &str) {
    if !request.headers.iter().any(|(given, _)| given.eq_ignore_ascii_case(name)) {
        request.headers.push((name.into(), value.into()));
    }
}

/// The last part of an address's path, if it has one.
pub fn remote_name(url: &str) -> Option<String> {
    let url = url::Url::parse(url).ok()?;
    url.path_segments()?.next_back().filter(|name| !name.is_empty()).map(Into::into)
}
