//! OpenCode, whose hooks are plugins.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde_json::{Value, json};

use super::json::{Json, read_all};
use super::settings_file::SettingsFile;
use super::{Adapter, CALL_SECONDS, Request, SERVER, Target, home_folder, strings};

const PLUGIN: &str = include_str!("opencode-plugin.js");
const PLUGIN_MARK: &str = "// Written by `wasm-skill setup opencode`.";
const NAMES: [&str; 2] = ["opencode.jsonc", "opencode.json"];

pub struct OpenCode;

impl Adapter for OpenCode {
    fn edit(&self, target: &Target) -> Result<Vec<SettingsFile>> {
        let mut command = self.server(target)?.filter(|words| words.iter().skip(1).any(|word| word == "mcp"));
        let command = command.get_or_insert(vec![String::new(), "mcp".into()]);
        command[0].clone_from(&target.program);
        let mut settings = settings(target)?;
        let defaults = json!({ "timeout": CALL_SECONDS * 1000 });
        settings.edit_entry(target, "mcp", json!({ "type": "local", "command": command }), defaults)?;
        settings.edit_preamble(target, "$schema", json!("https://opencode.ai/config.json"))?;

        let mut plugin = SettingsFile::open(target.folder(".opencode", user_folder)?.join("plugins/wasm-skill.js"))?;
        let is_ours = plugin.text().is_empty() || plugin.text().starts_with(PLUGIN_MARK);
        match (is_ours, target.remove) {
            (true, true) => plugin.set(None),
            (true, false) => plugin.set(Some(PLUGIN.replace("\"wasm-skill\"", &json!(target.program).to_string()))),
            (false, true) => {}
            (false, false) => bail!("{} is another plugin; give it another name", plugin.path.display()),
        }
        Ok(vec![settings.finish(), plugin])
    }

    fn server(&self, target: &Target) -> Result<Option<Vec<String>>> {
        let settings = settings(target)?.value();
        Ok(settings["mcp"].get(SERVER).map(|server| strings(&server["command"]).map(Into::into).collect()))
    }

    fn request(&self, event: &Value) -> Option<Request> {
        let input = &event["tool_input"];
        Request::new(event, input, &input["workdir"]).filter(|_| event["tool_name"] == "bash")
    }

    fn rewrite(&self, _: &Value, request: &Request, command: &str) -> Option<Value> {
        let of_project = request.workspace.ancestors().flat_map(|folder| [folder.into(), folder.join(".opencode")]);
        let folders = of_project.chain(user_folder().ok());
        let files = folders.flat_map(|folder| NAMES.map(|name| folder.join(name)));
        let restricts = |permission: &Value| {
            let mut rules = permission["bash"].as_object().into_iter().flatten();
            rules.any(|(pattern, action)| action != "allow" && request.may_match(pattern))
        };
        for settings in read_all(files.chain(std::env::var_os("OPENCODE_CONFIG").map(PathBuf::from)))? {
            let agents = settings["agent"].as_object().into_iter().flatten().map(|(_, agent)| agent);
            if agents.chain([&settings]).any(|scope| restricts(&scope["permission"])) {
                return None;
            }
        }
        Some(json!({ "command": command }))
    }

    fn deny(&self, reason: &str) -> Value {
        json!({ "deny": reason })
    }
}

fn user_folder() -> Result<PathBuf> {
    Ok(home_folder("XDG_CONFIG_HOME", ".config")?.join("opencode"))
}

fn settings(target: &Target) -> Result<Json> {
    let folder = target.folder("", user_folder)?;
    let present = NAMES.iter().map(|name| folder.join(name)).find(|path| Path::exists(path));
    Json::open(present.unwrap_or_else(|| folder.join("opencode.json")))
}
