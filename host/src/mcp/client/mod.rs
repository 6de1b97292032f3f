//! The MCP client: other servers' tools, beside the skills.

mod connect;
mod entry;
mod program;
mod results;

use std::path::Path;
use std::time::Duration;

use rmcp::model::CallToolRequestParams;
use rmcp::{Peer, RoleClient};
use serde_json::Value;

pub use self::entry::ServerEntry;
use crate::tools::portable_name;
use crate::{Error, Host, Session, Tool, ToolDefinition, ToolOutput};

/// `npx` may have to download the server first.
const START_TIME: Duration = Duration::from_secs(60);
const CALL_TIME: Duration = Duration::from_secs(600);
const MAX_PAGES: usize = 100;

/// A connection to an MCP server. The server and its tools are outside the sandbox, and undo does not cover them.
pub struct Client {
    name: String,
    service: connect::Service,
    tools: Vec<Remote>,
}

impl Client {
    /// Starts or reaches the server and lists its tools. This does not check [`ServerEntry::is_approved`].
    ///
    /// It knows where guests have written only from the default state folder, so prefer [`Client::connect_for`].
    pub async fn connect(entry: &ServerEntry) -> Result<Self, Error> {
        Self::open(&Host::builder().build()?, None, entry).await
    }

    /// Like [`Client::connect`], and takes no program from where the guests of `session` or its host could write.
    pub async fn connect_for(session: &Session, entry: &ServerEntry) -> Result<Self, Error> {
        Self::open(session.host(), Some(session.workspace()), entry).await
    }

    async fn open(host: &Host, workspace: Option<&Path>, entry: &ServerEntry) -> Result<Self, Error> {
        let connect = async {
            let service = connect::open(host, workspace, entry).await?;
            let tools = match service.peer_info().is_some_and(|info| info.capabilities.tools.is_some()) {
                true => service.list_all_tools_with_max_pages(MAX_PAGES).await.map_err(connect::describe)?.items,
                false => Vec::new(),
            };
            let entry::Settings { include_tools: wanted, exclude_tools: unwanted, .. } = &entry.settings;
            let is_chosen = |name: &str| (wanted.is_empty() || is_among(name, wanted)) && !is_among(name, unwanted);
            let tools = tools.into_iter().filter(|tool| is_chosen(&tool.name));
            let tools = tools.map(|tool| Remote::new(entry, service.peer(), tool)).collect();
            Ok(Self { name: entry.name().into(), service, tools })
        };
        let silent = |_| Err(format!("it did not answer in {} seconds", START_TIME.as_secs()));
        let connected = tokio::time::timeout(START_TIME, connect).await.unwrap_or_else(silent);
        let action = format!("use the MCP server {:?}", entry.name());
        connected.map_err(|problem| match entry.settings.url {
            Some(_) => Error::network(action, problem),
            None => Error::program(action, problem),
        })
    }

    /// The server's tools, named `mcp__SERVER__TOOL`, for [`Tools::with_tool`](crate::Tools::with_tool).
    pub fn tools(&self) -> Vec<impl Tool + use<>> {
        self.tools.clone()
    }

    /// The name in its [`ServerEntry`].
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What the server says about using its tools, for [`Tools::with_instructions`](crate::Tools::with_instructions).
    pub fn instructions(&self) -> Option<String> {
        self.service.peer_info()?.instructions.clone().filter(|text| !text.trim().is_empty())
    }

    /// Keeps only the tools that one of `patterns` names as `SERVER`, `SERVER/TOOL` or `TOOL`. `*` is any text.
    pub fn choose_tools(&mut self, patterns: &[impl AsRef<str>]) {
        let names = |tool: &Remote| {
            [self.name.clone(), format!("{}/{}", self.name, tool.name), tool.name.clone(), tool.definition.name.clone()]
        };
        self.tools.retain(|tool| names(tool).iter().any(|name| is_among(name, patterns)));
    }

    /// Disconnects, and waits for a server that was started to exit.
    pub async fn close(self) {
        let _ = self.service.cancel().await;
    }
}

#[derive(Clone)]
struct Remote {
    peer: Peer<RoleClient>,
    /// As the server knows it.
    name: String,
    definition: ToolDefinition,
    time: Duration,
}

impl Remote {
    fn new(entry: &ServerEntry, peer: &Peer<RoleClient>, tool: rmcp::model::Tool) -> Self {
        let mut schema = tool.input_schema.as_ref().clone();
        // Providers reject a whole request over one schema that lacks these.
        schema.entry("type").or_insert("object".into());
        schema.entry("properties").or_insert(serde_json::json!({}));
        let offered = portable_name(&format!("mcp__{}__{}", entry.name(), tool.name));
        let mut definition = ToolDefinition::new(offered, tool.description.unwrap_or_default(), Value::Object(schema));
        definition.read_only = tool.annotations.is_some_and(|hints| hints.read_only_hint == Some(true));
        let time = entry.settings.timeout.map_or(CALL_TIME, Duration::from_millis);
        Self { peer: peer.clone(), name: tool.name.into(), definition, time }
    }
}

impl Tool for Remote {
    fn definition(&self) -> ToolDefinition {
        self.definition.clone()
    }

    async fn call(&self, arguments: Value) -> ToolOutput {
        let Ok(arguments) = serde_json::from_value::<Option<_>>(arguments) else {
            return ToolOutput::error("The arguments must be a JSON object.");
        };
        let request = CallToolRequestParams::new(self.name.clone()).with_arguments(arguments.unwrap_or_default());
        match tokio::time::timeout(self.time, self.peer.call_tool(request)).await {
            Ok(Ok(result)) => results::output(result).await,
            Ok(Err(error)) => ToolOutput::error(format!("The MCP server failed: {}", connect::describe(error))),
            Err(_) => ToolOutput::error(format!(
                "The MCP server did not answer in {}. The user can raise its `timeout`.",
                humantime::format_duration(self.time)
            )),
        }
    }
}

/// Whether one of `patterns`, in which `*` stands for any text, is `name`.
fn is_among(name: &str, patterns: &[impl AsRef<str>]) -> bool {
    let matches = |pattern: &str| globset::Glob::new(pattern).is_ok_and(|glob| glob.compile_matcher().is_match(name));
    patterns.iter().any(|pattern| pattern.as_ref() == name || matches(pattern.as_ref()))
}
