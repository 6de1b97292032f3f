//! Claude Code.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};
use wasm_skill::Policy;

use super::json::{Json, read_all};
use super::settings_file::SettingsFile;
use super::{Adapter, Agent, Request, Target, home_folder, strings};

const HOME_VARIABLE: &str = "CLAUDE_CONFIG_DIR";
const MANAGED: [&str; 2] = ["/etc/claude-code", "/Library/Application Support/ClaudeCode"];

pub struct Claude;

impl Adapter for Claude {
    fn edit(&self, target: &Target) -> Result<Vec<SettingsFile>> {
        let (mut servers, mut settings) = (servers(target)?, settings(target)?);
        servers.edit_server(target, json!({ "type": "stdio" }))?;
        settings.edit_hook(target, Agent::Claude, "PreToolUse", Some("Bash"))?;
        Ok(vec![servers.finish(), settings.finish()])
    }

    fn server(&self, target: &Target) -> Result<Option<Vec<String>>> {
        Ok(servers(target)?.server())
    }

    fn hooks_are_off(&self, target: &Target) -> Option<&'static str> {
        Some("disableAllHooks").filter(|name| settings(target).is_ok_and(|settings| settings.value()[name] == true))
    }

    fn advice(&self, target: &Target) -> Option<&'static str> {
        target.project.as_ref().map(|_| "Claude Code asks once whether to use the project's server")
    }

    fn request(&self, event: &Value) -> Option<Request> {
        let mut request = Request::new(event, &event["tool_input"], &Value::Null)?;
        // The event's folder follows the model's `cd`.
        let project = std::env::var_os("CLAUDE_PROJECT_DIR").filter(|folder| !folder.is_empty());
        let is_project = |folder: &&Path| [".git", ".claude", ".agents"].iter().any(|it| folder.join(it).exists());
        let nearest =
            || request.cwd.ancestors().find(is_project).filter(|it| Policy::implied(it).is_ok()).map(Into::into);
        request.workspace = project.map(PathBuf::from).or_else(nearest).unwrap_or(request.workspace);
        event["tool_name"].as_str().is_none_or(|name| name == "Bash").then_some(request)
    }

    fn rewrite(&self, event: &Value, request: &Request, command: &str) -> Option<Value> {
        let folders = [home_folder(HOME_VARIABLE, ".claude").ok()?, request.workspace.join(".claude")];
        let own = folders.iter().flat_map(|folder| ["settings.json", "settings.local.json"].map(|it| folder.join(it)));
        let managed = MANAGED.map(|folder| PathBuf::from(folder).join("managed-settings.json"));
        for settings in read_all(own.chain(managed))? {
            let rules = ["deny", "ask"].into_iter().flat_map(|list| strings(&settings["permissions"][list]));
            let mut patterns = rules.filter_map(|rule| rule.strip_prefix("Bash("));
            if settings["sandbox"]["enabled"] == true || patterns.any(|pattern| request.may_match(pattern)) {
                return None;
            }
        }
        let mut input = event["tool_input"].clone();
        input["command"] = command.into();
        // With no decision, the user is asked about the new command as about any other.
        Some(json!({ "hookSpecificOutput": { "hookEventName": "PreToolUse", "updatedInput": input } }))
    }

    fn deny(&self, reason: &str) -> Value {
        json!({ "hookSpecificOutput": {
            "hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason,
        }})
    }
}

fn servers(target: &Target) -> Result<Json> {
    Json::open(target.folder(".mcp.json", || Ok(home_folder(HOME_VARIABLE, "")?.join(".claude.json")))?)
}

fn settings(target: &Target) -> Result<Json> {
    Json::open(target.folder(".claude", || home_folder(HOME_VARIABLE, ".claude"))?.join("settings.json"))
}
