//! Lists an API as promises, one a line, and checks that a later API keeps them all.

mod rust;
#[cfg(test)]
mod tests;
mod wit;

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

type Promises = BTreeSet<String>;

const USAGE: &str = "usage: api-check list FILE | api-check compare RELEASED CURRENT
A file is rustdoc's .json, a .wit, or what `list` printed.";

fn main() -> Result<()> {
    let args: Vec<_> = std::env::args().skip(1).collect();
    match args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["list", file] => {
            for promise in read(file)? {
                println!("{promise}");
            }
        }
        ["compare", released, current] => {
            let promises = read(released)?;
            let broken = broken(&promises, &read(current)?);
            ensure!(
                broken.is_empty(),
                "{released} promises these, which no longer hold. Put them back, and add beside them:\n{}",
                broken.join("\n")
            );
            println!("{released}: all {} promises hold", promises.len());
        }
        _ => bail!(USAGE),
    }
    Ok(())
}

fn read(file: &str) -> Result<Promises> {
    let text = fs::read_to_string(file).with_context(|| format!("cannot read {file}"))?;
    let promises = match Path::new(file).extension().and_then(|extension| extension.to_str()) {
        Some("json") => rust::promises(&text)?,
        Some("wit") => wit::promises(&text)?,
        _ => text.lines().map(String::from).collect(),
    };
    ensure!(!promises.is_empty(), "{file} holds no API");
    Ok(promises)
}

fn broken(released: &Promises, current: &Promises) -> Vec<String> {
    let mut broken = Vec::new();
    for promise in released.difference(current) {
        if !current.iter().any(|now| rust::implies(now, promise)) {
            broken.push(promise.clone());
        }
    }
    broken
}
