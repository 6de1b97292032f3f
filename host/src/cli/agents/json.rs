//! Edits of JSON settings that keep all else as the user wrote it, comments too.

use std::path::PathBuf;

use anyhow::Result;
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::{Value, json};

use super::settings_file::SettingsFile;
use super::{Agent, SERVER, TAKEN, Target, is_our_hook, strings};

pub struct Json {
    file: SettingsFile,
    root: CstRootNode,
    /// Whether an entry of ours was taken out.
    has_shrunk: bool,
}

impl Json {
    pub fn open(path: PathBuf) -> Result<Self> {
        let file = SettingsFile::open(path)?;
        let root = CstRootNode::parse(&file.text(), &ParseOptions::default()).map_err(|error| file.invalid(error))?;
        Ok(Self { file, root, has_shrunk: false })
    }

    pub fn value(&self) -> Value {
        self.root.value().and_then(|value| value.to_serde_value()).unwrap_or_default()
    }

    /// The command line of our entry in `mcpServers`.
    pub fn server(&self) -> Option<Vec<String>> {
        let server = &self.value()["mcpServers"][SERVER];
        Some([server["command"].as_str()?].into_iter().chain(strings(&server["args"])).map(Into::into).collect())
    }

    /// Our entry in `mcpServers`. It gets the fields in `defaults` that it lacks.
    pub fn edit_server(&mut self, target: &Target, mut defaults: Value) -> Result<()> {
        defaults["args"] = json!(["mcp"]);
        let mut fields = json!({ "command": target.program });
        if !strings(&self.value()["mcpServers"][SERVER]["args"]).any(|word| word == "mcp") {
            fields["args"] = json!(["mcp"]);
        }
        self.edit_entry(target, "mcpServers", fields, defaults)
    }

    /// Our entry in the object `section`.
    pub fn edit_entry(&mut self, target: &Target, section: &str, fields: Value, defaults: Value) -> Result<()> {
        if ["url", "httpUrl"].iter().any(|name| self.value()[section][SERVER].get(name).is_some()) {
            return if target.remove { Ok(()) } else { Err(self.file.invalid(TAKEN)) };
        } else if target.remove {
            if let Some(entry) = self.root.object_value().and_then(|root| root.object_value(section)?.get(SERVER)) {
                entry.remove();
                self.prune(&[section]);
            }
            return Ok(());
        }
        let entry = self.object(&[section, SERVER])?;
        fields.as_object().into_iter().flatten().for_each(|(name, value)| set(&entry, name, value));
        for (name, value) in defaults.as_object().into_iter().flatten().filter(|(name, _)| entry.get(name).is_none()) {
            entry.append(name, input(value));
        }
        Ok(())
    }

    /// Our hook in the list `hooks.EVENT`: alone in a group with `matcher`, or with none, in the list itself.
    pub fn edit_hook(&mut self, target: &Target, agent: Agent, event: &str, matcher: Option<&str>) -> Result<()> {
        let command = json!(target.hook_command(agent)?);
        let groups = self.root.object_value().and_then(|root| root.object_value("hooks")?.array_value(event));
        let is_ours = |hook: &CstObject| {
            hook.to_serde_value().is_some_and(|hook| hook["command"].as_str().is_some_and(|it| is_our_hook(it, agent)))
        };
        let mut is_there = false;
        for group in groups.iter().flat_map(|list| list.elements()).filter_map(|group| group.as_object()) {
            let inner = group.array_value("hooks").map(|hooks| hooks.elements());
            let hooks =
                inner.map_or(vec![group.clone()], |hooks| hooks.iter().filter_map(CstNode::as_object).collect());
            for hook in hooks.iter().filter(|hook| is_ours(hook)) {
                is_there = true;
                match (target.remove, hooks.len()) {
                    (false, _) => set(hook, "command", &command),
                    (true, 1) => group.clone().remove(),
                    (true, _) => hook.clone().remove(),
                }
            }
        }
        if target.remove && is_there {
            self.prune(&["hooks", event]);
        } else if !target.remove && !is_there {
            let entry = match matcher {
                Some(matcher) => json!({ "matcher": matcher, "hooks": [{ "type": "command", "command": command }] }),
                None => json!({ "command": command }),
            };
            let list = self.object(&["hooks"])?.array_value_or_create(event);
            list.ok_or_else(|| self.file.invalid(format!("hooks.{event} is not a list")))?.append(input(&entry));
        }
        Ok(())
    }

    /// A field at the top that the agent demands of a file that holds anything else.
    pub fn edit_preamble(&mut self, target: &Target, name: &str, value: Value) -> Result<()> {
        if !target.remove && self.value().get(name).is_none() {
            self.object(&[])?.insert(0, name, input(&value));
        } else if self.has_shrunk && self.value() == json!({ name: value }) {
            self.object(&[])?.get(name).into_iter().for_each(|field| field.remove());
        }
        Ok(())
    }

    pub fn finish(mut self) -> SettingsFile {
        let text = self.root.to_string();
        let is_empty = text.split_whitespace().collect::<String>() == "{}";
        if self.has_shrunk && is_empty {
            self.file.set(None);
        } else {
            self.file.set(Some(text));
        }
        self.file
    }

    fn object(&self, path: &[&str]) -> Result<CstObject> {
        let root = self.root.object_value_or_create().ok_or_else(|| self.file.invalid("it is not a JSON object"))?;
        path.iter().try_fold(root, |object, name| {
            object.object_value_or_create(name).ok_or_else(|| self.file.invalid(format!("{name} is not an object")))
        })
    }

    /// Removes what is left empty along `path`, from its end.
    fn prune(&mut self, path: &[&str]) {
        self.has_shrunk = true;
        for end in (0..path.len()).rev() {
            let field = self.object(&path[..end]).ok().and_then(|object| object.get(path[end]));
            let text =
                field.as_ref().and_then(|field| field.value()).map(|value| value.to_string()).unwrap_or_default();
            if matches!(&*text.split_whitespace().collect::<String>(), "{}" | "[]") {
                field.into_iter().for_each(|field| field.remove());
            }
        }
    }
}

/// The settings in those of `paths` that exist, or `None` if one cannot be understood.
pub fn read_all(paths: impl IntoIterator<Item = PathBuf>) -> Option<Vec<Value>> {
    paths.into_iter().map(|path| Some(Json::open(path).ok()?.value())).collect()
}

fn set(object: &CstObject, name: &str, value: &Value) {
    match object.get(name) {
        Some(field) if field.value().and_then(|old| old.to_serde_value()).as_ref() == Some(value) => {}
        Some(field) => field.set_value(input(value)),
        None => _ = object.append(name, input(value)),
    }
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => CstInputValue::Object(fields.iter().map(|(k, v)| (k.clone(), input(v))).collect()),
    }
}
