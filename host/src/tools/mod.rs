//! The tools that a model gets. The agent loop, the MCP server and embedders all use this one set.

mod activate;
mod bash;
mod call;
mod edit;
mod fetch;
mod files;
mod glob;
mod grep;
mod html;
mod instructions;
mod look_alikes;
mod names;
mod outputs;
mod paging;
mod picture;
mod read;
mod report;
mod search_skills;
mod spec;
mod text;
mod tool;
mod tree;
mod write;

use std::fmt;
use std::sync::Arc;

use futures::future::BoxFuture;
use parking_lot::Mutex;
use serde_json::Value;

pub use self::activate::ActiveSkill;
pub(crate) use self::names::portable_name;
use self::outputs::Outputs;
pub use self::picture::Picture;
#[cfg(feature = "mcp")]
pub(crate) use self::report::one_line;
use self::spec::{Arguments, Spec};
pub use self::tool::{Tool, ToolDefinition, ToolNameError, ToolOutput};
use crate::{Error, Session};

type Answer = Result<ToolOutput, Error>;

/// The tools of one conversation. Clones share it.
///
/// The definitions and the instructions never change while it lasts, so a provider's prompt cache stays valid.
///
/// ```
/// # use wasm_skill::{Host, Policy, Tools};
/// # #[tokio::main]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// # let workspace = tempfile::tempdir()?;
/// let host = Host::builder().skill_root("skills").build()?;
/// let tools = Tools::new(host.session(Policy::new(workspace.path())).build()?);
/// let output = tools.call("write", serde_json::json!({"path": "notes.txt", "content": "Hello"})).await;
/// assert!(!output.is_error && output.changed.len() == 1);
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
pub struct Tools {
    state: Arc<State>,
    entries: Vec<Arc<(ToolDefinition, Handler)>>,
    /// What goes with the added tools, for the system prompt.
    notes: Vec<String>,
}

struct State {
    session: Session,
    active: Mutex<Vec<ActiveSkill>>,
    outputs: Outputs,
    /// Held while `write` or `edit` works, so that of two edits sent together neither is lost.
    writing: Arc<tokio::sync::Mutex<()>>,
}

type Builtin = for<'a> fn(&'a State, Arguments) -> BoxFuture<'a, Answer>;

enum Handler {
    Builtin(&'static Spec, Builtin),
    Added(Box<dyn Fn(Value) -> BoxFuture<'static, ToolOutput> + Send + Sync>),
}

impl Tools {
    /// The built-in tools, working within `session`'s policy.
    pub fn new(session: Session) -> Self {
        let search = session.catalog().over_budget();
        Self::with_search(session, search)
    }

    /// With or without `search_skills`.
    pub(crate) fn with_search(session: Session, search: bool) -> Self {
        let mut builtins: Vec<(&'static Spec, Builtin)> = vec![
            (&activate::SPEC, |state, arguments| Box::pin(activate::run(state, arguments))),
            (&call::SPEC, |state, arguments| Box::pin(call::run(state, arguments))),
            (&bash::SPEC, |state, arguments| Box::pin(bash::run(state, arguments))),
            (&read::SPEC, |state, arguments| Box::pin(read::run(state, arguments))),
            (&write::SPEC, |state, arguments| Box::pin(write::run(state, arguments))),
            (&edit::SPEC, |state, arguments| Box::pin(edit::run(state, arguments))),
            (&glob::SPEC, |state, arguments| Box::pin(glob::run(state, arguments))),
            (&grep::SPEC, |state, arguments| Box::pin(grep::run(state, arguments))),
            (&fetch::SPEC, |state, arguments| Box::pin(fetch::run(state, arguments))),
        ];
        if search {
            builtins.push((&search_skills::SPEC, |state, arguments| Box::pin(search_skills::run(state, arguments))));
        }
        let entries =
            builtins.into_iter().map(|(spec, run)| Arc::new((spec.definition(), Handler::Builtin(spec, run))));
        let outputs = Outputs::new(session.space());
        let state = State { session, active: Mutex::default(), outputs, writing: Arc::default() };
        Self { state: Arc::new(state), entries: entries.collect(), notes: Vec::new() }
    }

    /// Adds a tool. Do so before the conversation starts.
    pub fn with_tool(mut self, tool: impl Tool) -> Result<Self, ToolNameError> {
        let definition = tool.definition();
        let name = &definition.name;
        if portable_name(name) != *name {
            return Err(ToolNameError::Invalid(definition.name));
        }
        // Whether this one is offered depends on the catalog, and adding a skill must not break an embedder.
        if self.find(name).is_some() || name == search_skills::SPEC.name {
            return Err(ToolNameError::Taken(definition.name));
        }
        let tool = Arc::new(tool);
        let handler = Handler::Added(Box::new(move |arguments| {
            let tool = tool.clone();
            Box::pin(async move { tool.call(arguments).await })
        }));
        self.entries.push(Arc::new((definition, handler)));
        Ok(self)
    }

    /// Adds what `source`, such as an MCP server, says about its tools to the [instructions](Tools::instructions). It is
    /// quoted there, and cut at 8,000 characters. Do so before the conversation starts.
    #[must_use]
    pub fn with_instructions(mut self, source: &str, text: &str) -> Self {
        self.notes.push(instructions::quoted(source, text));
        self
    }

    /// The session that the tools work in.
    pub fn session(&self) -> &Session {
        &self.state.session
    }

    /// The part of a system prompt that explains the sandbox and lists the skills.
    pub fn instructions(&self) -> String {
        [&[instructions::text(self.session())], &self.notes[..]].concat().join("\n\n")
    }

    /// Every tool, in a fixed order.
    pub fn definitions(&self) -> Vec<ToolDefinition> {
        self.entries.iter().map(|entry| entry.0.clone()).collect()
    }

    /// Whether calls of these two tools must run one after the other, in the order that the model gave.
    pub fn conflicts(&self, first: &str, second: &str) -> bool {
        ![first, second].iter().all(|name| self.find(name).is_some_and(|(definition, _)| definition.read_only))
    }

    /// Runs a tool as the model asked. Dropping the future cancels it.
    pub async fn call(&self, name: &str, arguments: Value) -> ToolOutput {
        match self.find(name).map(|(_, handler)| handler) {
            Some(Handler::Builtin(spec, run)) => match spec.check(arguments) {
                Ok(arguments) => self.state.answer(run(&self.state, arguments).await).await,
                Err(problem) => self.state.cut(ToolOutput::error(problem)).await,
            },
            Some(Handler::Added(run)) => self.state.cut(run(arguments).await).await,
            None => self.state.cut(ToolOutput::error(self.unknown(name))).await,
        }
    }

    /// Activates a skill that the user picked, by name or folder, even one that is hidden from the model.
    ///
    /// Give the model the output's text, which is always the whole activation.
    pub async fn activate(&self, name_or_folder: &str) -> ToolOutput {
        self.activate_with(name_or_folder, "").await
    }

    /// Like [`Tools::activate`], with what the user wrote after the skill's name in the place of `$ARGUMENTS`.
    pub async fn activate_with(&self, name_or_folder: &str, arguments: &str) -> ToolOutput {
        let answer = async { self.state.activate(self.session().skill(name_or_folder)?, arguments, true).await };
        self.state.answer(answer.await).await
    }

    /// The skills activated through these tools, the latest last. Keep their texts when a history is shortened.
    pub fn active(&self) -> Vec<ActiveSkill> {
        self.state.active.lock().clone()
    }

    /// Cuts the output of a failure so short that a client which cuts errors itself keeps the pointer to the rest.
    #[cfg(feature = "mcp")]
    pub(crate) fn with_short_errors(self) -> Self {
        self.state.outputs.short_errors.store(true, std::sync::atomic::Ordering::Relaxed);
        self
    }

    fn find(&self, name: &str) -> Option<&(ToolDefinition, Handler)> {
        self.entries.iter().map(Arc::as_ref).find(|(definition, _)| definition.name == name)
    }

    fn unknown(&self, name: &str) -> String {
        if self.state.skill(name).is_ok() {
            return format!("{name:?} is a skill, not a tool. Pass its name to `activate_skill`.");
        }
        let names: Vec<_> = self.entries.iter().map(|entry| entry.0.name.as_str()).collect();
        format!("There is no tool {name:?}. The tools are {}. Run a skill's functions with `call`.", names.join(", "))
    }
}

impl fmt::Debug for Tools {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.entries.iter().map(|entry| &entry.0.name)).finish()
    }
}

impl State {
    async fn answer(&self, answer: Answer) -> ToolOutput {
        match answer {
            Ok(output) => output,
            Err(error) => self.cut(report::error(error)).await,
        }
    }

    async fn cut(&self, output: ToolOutput) -> ToolOutput {
        ToolOutput { text: self.outputs.cut(output.text, output.is_error).await, ..output }
    }
}
