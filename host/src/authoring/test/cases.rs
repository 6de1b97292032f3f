//! Reads `tests/cases.toml`. The skill may be a stranger's, so a case can name no file outside it, and grant nothing.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::{Component, Path};

use cap_fs_ext::OpenOptionsSyncExt;
use cap_std::fs::{Dir, OpenOptions};
use serde::Deserialize;

pub const FILE: &str = "tests/cases.toml";
const VERSION: i64 = 1;
const MAX_CASES_MIB: u64 = 1;
pub const MAX_FILE_MIB: u64 = 64;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Cases {
    #[serde(rename = "version")]
    _version: i64,
    #[serde(default)]
    case: Vec<Case>,
}

/// A case, or one of its later steps.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Case {
    pub name: String,
    pub read_only: bool,
    pub env: BTreeMap<String, String>,
    pub then: Vec<Case>,

    call: Option<String>,
    input: Option<toml::Table>,
    script: Option<String>,
    args: Vec<String>,
    shell: Option<String>,
    activate: bool,
    pub stdin: String,
    pub files: BTreeMap<String, Input>,
    pub expect: Expect,
}

pub enum Action<'a> {
    Call(&'a str, serde_json::Value),
    Script(&'a str, &'a [String]),
    Shell(&'a str),
    Activate,
}

#[derive(Clone, Deserialize)]
#[serde(untagged, deny_unknown_fields, expecting = "a file's text, or { from = \"PATH IN THE SKILL\" }")]
pub enum Input {
    Text(String),
    Copy { from: String },
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Expect {
    pub status: Option<u8>,
    pub result: Option<toml::Value>,
    pub error: Option<Text>,
    pub stdout: Option<Text>,
    pub stderr: Option<Text>,
    pub files: BTreeMap<String, File>,
    pub refusals: Vec<String>,
}

#[derive(Clone, Deserialize)]
#[serde(untagged, deny_unknown_fields, expecting = "the whole text, or a table with the lists `contains` and `lacks`")]
pub enum Text {
    Whole(String),
    Parts {
        #[serde(default)]
        contains: Vec<String>,
        #[serde(default)]
        lacks: Vec<String>,
    },
}

#[derive(Clone, Deserialize)]
#[serde(untagged, deny_unknown_fields, rename_all_fields = "kebab-case")]
#[serde(
    expecting = "true, false, the whole text, a table with the lists `contains` and `lacks`, or one with `same-as`"
)]
pub enum File {
    Exists(bool),
    Copy { same_as: String },
    Text(Text),
}

pub fn load(skill: &Dir) -> Result<Vec<Case>, String> {
    let bytes = read(skill, FILE, MAX_CASES_MIB).map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => "there is no such file; `wasm-skill new` makes an example".into(),
        _ => error.to_string(),
    })?;
    let (text, _, false) = encoding_rs::UTF_8.decode(&bytes) else { return Err("it is not UTF-8; save it so".into()) };
    // Otherwise a text of several lines would differ between checkouts.
    let text = text.replace("\r\n", "\n");
    let explain = |error: toml::de::Error| error.to_string().trim_end().to_owned();
    match text.parse::<toml::Table>().map_err(explain)?.get("version").and_then(toml::Value::as_integer) {
        Some(VERSION) => {}
        Some(newer @ 2..) => return Err(format!("it has version {newer}; update wasm-skill, which reads {VERSION}")),
        _ => return Err(format!("it must start with `version = {VERSION}`")),
    }
    let cases = toml::from_str::<Cases>(&text).map_err(explain)?.case;
    for (number, case) in (1..).zip(&cases) {
        case.check().map_err(|fault| format!("case {number} ({:?}): {fault}", case.name))?;
    }
    Ok(cases)
}

/// Reads a regular file. No link leads out of `folder`.
pub fn read(folder: &Dir, path: &str, limit_mib: u64) -> io::Result<Vec<u8>> {
    let (file, limit) = (folder.open_with(path, OpenOptions::new().read(true).nonblock(true))?, limit_mib << 20);
    let metadata = file.metadata()?;
    if !metadata.is_file() || metadata.len() > limit {
        return Err(io::Error::other(format!("it is not a regular file of at most {limit_mib} MiB")));
    }
    let mut bytes = Vec::new();
    file.take(limit).read_to_end(&mut bytes)?;
    Ok(bytes)
}

impl Case {
    pub fn steps(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(&self.then)
    }

    pub fn action(&self) -> Result<Action<'_>, &'static str> {
        let input = || json(&toml::Value::Table(self.input.clone().unwrap_or_default()));
        match (&self.call, &self.script, &self.shell, self.activate) {
            (None, ..) if self.input.is_some() => Err("`input` goes with `call`"),
            (_, None, ..) if !self.args.is_empty() => Err("`args` goes with `script`"),
            (Some(function), None, None, false) => Ok(Action::Call(function, input())),
            (None, Some(script), None, false) => Ok(Action::Script(script, &self.args)),
            (None, None, Some(command), false) => Ok(Action::Shell(command)),
            (None, None, None, true) => Ok(Action::Activate),
            _ => Err("give one of `call`, `script`, `shell` and `activate`"),
        }
    }

    fn check(&self) -> Result<(), String> {
        if self.name.is_empty() {
            return Err("give it a `name`".into());
        }
        if self
            .then
            .iter()
            .any(|step| !step.name.is_empty() || step.read_only || !step.env.is_empty() || !step.then.is_empty())
        {
            return Err("`name`, `read-only`, `env` and `then` belong to the case, not to a later step".into());
        }
        for step in self.steps() {
            step.action()?;
            let is_inside =
                |path: &&String| Path::new(path).components().all(|part| matches!(part, Component::Normal(_)));
            if let Some(path) = step.files.keys().chain(step.expect.files.keys()).find(|path| !is_inside(path)) {
                return Err(format!("{path} must be a plain relative path, such as data/notes.txt"));
            }
        }
        Ok(())
    }
}

/// A date becomes the string that it is written as.
pub fn json(value: &toml::Value) -> serde_json::Value {
    match value {
        toml::Value::Datetime(date) => date.to_string().into(),
        toml::Value::Array(items) => items.iter().map(json).collect(),
        toml::Value::Table(table) => table.iter().map(|(key, value)| (key.clone(), json(value))).collect(),
        plain => serde_json::json!(plain),
    }
}
