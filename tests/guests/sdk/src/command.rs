//! Prints the file that it is given, the variable `GREETING` and its stdin.

use wasm_skill_sdk::{Context, Result};

#[wasm_skill_sdk::main]
fn main() -> Result<()> {
    let path = std::env::args().nth(1).context("usage: sdk-command FILE")?;
    let text = std::fs::read_to_string(&path).context(format!("cannot read {path}"))?;
    let greeting = std::env::var("GREETING").unwrap_or_default();
    print!("{text}, {greeting}, {}", std::io::read_to_string(std::io::stdin())?);
    Ok(())
}
