//! How what happened differs from what a case expects.

use std::io::ErrorKind;
use std::time::Duration;

use cap_std::fs::Dir;
use serde_json::Value;
use similar::TextDiff;

use super::cases::{self, Expect, File, MAX_FILE_MIB, Text};
use crate::policy::Refusal;

const MAX_SHOWN_LINES: usize = 60;
const MAX_SHOWN_CHARS: usize = 400;
/// After this a diff is still right, but may be longer than it need be.
const DIFF_TIME: Duration = Duration::from_secs(1);

/// What one step did.
#[derive(Default)]
pub struct Observed {
    pub status: u8,
    pub result: Option<Value>,
    /// The function's error, or why the host stopped the call or did not start it.
    pub error: Option<String>,
    pub stdout: String,
    pub stderr: String,
    pub refusals: Vec<Refusal>,
}

/// One paragraph for each difference.
pub fn differences(expect: &Expect, observed: &Observed, workspace: &Dir, skill: &Dir) -> Vec<String> {
    let mut found = Vec::new();
    let (status, error) = (observed.status, observed.error.as_deref().unwrap_or(""));
    let expected_status = expect.status.unwrap_or(u8::from(expect.error.is_some()));
    if status != expected_status {
        let clues = [error, &observed.stderr].map(|clue| if clue.is_empty() { String::new() } else { excerpt(clue) });
        found.push(format!("the status is {status}, not {expected_status}{}", clues.concat()));
    } else if let Some(expected) = expect.result.as_ref().map(cases::json) {
        let actual = narrow(observed.result.as_ref().unwrap_or(&Value::Null), &expected);
        found.extend(
            (actual != expected).then(|| diff("the result", &format!("{expected:#}\n"), &format!("{actual:#}\n"))),
        );
    }
    let texts = [
        ("the error", &expect.error, error),
        ("stdout", &expect.stdout, &observed.stdout),
        ("stderr", &expect.stderr, &observed.stderr),
    ];
    found.extend(texts.into_iter().filter_map(|(what, expected, actual)| text(what, expected.as_ref()?, actual)));
    found.extend(expect.files.iter().filter_map(|(path, expected)| file(path, expected, workspace, skill)));

    let refusals: Vec<_> = observed.refusals.iter().map(ToString::to_string).collect();
    let absent = expect.refusals.iter().filter(|part| !refusals.iter().any(|refusal| refusal.contains(*part)));
    found.extend(absent.map(|part| format!("no refusal contains {part:?}")));
    let unlisted = refusals.iter().filter(|refusal| !expect.refusals.iter().any(|part| refusal.contains(part)));
    found.extend(unlisted.map(|refusal| format!("the sandbox {refusal}")));
    found
}

/// `actual` without the fields that `expected` does not name, and with numbers in the form that it uses.
fn narrow(actual: &Value, expected: &Value) -> Value {
    match (actual, expected) {
        (Value::Object(actual), Value::Object(expected)) => {
            expected.iter().filter_map(|(key, value)| Some((key.clone(), narrow(actual.get(key)?, value)))).collect()
        }
        (Value::Array(actual), Value::Array(expected)) => {
            actual.iter().enumerate().map(|(at, item)| narrow(item, expected.get(at).unwrap_or(item))).collect()
        }
        (Value::Number(a), Value::Number(b)) if a.is_f64() != b.is_f64() && a.as_f64() == b.as_f64() => {
            expected.clone()
        }
        _ => actual.clone(),
    }
}

fn text(what: &str, expected: &Text, actual: &str) -> Option<String> {
    match expected {
        Text::Whole(expected) => (expected != actual).then(|| diff(what, expected, actual)),
        Text::Parts { contains, lacks } => {
            let absent = contains.iter().filter(|part| !actual.contains(*part)).map(|part| format!("lacks {part:?}"));
            let present = lacks.iter().filter(|part| actual.contains(*part)).map(|part| format!("contains {part:?}"));
            let faults: Vec<_> = absent.chain(present).collect();
            let shown = || if actual.is_empty() { " it is empty".into() } else { excerpt(actual) };
            (!faults.is_empty()).then(|| format!("{what} {}:{}", faults.join(" and "), shown()))
        }
    }
}

fn file(path: &str, expected: &File, workspace: &Dir, skill: &Dir) -> Option<String> {
    let read = || cases::read(workspace, path, MAX_FILE_MIB);
    let difference = match expected {
        File::Exists(true) => workspace.symlink_metadata(path).map(|_| None),
        File::Exists(false) => Ok(workspace.symlink_metadata(path).ok().map(|_| format!("{path} should not exist"))),
        File::Text(expected) => read().map(|actual| text(path, expected, &String::from_utf8_lossy(&actual))),
        File::Copy { same_as } => match cases::read(skill, same_as, MAX_FILE_MIB) {
            Ok(expected) => read().map(|actual| bytes(path, &expected, &actual)),
            Err(error) => Ok(Some(format!("cannot read the skill's {same_as}: {error}"))),
        },
    };
    difference.unwrap_or_else(|error| match error.kind() {
        ErrorKind::NotFound => Some(format!("{path} does not exist")),
        _ => Some(format!("cannot read {path}: {error}")),
    })
}

fn bytes(path: &str, expected: &[u8], actual: &[u8]) -> Option<String> {
    (expected != actual).then(|| match (str::from_utf8(expected), str::from_utf8(actual)) {
        (Ok(expected), Ok(actual)) => diff(path, expected, actual),
        _ => {
            let same = expected.iter().zip(actual).take_while(|(left, right)| left == right).count();
            format!("{path} differs after {same} bytes: it has {}, and {} are expected", actual.len(), expected.len())
        }
    })
}

fn diff(what: &str, expected: &str, actual: &str) -> String {
    // A carriage return would be an invisible difference.
    let [expected, actual] = [expected, actual].map(|text| text.replace('\r', "\\r"));
    let lines = TextDiff::configure().timeout(DIFF_TIME).diff_lines(expected.as_str(), actual.as_str());
    format!("{what} differs (- expected, + actual):{}", excerpt(&lines.unified_diff().to_string()))
}

/// The start of `text`, with each line on a new, indented one.
fn excerpt(text: &str) -> String {
    let cut = |line: &str| if line.chars().nth(MAX_SHOWN_CHARS).is_some() { "..." } else { "" };
    let lines = text.lines().take(MAX_SHOWN_LINES).map(|line| format!("\n  {line:.MAX_SHOWN_CHARS$}{}", cut(line)));
    let more = text.lines().count().checked_sub(MAX_SHOWN_LINES).filter(|more| *more > 0);
    lines.chain(more.map(|more| format!("\n  ({more} more lines)"))).collect()
}
