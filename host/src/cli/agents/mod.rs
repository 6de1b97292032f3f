//! The agents that `setup` connects: where each keeps its settings, and how its hook talks.

pub mod check;
mod claude;
mod codex;
mod cursor;
mod gemini;
mod json;
mod opencode;
pub mod settings_file;

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;

use self::settings_file::SettingsFile;

/// What the MCP server is called in each agent's settings.
pub const SERVER: &str = "wasm-skill";
/// What stands in the way if the user has given that name to a server over HTTP.
const TAKEN: &str = "it already has a server called wasm-skill, with a URL, which needs another name";
/// Lets a first call build an interpreter or fetch a package.
const CALL_SECONDS: i64 = 600;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Agent {
    #[value(alias = "claude-code")]
    Claude,
    Codex,
    #[value(alias = "gemini-cli")]
    Gemini,
    Opencode,
    Cursor,
}

impl Agent {
    pub fn adapter(self) -> &'static dyn Adapter {
        match self {
            Self::Claude => &claude::Claude,
            Self::Codex => &codex::Codex,
            Self::Gemini => &gemini::Gemini,
            Self::Opencode => &opencode::OpenCode,
            Self::Cursor => &cursor::Cursor,
        }
    }
}

impl fmt::Display for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(clap::ValueEnum::to_possible_value(self).unwrap_or_default().get_name())
    }
}

pub trait Adapter {
    /// Its files, with our entries put in or taken out.
    fn edit(&self, target: &Target) -> Result<Vec<SettingsFile>>;

    /// The command line of our server in its settings, if it has one.
    fn server(&self, target: &Target) -> Result<Option<Vec<String>>>;

    /// The setting of the user's that keeps any hook from running, if there is one.
    fn hooks_are_off(&self, _: &Target) -> Option<&'static str> {
        None
    }

    /// What the user has to do, or to know, afterwards.
    fn advice(&self, _: &Target) -> Option<&'static str> {
        None
    }

    /// The shell command in one of its events. Other tools have none.
    fn request(&self, event: &Value) -> Option<Request>;

    /// The reply that runs `command` in the place of the event's, unless that would get round the agent's own rules.
    fn rewrite(&self, event: &Value, request: &Request, command: &str) -> Option<Value>;

    fn deny(&self, reason: &str) -> Value;

    fn no_opinion(&self) -> Option<Value> {
        None
    }
}

/// Whose settings are meant, and what is to become of them.
pub struct Target {
    /// None for the user's own.
    pub project: Option<PathBuf>,
    /// The absolute path of this program. An agent that is started from a desktop has another `PATH`.
    pub program: String,
    pub remove: bool,
}

impl Target {
    /// The project's folder `name`, or else `of_user`.
    fn folder(&self, name: &str, of_user: impl FnOnce() -> Result<PathBuf>) -> Result<PathBuf> {
        self.project.as_ref().map_or_else(of_user, |project| Ok(project.join(name)))
    }

    fn hook_command(&self, agent: Agent) -> Result<String> {
        Ok(format!("{} hook {agent}", shlex::try_quote(&self.program)?))
    }
}

/// A shell command that an agent is about to run.
pub struct Request {
    pub command: String,
    pub cwd: PathBuf,
    pub workspace: PathBuf,
    pub conversation: Option<String>,
    pub timeout_ms: Option<u64>,
}

impl Request {
    /// From the fields that most agents share. `folder` is the tool's own working directory.
    fn new(event: &Value, input: &Value, folder: &Value) -> Option<Self> {
        let command = match &input["command"] {
            Value::Array(words) => shlex::try_join(words.iter().filter_map(Value::as_str)).ok()?,
            command => command.as_str()?.into(),
        };
        let workspace = std::env::current_dir().unwrap_or_default().join(event["cwd"].as_str().unwrap_or_default());
        let workspace: PathBuf = workspace.components().collect();
        Some(Self {
            command,
            cwd: workspace.join(folder.as_str().unwrap_or_default()).components().collect(),
            workspace,
            conversation: event["session_id"].as_str().map(Into::into),
            timeout_ms: input["timeout"].as_u64().filter(|time| *time > 0),
        })
    }

    /// Whether `rule`, a pattern such as `git push *`, could be about a part of the command. Inside ours, the agent
    /// would no longer see that part.
    fn may_match(&self, rule: &str) -> bool {
        let is_edge = |c: char| !c.is_alphanumeric();
        let mut words = rule.split(is_edge).filter(|word| !word.is_empty()).peekable();
        words.peek().is_some() && words.all(|word| self.command.split(is_edge).any(|it| it.starts_with(word)))
    }
}

/// Whether a hook's command line is one that `setup` wrote, from whatever path.
fn is_our_hook(command: &str, agent: Agent) -> bool {
    let words = shlex::split(command).unwrap_or_default();
    let is_us = |program: &str| Path::new(program).file_stem().is_some_and(|name| name == SERVER);
    let is_this = |program: &str| this_program().is_ok_and(|this| this == program);
    matches!(&words[..], [program, .., hook, name] if (is_us(program) || is_this(program)) && hook == "hook" && *name == agent.to_string())
}

pub fn this_program() -> Result<String> {
    let path = std::env::current_exe().context("cannot tell where this program is")?;
    path.to_str().map(Into::into).context("this program's path is not UTF-8; move it to a folder whose path is")
}

/// `usual` in the home folder, unless `variable` names another folder.
fn home_folder(variable: &str, usual: &str) -> Result<PathBuf> {
    match std::env::var_os(variable).filter(|value| !value.is_empty()) {
        Some(folder) => Ok(std::path::absolute(folder)?),
        None => Ok(std::env::home_dir().context("this user has no home folder; set HOME")?.join(usual)),
    }
}

fn strings(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str)
}
