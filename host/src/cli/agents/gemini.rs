//! Gemini CLI.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

use super::json::{Json, read_all};
use super::settings_file::SettingsFile;
use super::{Adapter, Agent, CALL_SECONDS, Request, Target, home_folder, strings};

const SHELL_TOOL: &str = "run_shell_command";

pub struct Gemini;

impl Adapter for Gemini {
    fn edit(&self, target: &Target) -> Result<Vec<SettingsFile>> {
        let mut settings = settings(target)?;
        settings.edit_server(target, json!({ "timeout": CALL_SECONDS * 1000 }))?;
        settings.edit_hook(target, Agent::Gemini, "BeforeTool", Some(SHELL_TOOL))?;
        Ok(vec![settings.finish()])
    }

    fn server(&self, target: &Target) -> Result<Option<Vec<String>>> {
        Ok(settings(target)?.server())
    }

    fn hooks_are_off(&self, target: &Target) -> Option<&'static str> {
        (settings(target).ok()?.value()["hooksConfig"]["enabled"] == false).then_some("hooksConfig.enabled")
    }

    fn advice(&self, target: &Target) -> Option<&'static str> {
        target.project.as_ref().map(|_| "Gemini CLI reads a project's settings once you trust its folder")
    }

    fn request(&self, event: &Value) -> Option<Request> {
        let input = &event["tool_input"];
        Request::new(event, input, &input["dir_path"]).filter(|_| event["tool_name"] == SHELL_TOOL)
    }

    fn rewrite(&self, event: &Value, request: &Request, command: &str) -> Option<Value> {
        let folders = [user_folder().ok()?, request.workspace.join(".gemini"), "/etc/gemini-cli".into()];
        for settings in read_all(folders.iter().map(|folder| folder.join("settings.json")))? {
            let tools = &settings["tools"];
            let is_sandboxed = !matches!(tools["sandbox"], Value::Null | Value::Bool(false))
                || settings["security"]["toolSandboxing"] == true;
            let mut excluded = strings(&tools["exclude"]).filter_map(|tool| Some(tool.split_once('(')?.1));
            if is_sandboxed || excluded.any(|pattern| request.may_match(pattern)) {
                return None;
            }
        }
        let is_sandboxed = ["SANDBOX", "GEMINI_SANDBOX"].iter().any(|name| std::env::var_os(name).is_some());
        if is_sandboxed || folders.iter().any(|folder| has_policy_on(&folder.join("policies"), request)) {
            return None;
        }
        let mut input = event["tool_input"].clone();
        input["command"] = command.into();
        Some(json!({ "hookSpecificOutput": { "hookEventName": "BeforeTool", "tool_input": input } }))
    }

    fn deny(&self, reason: &str) -> Value {
        json!({ "decision": "deny", "reason": reason })
    }
}

/// Whether a rule in `folder` may deny a part of the command, or have the user asked about it.
fn has_policy_on(folder: &Path, request: &Request) -> bool {
    let restricts = |rule: &Value| {
        let mut prefixes = rule["commandPrefix"].as_str().into_iter().chain(strings(&rule["commandPrefix"]));
        let has_pattern = rule.get("commandRegex").is_some() || rule.get("argsPattern").is_some();
        rule["decision"] != "allow" && (has_pattern || prefixes.any(|prefix| request.may_match(prefix)))
    };
    let files = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    files.filter(|path| path.extension().is_some_and(|end| end == "toml")).any(|path| {
        let policy = SettingsFile::open(path).ok().and_then(|file| toml::from_str::<Value>(&file.text()).ok());
        policy.is_none_or(|policy| policy["rule"].as_array().into_iter().flatten().any(restricts))
    })
}

fn user_folder() -> Result<PathBuf> {
    Ok(home_folder("GEMINI_CLI_HOME", "")?.join(".gemini"))
}

fn settings(target: &Target) -> Result<Json> {
    Json::open(target.folder(".gemini", user_folder)?.join("settings.json"))
}
