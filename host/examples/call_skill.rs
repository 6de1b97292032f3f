//! Calls one function of one skill, with no model.
//!
//! `cargo run --example call_skill -- "Hello world"` writes `hello.pdf` in the working directory.

use std::error::Error;
use std::path::Path;

use serde_json::{Value, json};
use wasm_skill::{Ending, Host, Policy};

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let text = std::env::args().nth(1).unwrap_or_else(|| "Hello world".into());
    let host = Host::builder().default_skill_roots(".").build()?;
    println!("{:#}", convert(&host, Path::new("."), &text).await?);
    Ok(())
}

/// The skill sees its own folder and `workspace`, and nothing else.
pub async fn convert(host: &Host, workspace: &Path, text: &str) -> Result<Value, Box<dyn Error>> {
    let session = host.session(Policy::new(workspace)).build()?;
    let skill = session.skill("convert-to-pdf")?;
    let outcome = session.call(&skill, "convert", json!({"content": text, "filename": "hello.pdf"})).await?;
    match outcome.ending {
        Ending::Returned(result) => Ok(result),
        Ending::Stopped(stop) => Err(stop.into()),
        ending => Err(format!("the skill failed: {ending:?}").into()),
    }
}
