//! Lays out what a release stored, in a folder of one test's own.
//!
//! Some files are named by a hash of a path, so their names change with the folder. The rules for that are the
//! release's, and must not follow the host's when those change.

use std::collections::BTreeMap;
use std::fs::{self, File, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use base64::prelude::{BASE64_STANDARD, Engine};
use regex::bytes::{NoExpand, Regex};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::agent::server::Server;
use crate::agent::turns::Protocol::Chat;
use crate::agent::unconfigured;
use crate::support::{Output, World, repository};

const DATA: &str = "tests/releases/45b95af";
const WORKSPACES: [&str; 3] = ["work", "killed", "disputed"];

#[derive(Deserialize)]
struct Recording {
    root: String,
    /// The base URL in the settings.
    model: String,
    /// When it was made, in seconds since 1970.
    time: u64,
    entries: Tree,
}

pub type Tree = BTreeMap<String, Entry>;

/// A link, a file with one kind of content, or else a folder.
#[derive(Debug, Default, Deserialize, PartialEq)]
pub struct Entry {
    link: Option<PathBuf>,
    mode: Option<u32>,
    modified: Option<u64>,
    text: Option<String>,
    base64: Option<String>,
    file: Option<String>,
}

pub struct Stored {
    /// What the release printed for this state, and what each undo must bring back.
    pub expected: Value,
    /// The server that the settings name. It answers "Done." to everything.
    pub model: Server,
    /// How much later than in the recording the journal's calls began, so that they never grow too old to keep.
    pub delay: Duration,
    root: String,
    world: World,
}

impl Stored {
    pub fn new() -> Self {
        let recording: Recording = serde_json::from_slice(&data("stored.json")).unwrap();
        let world = World::new();
        // The journal's entries lie at fixed offsets, so paths keep their length.
        let root = format!("{:-<1$}", world.at("release"), recording.root.len());
        assert_eq!(root.len(), recording.root.len(), "set TMPDIR to a shorter path");
        let expected = replace(&data("expected.json"), &recording.root, &root);
        let stored = Self {
            expected: serde_json::from_slice(&expected).unwrap(),
            model: Server::answer(|_| Chat.say("Done.")),
            delay: Duration::from_secs(since_1970().as_secs().saturating_sub(recording.time)),
            root,
            world,
        };
        fs::create_dir(&stored.root).unwrap();
        // Last, since the journal must not be older than the files that it tells of.
        let (state, others): (Vec<_>, Vec<_>) = recording.entries.iter().partition(|(it, _)| it.starts_with("state"));
        for (path, entry) in others.into_iter().chain(state) {
            stored.lay_out(&recording, path, entry);
        }
        stored
    }

    pub fn path(&self, path: &str) -> PathBuf {
        PathBuf::from(&self.root).join(path)
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    /// The binary in `folder`, with the variables that the recording had.
    pub fn command(&self, folder: &str, args: &[&str]) -> Command {
        let mut command = self.world.bare_command();
        for (name, value) in unconfigured(&self.world, &[]).get_envs() {
            if value.is_none() {
                command.env_remove(name);
            }
        }
        command.current_dir(self.path(folder)).env("WASM_SKILL_HOME", self.path("state"));
        command.env("BINARY", env!("CARGO_BIN_EXE_wasm-skill")).env("TOKEN", "a-secret-value").env("REGION", "north");
        if folder != "project" {
            command.arg("--skills").arg(self.path("skills"));
        }
        command.args(args);
        command
    }

    pub fn run(&self, folder: &str, args: &[&str]) -> Output {
        self.command(folder, args).output().unwrap().into()
    }

    /// All that is in these folders now.
    pub fn tree(&self, folders: &[&str]) -> Tree {
        let mut tree = Tree::new();
        for found in folders.iter().flat_map(|folder| walkdir::WalkDir::new(self.path(folder)).min_depth(1)) {
            let path = found.unwrap().into_path();
            let metadata = path.symlink_metadata().unwrap();
            let mut entry = Entry { link: path.read_link().ok(), ..Entry::default() };
            if !metadata.is_symlink() {
                entry.mode = Some(metadata.mode() & 0o7777);
            }
            if metadata.is_file() {
                let modified = metadata.modified().unwrap().duration_since(UNIX_EPOCH).unwrap();
                entry.modified = Some(modified.as_nanos() as u64);
                match String::from_utf8(fs::read(&path).unwrap()) {
                    Ok(text) => entry.text = Some(text),
                    Err(binary) => entry.base64 = Some(BASE64_STANDARD.encode(binary.as_bytes())),
                }
            }
            tree.insert(path.strip_prefix(&self.root).unwrap().to_str().unwrap().into(), entry);
        }
        tree
    }

    fn lay_out(&self, recording: &Recording, name: &str, entry: &Entry) {
        let path = self.path(&self.moved_name(recording, name));
        if let Some(target) = &entry.link {
            return symlink(target, path).unwrap();
        }
        match entry.modified {
            None => fs::create_dir(&path).unwrap(),
            Some(nanos) => {
                fs::write(&path, self.moved_content(recording, name, entry)).unwrap();
                File::open(&path).unwrap().set_modified(UNIX_EPOCH + Duration::from_nanos(nanos)).unwrap();
            }
        }
        fs::set_permissions(path, Permissions::from_mode(entry.mode.unwrap())).unwrap();
    }

    fn moved_name(&self, recording: &Recording, name: &str) -> String {
        let mut name = name.to_owned();
        for (old, new) in hashed_names(recording, &recording.root).iter().zip(hashed_names(recording, &self.root)) {
            name = name.replace(old, &new);
        }
        match name.split('.').collect::<Vec<_>>()[..] {
            [workspace, started, run, call] if name.starts_with("state/journal/") => {
                let started = started.parse::<u128>().unwrap() + self.delay.as_nanos();
                format!("{workspace}.{started}.{run}.{call}")
            }
            _ => name,
        }
    }

    fn moved_content(&self, recording: &Recording, name: &str, entry: &Entry) -> Vec<u8> {
        let content = match entry {
            Entry { text: Some(text), .. } => text.clone().into_bytes(),
            Entry { base64: Some(encoded), .. } => BASE64_STANDARD.decode(encoded).unwrap(),
            Entry { file, .. } => return data(file.as_ref().unwrap()),
        };
        let content = replace(&content, &recording.root, &self.root);
        if name == "state/settings.toml" {
            replace(&content, &recording.model, &self.model.url)
        } else if name.starts_with("state/conversations/") {
            replace(&content, &model_stamp(&recording.model), &model_stamp(&self.model.url))
        } else if name.starts_with("state/journal/") {
            // A change that a kill cut short is told by its file's ctime, which nobody can set back.
            let now = format!(r#""changing":{}"#, since_1970().as_nanos());
            Regex::new(r#""changing":[0-9]{19}"#).unwrap().replace_all(&content, now.as_bytes()).into_owned()
        } else {
            content
        }
    }
}

/// The parts of file names that depend on the root: of the grant, the approval and each workspace's journal.
fn hashed_names(recording: &Recording, root: &str) -> Vec<String> {
    let mut names = vec![hash(&format!("{root}/skills/books"), 32), approval_name(recording, root)];
    names.extend(WORKSPACES.map(|workspace| hash(&format!("{root}/{workspace}"), 24)));
    names
}

fn approval_name(recording: &Recording, root: &str) -> String {
    let text = |path: &str| recording.entries[path].text.as_deref().unwrap();
    let server = &text("served/.mcp.json").parse::<Value>().unwrap()["mcpServers"]["team"];
    let env: BTreeMap<_, _> = server["env"].as_object().unwrap().iter().collect();
    let settings = json!({
        "type": null, "command": server["command"], "args": server["args"], "env": env, "cwd": null, "url": null,
        "headers": {}, "timeout": null, "disabled": false,
    });
    let mut hasher = blake3::Hasher::new_derive_key("wasm-skill MCP server approval v1");
    hasher.update(json!([format!("{root}/served"), "team", settings]).to_string().as_bytes());
    for named_file in ["", text("served/server.sh")] {
        hasher.update(blake3::hash(named_file.as_bytes()).as_bytes());
    }
    hasher.finalize().to_hex().to_string()
}

/// Marks reasoning as that of one server and model.
fn model_stamp(base_url: &str) -> String {
    hash(&json!([format!("{base_url}/frozen/completions"), "frozen-model"]).to_string(), 16)
}

fn hash(text: &str, digits: usize) -> String {
    blake3::hash(text.as_bytes()).to_hex()[..digits].into()
}

fn data(name: &str) -> Vec<u8> {
    fs::read(repository().join(DATA).join(name)).unwrap()
}

fn replace(content: &[u8], old: &str, new: &str) -> Vec<u8> {
    Regex::new(&regex::escape(old)).unwrap().replace_all(content, NoExpand(new.as_bytes())).into_owned()
}

fn since_1970() -> Duration {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap()
}
