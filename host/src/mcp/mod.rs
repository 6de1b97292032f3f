//! The Model Context Protocol: a [`Server`] for the tool set, and a [`Client`] for the tools of other servers.

mod client;
mod http;
mod server;

use std::io::Read;
use std::path::Path;

use rmcp::model::Implementation;

pub use self::client::{Client, ServerEntry};
pub use self::http::{Http, Issuer};
pub use self::server::Server;
use crate::Error;

const MAX_SETTINGS_BYTES: u64 = 16 << 20;

/// Lets the command build an HTTP client of its own.
#[doc(hidden)]
pub fn prepare_tls() {
    drop(crate::tls::client_builder());
}

fn implementation() -> Implementation {
    Implementation::new("wasm-skill", env!("CARGO_PKG_VERSION"))
}

/// Reads a JSON file of settings.
fn read_json<T: serde::de::DeserializeOwned>(path: &Path) -> Result<T, Error> {
    let invalid = |problem: String| Error::Invalid(format!("{}: {problem}", path.display()));
    // Asked before opening, because opening a pipe waits for a writer.
    let metadata = path.metadata().map_err(|error| invalid(error.to_string()))?;
    if !metadata.is_file() || metadata.len() > MAX_SETTINGS_BYTES {
        return Err(invalid(format!("it is not a regular file of at most {} MiB", MAX_SETTINGS_BYTES >> 20)));
    }
    let mut bytes = Vec::new();
    let read = std::fs::File::open(path).and_then(|file| file.take(MAX_SETTINGS_BYTES).read_to_end(&mut bytes));
    read.map_err(|error| invalid(error.to_string()))?;
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => serde_json::from_str(&text).map_err(|error| invalid(format!("invalid JSON: {error}"))),
        _ => Err(invalid("it is not UTF-8 text; save it as UTF-8".into())),
    }
}
