//! Cursor.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::{Value, json};

use super::json::Json;
use super::settings_file::SettingsFile;
use super::{Adapter, Agent, Request, Target, home_folder};

pub struct Cursor;

impl Adapter for Cursor {
    fn edit(&self, target: &Target) -> Result<Vec<SettingsFile>> {
        let (mut servers, mut hooks) = (open(target, "mcp.json")?, open(target, "hooks.json")?);
        servers.edit_server(target, json!({ "type": "stdio" }))?;
        hooks.edit_hook(target, Agent::Cursor, "beforeShellExecution", None)?;
        hooks.edit_preamble(target, "version", json!(1))?;
        Ok(vec![servers.finish(), hooks.finish()])
    }

    fn server(&self, target: &Target) -> Result<Option<Vec<String>>> {
        Ok(open(target, "mcp.json")?.server())
    }

    fn advice(&self, _: &Target) -> Option<&'static str> {
        Some("switch the server on in Cursor's MCP settings, if it is off there")
    }

    fn request(&self, event: &Value) -> Option<Request> {
        let input = event.get("tool_input").unwrap_or(event);
        let mut request = Request::new(event, input, &input["working_directory"])?;
        if event["cwd"].as_str().is_none_or(str::is_empty) {
            request.cwd = event["workspace_roots"][0].as_str().map_or(request.cwd, PathBuf::from);
        }
        Some(request)
    }

    /// This event takes no new command, and Cursor runs commands in a sandbox of its own.
    fn rewrite(&self, _: &Value, _: &Request, _: &str) -> Option<Value> {
        None
    }

    fn deny(&self, reason: &str) -> Value {
        json!({ "permission": "deny", "user_message": reason, "agent_message": reason })
    }

    fn no_opinion(&self) -> Option<Value> {
        Some(json!({}))
    }
}

fn open(target: &Target, name: &str) -> Result<Json> {
    Json::open(target.folder(".cursor", || Ok(home_folder("HOME", "")?.join(".cursor")))?.join(name))
}
