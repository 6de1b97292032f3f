//! The MCP servers whose tools `run` and `chat` offer beside the skills.

use std::path::Path;

use futures::future::join_all;
use wasm_skill::mcp::{Client, ServerEntry};
use wasm_skill::{Error, Host, Session, Tools};

use crate::approve::confirm;
use crate::terminal::note;

#[derive(clap::Args)]
#[command(next_help_heading = "MCP servers")]
pub struct ServerFlags {
    /// Use this server of the project's .mcp.json without asking. It runs outside the sandbox
    #[arg(long, value_name = "NAME")]
    allow_mcp: Vec<String>,
    /// Offer only these of the servers' tools: SERVER, or SERVER/TOOL with * for any text (repeatable)
    #[arg(long, value_name = "PATTERN", value_delimiter = ',')]
    mcp_tool: Vec<String>,
    /// Use no MCP server
    #[arg(long, conflicts_with = "allow_mcp")]
    no_mcp: bool,
}

#[derive(Default)]
pub struct Servers(Vec<Client>);

impl ServerFlags {
    /// A server that fails is left out, with a warning: the request may not need it.
    pub async fn connect(&self, host: &Host, session: &Session) -> Result<Servers, Error> {
        if self.no_mcp {
            return Ok(Servers::default());
        }
        if session.is_dry_run() {
            if !ServerEntry::of_user(host)?.is_empty() || Path::new(".mcp.json").exists() {
                note("skipped the MCP servers: a dry run cannot preview their tools");
            }
            return Ok(Servers::default());
        }
        let mut entries = ServerEntry::of_user(host)?;
        let offered = ServerEntry::of_project(Path::new(".")).unwrap_or_else(|error| {
            note(format_args!("warning: {error}"));
            Vec::new()
        });
        if let Some(name) = self.allow_mcp.iter().find(|name| offered.iter().all(|entry| entry.name() != *name)) {
            return Err(Error::Invalid(format!("--allow-mcp {name}: there is no such server in .mcp.json")));
        }
        // Our own server is there for the project's other agents.
        for entry in offered.into_iter().filter(|entry| entry.name() != crate::agents::SERVER) {
            let name = entry.name();
            if entries.iter().any(|own| own.name() == name) {
                note(format_args!("skipped the MCP server {name:?} in .mcp.json: yours has that name"));
            } else if self.allow_mcp.iter().any(|allowed| allowed == name) || entry.is_approved(host) {
                entries.push(entry);
            } else if ask(&entry).await {
                entry.approve(host)?;
                entries.push(entry);
            } else {
                let word = shlex::try_quote(name).unwrap_or_default();
                note(format_args!("skipped the MCP server {name:?} in .mcp.json; to use it, pass --allow-mcp {word}"));
            }
        }
        let clients = join_all(entries.iter().map(|entry| Client::connect_for(session, entry))).await.into_iter();
        let mut clients =
            Vec::from_iter(clients.flat_map(|client| client.inspect_err(|error| note(format!("warning: {error}")))));
        if !self.mcp_tool.is_empty() {
            clients.iter_mut().for_each(|client| client.choose_tools(&self.mcp_tool));
            if clients.iter().all(|client| client.tools().is_empty()) {
                note("warning: --mcp-tool matches no tool of any server");
            }
        }
        Ok(Servers(clients))
    }
}

impl Servers {
    pub fn add_to(&self, mut tools: Tools) -> Tools {
        for client in self.0.iter().filter(|client| !client.tools().is_empty()) {
            if let Some(text) = client.instructions() {
                tools = tools.with_instructions(&format!("The MCP server {}", client.name()), &text);
            }
        }
        self.0.iter().flat_map(Client::tools).fold(tools, |tools, tool| {
            tools.clone().with_tool(tool).unwrap_or_else(|error| {
                note(format_args!("warning: skipped an MCP server's tool: {error}"));
                tools
            })
        })
    }

    pub async fn close(self) {
        join_all(self.0.into_iter().map(Client::close)).await;
    }
}

async fn ask(entry: &ServerEntry) -> bool {
    confirm(&format!(
        "this project's .mcp.json has the MCP server {:?}, which\n{entry}\nIt would work outside the sandbox, with all \
         your rights. Use it from now on?",
        entry.name()
    ))
    .await
}
