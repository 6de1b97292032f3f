//! The servers that a user or a project has configured, in the `mcpServers` format that other agents use too.

use std::collections::BTreeMap;
use std::fmt;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub(super) use crate::storage::expand_variables as expand;
use crate::{Error, Host, storage};

/// Below the state folder. It holds one file for each approval, named by its digest.
const APPROVALS: &str = "mcp-approved";
/// A change to what is hashed needs a new version here, and then users are asked again.
const DIGEST_CONTEXT: &str = "wasm-skill MCP server approval v1";
const MAX_HASHED_BYTES: u64 = 256 << 20;

/// How to reach one MCP server. Its `Display` shows all that a user should see before approving it.
#[derive(Clone)]
pub struct ServerEntry {
    name: String,
    pub(super) settings: Settings,
    /// The folder whose `.mcp.json` this is from.
    pub(super) project: Option<PathBuf>,
}

/// Keys that only other agents know are ignored, since they share the file.
#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub(super) struct Settings {
    #[serde(rename = "type")]
    pub transport: Option<String>,
    pub command: Option<String>,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub cwd: Option<String>,
    pub url: Option<String>,
    pub headers: BTreeMap<String, String>,
    /// Of a call, in milliseconds.
    pub timeout: Option<u64>,
    disabled: bool,
    // Left out when empty, so that earlier approvals hold.
    #[serde(rename = "includeTools", skip_serializing_if = "Vec::is_empty")]
    pub include_tools: Vec<String>,
    #[serde(rename = "excludeTools", skip_serializing_if = "Vec::is_empty")]
    pub exclude_tools: Vec<String>,
}

impl ServerEntry {
    /// The servers in `mcp.json` in the host's state folder, if there is one.
    pub fn of_user(host: &Host) -> Result<Vec<Self>, Error> {
        read(&host.state_dir().join("mcp.json"), None)
    }

    /// The servers in a project's `.mcp.json`, if there is one. Anyone may have written it, so ask before connecting.
    pub fn of_project(folder: &Path) -> Result<Vec<Self>, Error> {
        let folder = folder.canonicalize().map_err(Error::io(format_args!("open {}", folder.display())))?;
        read(&folder.join(".mcp.json"), Some(&folder))
    }

    /// A server that the caller vouches for.
    #[doc(hidden)]
    pub fn stdio(name: &str, command: &str, args: Vec<String>) -> Self {
        let settings = Settings { command: Some(command.into()), args, ..Settings::default() };
        Self { name: name.into(), settings, project: None }
    }

    /// The name that the file gives it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether the user configured this server, or has approved it as it is now.
    pub fn is_approved(&self, host: &Host) -> bool {
        self.project.is_none() || self.approval(host).is_file()
    }

    /// Remembers the user's consent. It lapses when the entry changes, or a file that its command line names.
    pub fn approve(&self, host: &Host) -> Result<(), Error> {
        let note = format!("{:?} in {:?}\n", self.name, self.project.as_deref().unwrap_or(host.state_dir()));
        storage::write_atomically(&self.approval(host), note.as_bytes()).map_err(Error::io("record the approval"))
    }

    fn approval(&self, host: &Host) -> PathBuf {
        let Settings { command, args, cwd, .. } = &self.settings;
        let project = self.project.clone().unwrap_or_default();
        let mut hasher = blake3::Hasher::new_derive_key(DIGEST_CONTEXT);
        hasher.update(serde_json::json!([project.to_string_lossy(), self.name, self.settings]).to_string().as_bytes());
        // A skill can rewrite `server.js` in the workspace, and that must not get it out of the sandbox.
        let folder = project.join(cwd.as_deref().and_then(|cwd| expand(cwd).ok()).unwrap_or_default());
        for word in command.iter().chain(args) {
            let path = folder.join(expand(word).unwrap_or_default());
            let mut content = blake3::Hasher::new();
            if path.is_file() {
                let _ = std::fs::File::open(path).and_then(|file| content.update_reader(file.take(MAX_HASHED_BYTES)));
            }
            hasher.update(content.finalize().as_bytes());
        }
        host.state_dir().join(APPROVALS).join(hasher.finalize().to_hex().as_str())
    }
}

impl fmt::Display for ServerEntry {
    /// Quoted, so that no value can pass for another line.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Settings { command, args, env, cwd, url, headers, .. } = &self.settings;
        let words = command.iter().chain(args).map(|word| format!(" {word:?}")).collect::<String>();
        let mut lines = Vec::from_iter(command.as_ref().map(|_| format!("  runs{words}")));
        lines.extend(cwd.iter().map(|cwd| format!("  in {cwd:?}")));
        lines.extend(url.iter().map(|url| format!("  connects to {url:?}")));
        lines.extend(env.iter().chain(headers).map(|(name, value)| format!("  with {name:?} = {value:?}")));
        f.write_str(&lines.join("\n"))
    }
}

fn read(path: &Path, project: Option<&Path>) -> Result<Vec<ServerEntry>, Error> {
    #[derive(Deserialize)]
    struct File {
        #[serde(rename = "mcpServers")]
        servers: Map<String, Value>,
    }
    if !path.exists() {
        return Ok(Vec::new());
    }
    let mut entries = Vec::new();
    for (name, settings) in crate::mcp::read_json::<File>(path)?.servers {
        let settings: Settings = serde_json::from_value(settings)
            .map_err(|error| Error::Invalid(format!("{}: the server {name:?}: {error}", path.display())))?;
        if !settings.disabled {
            entries.push(ServerEntry { name, settings, project: project.map(Path::to_owned) });
        }
    }
    Ok(entries)
}
