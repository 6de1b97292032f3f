//! The agent loop against scripted model servers, through the library and through the binary.

mod calls;
mod chat;
mod context;
mod faults;
mod pictures;
mod providers;
mod reasoning;
mod reload;
mod requests;
mod resume;
mod run;
mod running;
pub mod server;
pub mod turns;

use std::process::Command;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use wasm_skill::agent::{Agent, AgentError, Conversation, HttpProvider, Settings};
use wasm_skill::{Host, Tool, ToolDefinition, ToolOutput, Tools};

use crate::support::World;
use server::{Response, Server};
use turns::Protocol;

/// The description and the body of the skill `notes`.
const DESCRIPTION: &str = "Keeps notes in order.";
const BODY: &str = "Date every note in the margin.";

/// A real host and a real provider, with one skill and the tool `echo`.
struct Bench {
    protocol: Protocol,
    server: Server,
    agent: Agent,
    conversation: Conversation,
    events: Mutex<Vec<Value>>,
    place: Place,
}

struct Place {
    world: World,
    host: Host,
    echo: Echo,
}

/// Keeps its arguments and returns them. `fail`, `hang` and `repeat` among them do what they say.
#[derive(Clone, Default)]
struct Echo(Arc<Mutex<Vec<Value>>>);

impl Tool for Echo {
    fn definition(&self) -> ToolDefinition {
        ToolDefinition::new("echo", "Returns its arguments.", json!({"type": "object"}))
    }

    async fn call(&self, arguments: Value) -> ToolOutput {
        self.0.lock().unwrap().push(arguments.clone());
        if arguments["hang"] == true {
            std::future::pending::<()>().await;
        }
        let text = arguments.to_string().repeat(arguments["repeat"].as_u64().unwrap_or(1) as usize);
        if arguments["fail"] == true { ToolOutput::error(text) } else { ToolOutput::ok(text) }
    }
}

impl Place {
    fn new() -> Self {
        let world = World::new();
        let place = Self { host: world.host(), world, echo: Echo::default() };
        place.write_skill("notes", "", BODY);
        place
    }

    fn write_skill(&self, name: &str, more_front_matter: &str, body: &str) {
        let text = format!("---\nname: {name}\ndescription: {DESCRIPTION}\n{more_front_matter}---\n{body}\n");
        self.world.write(&format!("skills/{name}/SKILL.md"), text);
    }

    fn tools(&self) -> Tools {
        Tools::new(self.host.session(self.world.policy()).build().unwrap()).with_tool(self.echo.clone()).unwrap()
    }
}

/// The binary, without any model or key that whoever runs the tests has set.
pub fn unconfigured(world: &World, args: &[&str]) -> Command {
    let mut command = world.command(args);
    for (name, _) in std::env::vars_os() {
        let text = name.to_string_lossy();
        let ours = text.starts_with("WASM_SKILL_") && !["WASM_SKILL_HOME", "WASM_SKILL_CACHE"].contains(&&*text);
        if ours || text.ends_with("_API_KEY") {
            command.env_remove(name);
        }
    }
    command
}

/// The binary, with `server` as its model.
pub fn with_model(world: &World, server: &Server, args: &[&str]) -> Command {
    let mut command = unconfigured(world, args);
    command.args(["--base-url", &server.url, "--model", "scripted"]);
    command
}

fn agent_for(protocol: Protocol, server: &Server, adjust: impl FnOnce(&mut Settings)) -> Agent {
    let mut settings = Settings::default();
    settings.provider = Some(protocol.provider().into());
    settings.base_url = Some(server.url.clone());
    settings.model = Some("scripted".into());
    adjust(&mut settings);
    Agent::with_provider(HttpProvider::with_key(&settings, None).unwrap(), settings)
}

impl Bench {
    fn new(protocol: Protocol, script: impl IntoIterator<Item = Response>) -> Self {
        Self::with(protocol, script, |_| {})
    }

    fn with(
        protocol: Protocol,
        script: impl IntoIterator<Item = Response>,
        adjust: impl FnOnce(&mut Settings),
    ) -> Self {
        Self::on(protocol, Server::play(script), adjust)
    }

    fn on(protocol: Protocol, server: Server, adjust: impl FnOnce(&mut Settings)) -> Self {
        let (place, agent) = (Place::new(), agent_for(protocol, &server, adjust));
        let conversation = agent.start(place.tools());
        Self { protocol, server, agent, conversation, events: Mutex::default(), place }
    }

    fn restart(&mut self) {
        self.conversation = self.agent.start(self.place.tools());
    }

    async fn send(&mut self, request: &str) -> Result<String, AgentError> {
        self.conversation.send(request, |event| self.events.lock().unwrap().push(json!(event))).await
    }

    /// Drops the request once `ready` holds.
    async fn cancel_when(&mut self, request: &str, ready: impl Fn(&[Value], &[Value]) -> bool) {
        let sending = self.conversation.send(request, |event| self.events.lock().unwrap().push(json!(event)));
        let waiting = async {
            while !ready(&self.events.lock().unwrap(), &self.place.echo.0.lock().unwrap()) {
                tokio::time::sleep(std::time::Duration::from_millis(5)).await;
            }
        };
        tokio::select! {
            answer = sending => panic!("it ended by itself: {answer:?}"),
            () = waiting => {}
        }
    }

    /// The arguments of each run of `echo`.
    fn echoed(&self) -> Vec<Value> {
        self.place.echo.0.lock().unwrap().clone()
    }

    /// One field of each event of one type.
    fn field(&self, kind: &str, field: &str) -> Vec<Value> {
        self.events
            .lock()
            .unwrap()
            .iter()
            .filter(|event| event["type"] == kind)
            .map(|event| event[field].clone())
            .collect()
    }

    /// The tool results in one request, whose history must be valid.
    fn results(&self, request: usize) -> Vec<String> {
        self.protocol.results(&self.server.body(request))
    }
}
