//! Running the user's own installers.

use std::time::Duration;

use tokio::process::Command;

/// An installer that takes longer than this is stopped.
const TIME_LIMIT: Duration = Duration::from_secs(15 * 60);

/// What the command printed, or else the end of its complaint.
pub(crate) async fn output(command: &mut Command) -> Result<String, String> {
    let output = tokio::time::timeout(TIME_LIMIT, command.output()).await.map_err(|_| "it took over 15 minutes")?;
    let output = output.map_err(|error| error.to_string())?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned());
    }
    let complaint = String::from_utf8_lossy(&output.stderr);
    if complaint.contains("No space left on device") {
        return Err("the disk is full; free some room, or set WASM_SKILL_CACHE and TMPDIR".into());
    }
    let complaint = complaint.split("Stack backtrace:").next().unwrap_or_default();
    let lines: Vec<_> = complaint.lines().map(str::trim).filter(|line| !line.is_empty()).map(without_urls).collect();
    Err(if lines.is_empty() { output.status.to_string() } else { lines[lines.len().saturating_sub(4)..].join(" ") })
}

/// Guests and the model get to see the complaint, and the address of a private index often holds its password.
fn without_urls(line: &str) -> String {
    let words: Vec<_> = line.split(' ').map(|word| if word.contains("://") { "<address>" } else { word }).collect();
    words.join(" ").chars().take(300).collect()
}
