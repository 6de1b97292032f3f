//! The tokens that an operator has given out: one, or a file of tokens and their workspaces.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::Deserialize;
use serde_json::Value;

use crate::Error;

const VERSION: u64 = 1;
const MIN_TOKEN_CHARS: usize = 16;

/// Tokens are kept as hashes, so the time that a look-up takes says nothing about them.
pub(super) type Key = blake3::Hash;
/// `None` is the server's own workspace.
type Workspaces = HashMap<Key, Option<PathBuf>>;
/// A file's length, time and inode.
type Stamp = Option<(u64, Option<SystemTime>, u64)>;

#[derive(Default)]
pub(super) struct Source {
    file: Option<(PathBuf, Stamp)>,
    pub workspaces: Workspaces,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(rename = "version")]
    _version: u64,
    clients: Vec<Entry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    token: String,
    workspace: PathBuf,
}

impl Source {
    pub fn token(token: &str) -> Result<Self, Error> {
        Ok(Self { file: None, workspaces: [(key(token).map_err(Error::Invalid)?, None)].into() })
    }

    pub fn file(path: &Path) -> Result<Self, Error> {
        let path = std::path::absolute(path).map_err(Error::io(format_args!("find {}", path.display())))?;
        let stamp = stamp(&path);
        let workspaces = parse(&path, crate::mcp::read_json(&path)?);
        let workspaces = workspaces.map_err(|problem| Error::Invalid(format!("{}: {problem}", path.display())))?;
        Ok(Self { file: Some((path, stamp)), workspaces })
    }

    pub fn is_one_token(&self) -> bool {
        self.file.is_none() && self.workspaces.len() == 1
    }

    /// The file, if it is no longer as it was read.
    pub fn changed_file(&self) -> Option<PathBuf> {
        self.file.clone().filter(|(path, seen)| stamp(path) != *seen).map(|(path, _)| path)
    }

    /// Refuses a list that lies in `folder`, or whose clients could reach the workspaces there.
    pub fn check_apart_from(&self, folder: &Path) -> Result<(), Error> {
        let file = self.file.iter().map(|(path, _)| path);
        let overlaps = |path: &&PathBuf| path.starts_with(folder) || folder.starts_with(path);
        match self.workspaces.values().flatten().chain(file).find(overlaps) {
            Some(path) => {
                let (path, folder) = (path.display(), folder.display());
                Err(Error::Invalid(format!("{path} overlaps the provider's workspaces in {folder}; move one of them")))
            }
            None => Ok(()),
        }
    }
}

fn parse(path: &Path, json: Value) -> Result<Workspaces, String> {
    if json["version"].as_u64().is_some_and(|version| version != VERSION) {
        return Err(format!("this wasm-skill reads version {VERSION} of the file, not {}; update it", json["version"]));
    }
    // The parser's own message could quote a token.
    let file: File = serde_json::from_value(json)
        .map_err(|_| r#"it must have the form {"version": 1, "clients": [{"token": "…", "workspace": "…"}]}"#)?;
    let mut workspaces = Workspaces::new();
    let mut paths = vec![path.canonicalize().map_err(|error| error.to_string())?];
    for (number, Entry { token, workspace }) in (1..).zip(file.clients) {
        let key = key(&token).map_err(|problem| format!("client {number}: {problem}"))?;
        let real = path.with_file_name("").join(&workspace).canonicalize().ok().filter(|real| real.is_dir());
        let real =
            real.ok_or_else(|| format!("the workspace {} is not a folder; create it first", workspace.display()))?;
        if workspaces.insert(key, Some(real.clone())).is_some() {
            return Err(format!("client {number} has the token of an earlier one; give each its own"));
        }
        paths.push(real);
    }
    // Sorted by component, a folder comes directly before something that it holds.
    paths.sort();
    paths.dedup();
    match paths.windows(2).find(|pair| pair[1].starts_with(&pair[0])) {
        Some([outer, inner]) => {
            Err(format!("the client of {} could read {}; move that out of it", outer.display(), inner.display()))
        }
        _ => Ok(workspaces),
    }
}

pub(super) fn key(token: &str) -> Result<Key, String> {
    if token.len() < MIN_TOKEN_CHARS || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err(format!(
            "a token needs at least {MIN_TOKEN_CHARS} ASCII characters and no spaces; `openssl rand -hex 32` makes one"
        ));
    }
    Ok(blake3::hash(token.as_bytes()))
}

fn stamp(path: &Path) -> Stamp {
    let metadata = path.metadata().ok()?;
    #[cfg(unix)]
    let inode = std::os::unix::fs::MetadataExt::ino(&metadata);
    #[cfg(not(unix))]
    let inode = 0;
    Some((metadata.len(), metadata.modified().ok(), inode))
}
