//! Codex.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use toml_edit::{Array, DocumentMut, Item, Table, TableLike, value};

use super::claude::Claude;
use super::json::Json;
use super::settings_file::SettingsFile;
use super::{Adapter, Agent, CALL_SECONDS, Request, SERVER, TAKEN, Target, home_folder, is_our_hook};

const EVENT: &str = "PreToolUse";
/// Codex gives a server few variables of its own accord.
const VARIABLES: &str = "WASM_SKILL_HOME WASM_SKILL_CACHE XDG_DATA_HOME XDG_CACHE_HOME CODEX_HOME HTTPS_PROXY NO_PROXY";

pub struct Codex;

impl Adapter for Codex {
    fn edit(&self, target: &Target) -> Result<Vec<SettingsFile>> {
        let path = target.folder(".codex", user_folder)?.join("hooks.json");
        let mut hooks = Json::open(path.clone())?;
        let before = handlers(&path, &hooks.value());
        hooks.edit_hook(target, Agent::Codex, EVENT, Some("Bash"))?;

        // Only the user's own file can say that a hook is trusted.
        let mut of_user = Config::open(user_folder()?)?;
        of_user.edit_trust(&before, &handlers(&path, &hooks.value()))?;
        let mut of_project = target.project.as_ref().map(|it| Config::open(it.join(".codex"))).transpose()?;
        let is_read_only = of_project.iter().chain([&of_user]).find_map(Config::sandbox_mode) == Some("read-only");
        of_project.as_mut().unwrap_or(&mut of_user).edit_server(target, is_read_only)?;
        Ok([hooks.finish(), of_user.finish()].into_iter().chain(of_project.map(Config::finish)).collect())
    }

    fn server(&self, target: &Target) -> Result<Option<Vec<String>>> {
        let config = Config::open(target.folder(".codex", user_folder)?)?;
        let server = config.document.get("mcp_servers").and_then(|servers| servers.get(SERVER));
        Ok(server.and_then(|server| {
            let words = [server.get("command")?.as_str()?].into_iter();
            Some(words.chain(arguments(server.get("args"))).map(Into::into).collect())
        }))
    }

    fn advice(&self, target: &Target) -> Option<&'static str> {
        target.project.as_ref().map(|_| "Codex reads a project's settings once you trust it")
    }

    fn request(&self, event: &Value) -> Option<Request> {
        let input = &event["tool_input"];
        Request::new(event, input, &input["workdir"]).filter(|_| event["tool_name"] == "Bash")
    }

    /// The new command would run in Codex's sandbox, which rightly keeps it from our state folder.
    fn rewrite(&self, _: &Value, _: &Request, _: &str) -> Option<Value> {
        None
    }

    fn deny(&self, reason: &str) -> Value {
        Claude.deny(reason)
    }
}

fn user_folder() -> Result<PathBuf> {
    let folder = home_folder("CODEX_HOME", ".codex")?;
    // Codex names a hook by its file's path, and resolves only a home that it was given.
    Ok(folder.canonicalize().ok().filter(|_| std::env::var_os("CODEX_HOME").is_some()).unwrap_or(folder))
}

fn arguments(list: Option<&Item>) -> impl Iterator<Item = &str> {
    list.and_then(Item::as_array).into_iter().flatten().filter_map(|word| word.as_str())
}

/// A hook, as Codex records the user's trust in it.
struct Handler {
    /// Holds its place in the file.
    key: String,
    /// Only ours has one.
    hash: Option<String>,
}

fn handlers(file: &Path, hooks: &Value) -> Vec<Handler> {
    let mut handlers = Vec::new();
    for (group_index, group) in hooks["hooks"][EVENT].as_array().into_iter().flatten().enumerate() {
        for (index, hook) in group["hooks"].as_array().into_iter().flatten().enumerate() {
            let is_ours = hook["command"].as_str().is_some_and(|command| is_our_hook(command, Agent::Codex));
            let key = format!("{}:pre_tool_use:{group_index}:{index}", file.display());
            handlers.push(Handler { key, hash: is_ours.then(|| hash(group, hook)) });
        }
    }
    handlers
}

/// Of the hook with its defaults filled in, as compact JSON with sorted keys.
fn hash(group: &Value, hook: &Value) -> String {
    let timeout = hook["timeout"].as_u64().unwrap_or(600);
    let mut hook_form = json!({ "type": "command", "command": hook["command"], "timeout": timeout, "async": false });
    if let Some(message) = hook.get("statusMessage") {
        hook_form["statusMessage"] = message.clone();
    }
    let mut form = json!({ "event_name": "pre_tool_use", "matcher": group["matcher"], "hooks": [hook_form] });
    form.sort_all_objects();
    format!("sha256:{}", String::from_iter(Sha256::digest(form.to_string()).iter().map(|it| format!("{it:02x}"))))
}

struct Config {
    file: SettingsFile,
    document: DocumentMut,
}

impl Config {
    fn open(folder: PathBuf) -> Result<Self> {
        let file = SettingsFile::open(folder.join("config.toml"))?;
        let document = file.text().parse().map_err(|error: toml_edit::TomlError| {
            let start = error.span().map_or(0, |span| span.start);
            let line = file.text().bytes().take(start).filter(|byte| *byte == b'\n').count() + 1;
            file.invalid(format!("{} on line {line}", error.message().trim()))
        })?;
        Ok(Self { file, document })
    }

    fn sandbox_mode(&self) -> Option<&str> {
        self.document.get("sandbox_mode")?.as_str()
    }

    fn edit_server(&mut self, target: &Target, is_read_only: bool) -> Result<()> {
        if self.document.get("mcp_servers").and_then(|servers| servers.get(SERVER)?.get("url")).is_some() {
            return if target.remove { Ok(()) } else { Err(self.file.invalid(TAKEN)) };
        } else if target.remove {
            take(self.document.as_table_mut(), &["mcp_servers", SERVER]);
            return Ok(());
        }
        let server = self.table(&["mcp_servers", SERVER])?;
        set(server, "command", &target.program);
        let mut words: Vec<String> = arguments(server.get("args")).map(Into::into).collect();
        let old = words.clone();
        if !words.iter().any(|word| word == "mcp") {
            words = vec!["mcp".into()];
        }
        // Codex's sandbox does not reach a server, so ours must not allow more.
        if is_read_only && !words.iter().any(|word| word == "--read-only") {
            words.push("--read-only".into());
        }
        if words != old {
            server.insert("args", value(Array::from_iter(words)));
        }
        let defaults = [
            // Or `codex exec` cancels each call, for want of someone to ask.
            ("default_tools_approval_mode", value("approve")),
            ("tool_timeout_sec", value(CALL_SECONDS)),
            ("env_vars", value(Array::from_iter(VARIABLES.split(' ')))),
        ];
        defaults.into_iter().for_each(|(name, default)| _ = server.entry(name).or_insert(default));
        Ok(())
    }

    /// Trusts our hook, and keeps the trust in others that have moved up in the file.
    fn edit_trust(&mut self, before: &[Handler], after: &[Handler]) -> Result<()> {
        for gone in before.iter().filter(|old| old.hash.is_some() && after.iter().all(|new| new.hash.is_none())) {
            take(self.document.as_table_mut(), &["hooks", "state", &gone.key]);
        }
        let is_other = |handler: &&Handler| handler.hash.is_none();
        let others = before.iter().filter(is_other).zip(after.iter().filter(is_other));
        for (old, new) in others.filter(|(old, new)| old.key != new.key) {
            if let Some(state) = take(self.document.as_table_mut(), &["hooks", "state", &old.key]) {
                self.table(&["hooks", "state"])?.insert(&new.key, state);
            }
        }
        for Handler { key, hash } in after {
            if let Some(hash) = hash {
                set(self.table(&["hooks", "state", key])?, "trusted_hash", hash);
            }
        }
        Ok(())
    }

    fn table(&mut self, path: &[&str]) -> Result<&mut dyn TableLike> {
        let mut item = self.document.as_item_mut();
        for name in path {
            let mut fresh = Table::new();
            fresh.set_implicit(true);
            let fresh = if item.is_table() { Item::Table(fresh) } else { value(toml_edit::InlineTable::new()) };
            let table =
                item.as_table_like_mut().ok_or_else(|| self.file.invalid(format!("{} is not a table", path[0])))?;
            item = table.entry(name).or_insert(fresh);
        }
        item.as_table_like_mut().ok_or_else(|| self.file.invalid(format!("{} is not a table", path.join("."))))
    }

    fn finish(mut self) -> SettingsFile {
        let text = self.document.to_string();
        if text != self.file.text() {
            self.file.set(Some(text).filter(|text| !text.trim().is_empty()));
        }
        self.file
    }
}

fn set(table: &mut dyn TableLike, name: &str, text: &str) {
    match table.get_mut(name).and_then(Item::as_value_mut) {
        Some(old) if old.as_str() == Some(text) => {}
        Some(old) => {
            let comments = old.decor().clone();
            *old = text.into();
            *old.decor_mut() = comments;
        }
        None => _ = table.insert(name, value(text)),
    }
}

/// A table that was only implied by it is not written once it is empty.
fn take(table: &mut dyn TableLike, path: &[&str]) -> Option<Item> {
    match path {
        [name] => table.remove(name),
        _ => take(table.get_mut(path.first()?)?.as_table_like_mut()?, &path[1..]),
    }
}
