//! Who may connect: one token, or a file of tokens and their workspaces.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use http::{HeaderMap, StatusCode, header};
use serde::Deserialize;
use serde_json::Value;
use tokio::sync::Mutex;

use super::Rejection;
use super::tenant::{Bounds, Tenant};
use crate::Error;
use crate::mcp::server::Running;
use crate::sandbox::blocking;

const VERSION: u64 = 1;
const MIN_TOKEN_CHARS: usize = 16;

/// Tokens are kept as hashes, so the time that a look-up takes says nothing about them.
type Key = blake3::Hash;
/// `None` is the server's own workspace.
type Workspaces = HashMap<Key, Option<PathBuf>>;
/// A file's length, time and inode.
type Stamp = Option<(u64, Option<SystemTime>, u64)>;

pub(super) struct Source {
    file: Option<(PathBuf, Stamp)>,
    workspaces: Workspaces,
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
}

pub(super) struct Clients {
    running: Arc<Running>,
    bounds: Bounds,
    state: Mutex<State>,
}

struct State {
    source: Source,
    /// Those who have connected.
    tenants: HashMap<Key, Arc<Tenant>>,
    /// What was last said about a file that cannot be used.
    complaint: String,
}

impl Clients {
    pub fn new(source: Source, running: Arc<Running>, bounds: Bounds) -> Self {
        Self { running, bounds, state: Mutex::new(State { source, tenants: HashMap::new(), complaint: String::new() }) }
    }

    pub async fn authenticate(&self, headers: &HeaderMap) -> Result<Arc<Tenant>, Rejection> {
        let unknown = || (StatusCode::UNAUTHORIZED, "send a valid token, as `Authorization: Bearer TOKEN`".to_owned());
        let credentials = headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
        let (_, token) = credentials.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).ok_or_else(unknown)?;
        let key = key(token.trim()).map_err(|_| unknown())?;

        let mut state = self.state.lock().await;
        state.refresh().await?;
        let workspace = state.source.workspaces.get(&key).ok_or_else(unknown)?.clone();
        let owner = || format!("client {:.32}", blake3::keyed_hash(key.as_bytes(), b"data owner").to_hex());
        let new = || Arc::new(Tenant::new(&self.running, workspace, owner(), self.bounds));
        Ok(state.tenants.entry(key).or_insert_with(new).clone())
    }
}

impl State {
    /// While the file is broken nobody gets in, as the change may have been meant to withdraw a token.
    async fn refresh(&mut self) -> Result<(), Rejection> {
        let Some((path, _)) = self.source.file.clone().filter(|(path, seen)| stamp(path) != *seen) else {
            return Ok(());
        };
        match blocking(move || Source::file(&path)).await {
            Ok(source) => {
                let changed = |key: &Key, _: &mut _| source.workspaces.get(key) != self.source.workspaces.get(key);
                self.tenants.extract_if(changed).for_each(|(_, tenant)| tenant.revoke.cancel());
                (self.source, self.complaint) = (source, String::new());
                Ok(())
            }
            Err(error) => {
                if std::mem::replace(&mut self.complaint, error.to_string()) != self.complaint {
                    tracing::warn!("refusing all requests: {error}");
                }
                Err((StatusCode::SERVICE_UNAVAILABLE, "the server cannot use its list of clients; see its log".into()))
            }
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

fn key(token: &str) -> Result<Key, String> {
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
