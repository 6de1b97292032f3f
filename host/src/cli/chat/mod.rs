//! `wasm-skill chat`: a conversation in the terminal.

mod input;

use std::ops::ControlFlow;
use std::process::ExitCode;

use wasm_skill::agent::{Agent, AgentError, Conversation, Message, Store};
use wasm_skill::{Error, Host, Tools};

use crate::model::Model;
use crate::options::Sandbox;
use crate::servers::{ServerFlags, Servers};
use crate::undo::Direction;
use crate::view::{aside, describe_usage, one_line, show_event};
use crate::{apply, changes, run, terminal, undo};
use input::Input;

const COMMANDS: [(&str, &str); 10] = [
    ("skills", "list the skills, or search them with /skills WORDS"),
    ("image", "show the model the picture in /image FILE with your next request"),
    ("changes", "show how the last request changed files, or how a dry run would"),
    ("apply", "make the changes of the dry run so far"),
    ("undo", "restore the files of the last request that changed any"),
    ("redo", "reverse the last undo"),
    ("usage", "show the tokens used so far"),
    ("new", "start a new conversation, with the skills as they are now"),
    ("help", "show this"),
    ("exit", "leave (or Ctrl-D)"),
];
const SEARCH_RESULTS: usize = 10;

#[derive(clap::Args)]
pub struct Args {
    /// Continue the newest conversation of this workspace
    #[arg(long = "continue", short = 'c', conflicts_with_all = ["resume", "list"])]
    newest: bool,
    /// Continue a saved conversation
    #[arg(long, value_name = "ID", conflicts_with = "list")]
    resume: Option<String>,
    /// Show the model a picture with the first request (repeatable)
    #[arg(long, visible_alias = "attach", value_name = "FILE")]
    image: Vec<std::path::PathBuf>,
    /// List the saved conversations
    #[arg(long)]
    list: bool,
    #[command(flatten)]
    model: Model,
    #[command(flatten)]
    pub sandbox: Sandbox,
    #[command(flatten)]
    servers: ServerFlags,
}

struct Chat<'a> {
    host: &'a Host,
    sandbox: Sandbox,
    servers: Servers,
    agent: Agent,
    store: Store,
    conversation: Conversation,
    input: Input,
}

pub async fn run(host: &Host, args: Args) -> anyhow::Result<ExitCode> {
    let store = Store::new(host.state_dir().join("conversations"));
    if args.list {
        return list(&store);
    }
    let agent = args.model.agent(host)?;
    let pictures = run::pictures(&args.image)?;
    let tools = run::tools(host, &args.sandbox, show_event)?;
    let id = if args.newest {
        let newest = store.list()?.into_iter().find(|saved| saved.workspace == tools.session().workspace());
        let none = || Error::NotFound("this workspace has no saved conversation; `chat --list` shows all".into());
        Some(newest.ok_or_else(none)?.id)
    } else {
        args.resume
    };
    let servers = args.servers.connect(host, tools.session()).await?;
    let tools = servers.add_to(tools);
    let mut conversation = match id {
        Some(id) => resume(&agent, tools, &store, &id).await.map_err(|error| Error::Invalid(error.to_string()))?,
        None => agent.start_saved(tools, &store),
    };
    pictures.into_iter().for_each(|picture| conversation.attach(picture));
    let input = Input::new(&host.state_dir().join("chat-history"))?;
    let mut chat = Chat { host, sandbox: args.sandbox, servers, agent, store, conversation, input };
    chat.greet();
    while let Some(line) = chat.input.read()?
        && chat.handle(line.trim()).await?.is_continue()
    {}
    chat.name_saved();
    chat.servers.close().await;
    Ok(ExitCode::SUCCESS)
}

async fn resume(agent: &Agent, tools: Tools, store: &Store, id: &str) -> Result<Conversation, AgentError> {
    let workspace = tools.session().workspace().to_owned();
    let mut conversation = agent.resume(tools, store, id).await?;
    if let Some(saved) = store.list()?.into_iter().find(|saved| saved.id == id && saved.workspace != workspace) {
        let moved = format!("this conversation began in {:?}, and the workspace is now {workspace:?}", saved.workspace);
        terminal::note(format_args!("warning: {moved}"));
        conversation.add_note(format!("Note: {moved}."));
    }
    Ok(conversation)
}

fn list(store: &Store) -> anyhow::Result<ExitCode> {
    for saved in store.list()? {
        let time = humantime::format_rfc3339_seconds(saved.modified.max(std::time::UNIX_EPOCH));
        terminal::print(format_args!(
            "{}  {time}  {}  {}",
            saved.id,
            saved.workspace.display(),
            one_line(&saved.title)
        ))?;
    }
    Ok(ExitCode::SUCCESS)
}

impl Chat<'_> {
    fn greet(&mut self) {
        let session = self.conversation.tools().session();
        let skills = session.catalog().skills();
        self.input.offer(COMMANDS.iter().map(|(name, _)| *name).chain(skills.iter().map(|skill| skill.name())));
        aside(&format!(
            "Workspace: {}. Skills: {}. /help lists the commands.",
            session.workspace().display(),
            skills.len()
        ));
        let messages = self.conversation.messages();
        if let Some(Message::Assistant(last)) = messages.last() {
            aside(&format!("Resumed after {} messages. The last: {}", messages.len(), one_line(&last.text)));
        }
    }

    fn name_saved(&self) {
        if let Some(id) = self.conversation.id().filter(|_| !self.conversation.messages().is_empty()) {
            aside(&format!("Saved. To go on: wasm-skill chat --resume {id}"));
        }
    }

    async fn handle(&mut self, line: &str) -> anyhow::Result<ControlFlow<()>> {
        let (word, rest) = line.split_once(char::is_whitespace).map_or((line, ""), |(word, rest)| (word, rest.trim()));
        // A request may start with a path.
        match word.strip_prefix('/').filter(|name| !name.contains('/')) {
            None if line.is_empty() => {}
            None => _ = run::answer(&mut self.conversation, line).await?,
            Some("exit" | "quit") => return Ok(ControlFlow::Break(())),
            Some("help") => help()?,
            Some("skills") => self.list_skills(rest)?,
            Some("usage") => terminal::print(describe_usage(self.conversation.usage()))?,
            // A skill of that name was there first.
            Some(name @ ("image" | "attach")) if self.conversation.tools().session().catalog().get(name).is_none() => {
                self.attach(rest)
            }
            Some("changes") => self.show_changes().await?,
            Some("apply") => self.apply().await?,
            Some("undo") => self.reverse(Direction::Undo).await?,
            Some("redo") => self.reverse(Direction::Redo).await?,
            Some("new") => self.start_afresh(),
            Some(name) => self.pick_skill(name, rest).await?,
        }
        Ok(ControlFlow::Continue(()))
    }

    /// A terminal quotes the path of a file that is dropped on it.
    fn attach(&mut self, typed: &str) {
        let words = shlex::split(typed).filter(|words| !words.is_empty() && !std::path::Path::new(typed).exists());
        match run::pictures(&words.unwrap_or_else(|| vec![typed.into()])) {
            Ok(pictures) => {
                pictures.into_iter().for_each(|picture| self.conversation.attach(picture));
                aside("It goes with your next request.");
            }
            Err(error) => terminal::note(format_args!("error: {error}")),
        }
    }

    async fn show_changes(&self) -> std::io::Result<()> {
        let session = self.conversation.tools().session();
        match session.changes(None).await {
            Ok(comparison) => changes::print(session, &comparison)?,
            Err(error) => terminal::note(error),
        }
        Ok(())
    }

    async fn apply(&mut self) -> std::io::Result<()> {
        match self.conversation.apply().await {
            Ok(applied) => apply::report(self.conversation.tools().session(), &applied)?,
            Err(error) => terminal::note(error),
        }
        Ok(())
    }

    async fn reverse(&mut self, direction: Direction) -> std::io::Result<()> {
        let reversed = match direction {
            Direction::Undo => self.conversation.undo().await,
            Direction::Redo => self.conversation.redo().await,
        };
        match reversed {
            Ok(undone) => undo::report(self.conversation.tools().session(), &undone, direction, false)?,
            Err(error) => terminal::note(error),
        }
        Ok(())
    }

    fn start_afresh(&mut self) {
        match run::tools(self.host, &self.sandbox, show_event) {
            Ok(tools) => {
                self.name_saved();
                self.conversation = self.agent.start_saved(self.servers.add_to(tools), &self.store);
                self.greet();
            }
            Err(error) => terminal::note(format_args!("error: {error}")),
        }
    }

    fn list_skills(&self, words: &str) -> std::io::Result<()> {
        let session = self.conversation.tools().session();
        let (catalog, active) = (session.catalog(), session.active_skills());
        let skills =
            if words.is_empty() { catalog.skills().iter().collect() } else { catalog.search(words, SEARCH_RESULTS) };
        if skills.is_empty() {
            aside("No skill was found.");
        }
        skills.into_iter().try_for_each(|skill| {
            let mark = if active.iter().any(|active| active.dir() == skill.dir()) { " (active)" } else { "" };
            terminal::print(format_args!("/{}{mark}  {}", skill.name(), one_line(skill.description())))
        })
    }

    async fn pick_skill(&mut self, name: &str, request: &str) -> std::io::Result<()> {
        let activated = if self.conversation.tools().session().catalog().get(name).is_some() {
            tokio::select! {
                activated = self.conversation.activate_with(name, request) => activated,
                Ok(()) = tokio::signal::ctrl_c() => return Ok(()),
            }
        } else {
            Err(AgentError::Activation(format!("there is no command or skill /{name}; try /help or /skills")))
        };
        match activated {
            Err(error) => terminal::note(format_args!("error: {error}")),
            Ok(()) if request.is_empty() => aside(&format!("{name} is active, and goes with your next request.")),
            Ok(()) => _ = run::answer(&mut self.conversation, request).await?,
        }
        Ok(())
    }
}

fn help() -> std::io::Result<()> {
    terminal::print("/SKILL    activate a skill; a request may follow on the same line")?;
    COMMANDS.iter().try_for_each(|(name, effect)| terminal::print(format_args!("/{name:<8} {effect}")))?;
    terminal::print("Ctrl-C cancels a request. End a line with \\ to go on in the next.")
}
