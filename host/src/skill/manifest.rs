//! `skill.toml`: what a skill asks for. Asking is not getting.

use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::Path;

use serde::Deserialize;

use super::SkillError;

pub(crate) const FILE: &str = "skill.toml";
const VERSION: i64 = 1;
const MAX_BYTES: u64 = 64 << 10;
/// More than this is not a list that a person could read and consent to.
const MAX_ENTRIES: usize = 100;

/// The file as it is written. A skill without one asks for nothing.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Manifest {
    #[serde(rename = "version")]
    _version: Option<i64>,
    pub workspace: Workspace,
    pub read: Vec<String>,
    pub write: Vec<String>,
    pub hosts: Vec<String>,
    pub env: Vec<String>,
    pub secrets: Vec<String>,
    pub programs: Vec<String>,
    pub packages: Vec<String>,
    pub limits: ManifestLimits,
}

/// The most that the skill wants of the workspace.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Workspace {
    None,
    Read,
    #[default]
    Write,
}

/// Named as the flags are.
#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct ManifestLimits {
    pub timeout: Option<String>,
    pub max_memory: Option<String>,
    pub max_output: Option<String>,
    pub max_write: Option<String>,
    pub max_open_files: Option<u64>,
    pub max_depth: Option<u32>,
}

pub(super) fn read(dir: &Path) -> Result<Manifest, SkillError> {
    let path = dir.join(FILE);
    let invalid = |reason: String| SkillError::Manifest { path: path.clone(), reason };
    let mut bytes = Vec::new();
    match path.symlink_metadata() {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Manifest::default()),
        // The digest would not cover what a link leads to.
        Ok(metadata) if !metadata.is_file() => return Err(invalid("must be a regular file, and not a link".into())),
        _ => File::open(&path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes)),
    }
    .map_err(SkillError::io(&path))?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(SkillError::limit(&path, format!("is larger than {} KiB; ask for less", MAX_BYTES >> 10)));
    }
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => parse(&text).map_err(invalid),
        _ => Err(invalid("is not UTF-8; save it with the UTF-8 encoding".into())),
    }
}

fn parse(text: &str) -> Result<Manifest, String> {
    let explain = |error: toml::de::Error| {
        let line = error.span().map_or(0, |span| text.bytes().take(span.start).filter(|byte| *byte == b'\n').count());
        format!("line {}: {}", line + 1, error.message())
    };
    // A newer file may have keys that are errors today, and the version explains them better.
    let version = text.parse::<toml::Table>().map_err(explain)?.get("version").and_then(toml::Value::as_integer);
    if let Some(version) = version.filter(|version| *version != VERSION) {
        return Err(format!("has version {version}, and this release reads {VERSION}; upgrade wasm-skill"));
    }
    let manifest: Manifest = toml::from_str(text).map_err(explain)?;
    let Manifest { read, write, hosts, env, secrets, programs, packages, .. } = &manifest;
    let entries: Vec<_> = [read, write, hosts, env, secrets, programs, packages].into_iter().flatten().collect();
    if entries.len() > MAX_ENTRIES {
        return Err(format!("asks for more than {MAX_ENTRIES} things; ask for less"));
    }
    match entries.into_iter().find(|entry| entry.is_empty() || entry.contains(char::is_control)) {
        Some(entry) => Err(format!("{entry:?} is empty or holds a control character; correct it")),
        None => Ok(manifest),
    }
}
