//! `wasm-skill run`: one request through the agent loop.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use serde_json::json;
use wasm_skill::agent::{AgentError, AgentEvent, Conversation};
use wasm_skill::{Error, Event, Host, Picture, Tools};

use crate::model::Model;
use crate::options::Sandbox;
use crate::servers::{ServerFlags, Servers};
use crate::view::{self, View};
use crate::{list, terminal};

const JSON_VERSION: u32 = 1;
const MAX_REQUEST_BYTES: u64 = 16 << 20;
const MAX_PICTURE_BYTES: u64 = 64 << 20;

#[derive(clap::Args)]
pub struct Args {
    /// What to do, or - to read it from stdin
    #[arg(required = true)]
    request: Vec<String>,
    /// Show the model a picture with the request (repeatable)
    #[arg(long, visible_alias = "attach", value_name = "FILE")]
    image: Vec<PathBuf>,
    /// Print events as JSON Lines
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    model: Model,
    #[command(flatten)]
    pub sandbox: Sandbox,
    #[command(flatten)]
    servers: ServerFlags,
}

/// Why a request has no answer.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error(transparent)]
    Setup(#[from] Error),
    #[error(transparent)]
    Agent(#[from] AgentError),
    #[error("cancelled")]
    Cancelled,
}

impl Failure {
    pub fn exit_code(&self) -> u8 {
        match self {
            Self::Setup(error) => error.exit_code(),
            Self::Agent(AgentError::Provider(_)) => 125,
            Self::Agent(AgentError::EmptyRequest) => 2,
            Self::Agent(_) => 1,
            Self::Cancelled => 130,
        }
    }
}

pub async fn run(host: &Host, args: Args) -> anyhow::Result<ExitCode> {
    if args.json {
        return Ok(run_as_json(host, args).await?.into());
    }
    let (mut conversation, request, servers) = start(host, args, view::show_event).await?;
    let status = answer(&mut conversation, &request).await;
    servers.close().await;
    if conversation.tools().session().is_dry_run() {
        terminal::note(crate::call::DRY_RUN_HINT);
    }
    Ok(status?.into())
}

/// Shows the work on one request, and returns its exit status.
pub async fn answer(conversation: &mut Conversation, request: &str) -> io::Result<u8> {
    let view = View::new(conversation.tools().session().workspace());
    let result = send(conversation, request, |event| view.show(event)).await;
    view.finish(result.is_ok())?;
    Ok(result.map_or_else(report, |_| 0))
}

fn report(failure: Failure) -> u8 {
    match failure {
        Failure::Cancelled => terminal::note(&failure),
        _ => terminal::note(format_args!("error: {failure}")),
    }
    failure.exit_code()
}

async fn run_as_json(host: &Host, args: Args) -> io::Result<u8> {
    // If stdout is closed, the last line finds that out.
    terminal::print_json(&json!({"type": "start", "version": JSON_VERSION}))?;
    let result = async {
        let (mut conversation, request, servers) = start(host, args, |event| drop(terminal::print_json(event))).await?;
        let answer = send(&mut conversation, &request, |event| drop(terminal::print_json(&event))).await;
        servers.close().await;
        Ok::<_, Failure>(json!({"type": "done", "answer": answer?, "usage": conversation.usage()}))
    };
    let (last, status) = match result.await {
        Ok(done) => (done, 0),
        Err(failure) => (
            json!({"type": "error", "message": failure.to_string(), "exit_code": failure.exit_code()}),
            report(failure),
        ),
    };
    terminal::print_json(&last)?;
    Ok(status)
}

async fn start(host: &Host, args: Args, on_event: fn(&Event)) -> Result<(Conversation, String, Servers), Error> {
    let agent = args.model.agent(host)?;
    let request = if args.request == ["-"] { read_request()? } else { args.request.join(" ") };
    let pictures = pictures(&args.image)?;
    let tools = tools(host, &args.sandbox, on_event)?;
    let servers = args.servers.connect(host, tools.session()).await?;
    let mut conversation = agent.start(servers.add_to(tools));
    pictures.into_iter().for_each(|picture| conversation.attach(picture));
    Ok((conversation, request, servers))
}

pub fn pictures(paths: &[impl AsRef<Path>]) -> Result<Vec<Picture>, Error> {
    let read = |path: &Path| {
        let invalid =
            |cause: &dyn std::fmt::Display| Error::Invalid(format!("cannot attach {}: {cause}", path.display()));
        let mut file = Vec::new();
        let length = std::fs::File::open(path).and_then(|it| it.take(MAX_PICTURE_BYTES + 1).read_to_end(&mut file));
        if length.map_err(|error| invalid(&error))? as u64 > MAX_PICTURE_BYTES {
            return Err(invalid(&"it is larger than 64 MiB; make a smaller one"));
        }
        Picture::new(&file).map_err(|error| invalid(&error))
    };
    paths.iter().map(|path| read(path.as_ref())).collect()
}

/// The tools of a new conversation, with the skills as they are now.
pub fn tools(host: &Host, sandbox: &Sandbox, on_event: fn(&Event)) -> Result<Tools, Error> {
    let session = sandbox.session(host)?.on_event(on_event).build()?;
    list::note_omissions(session.catalog());
    Ok(Tools::new(session))
}

async fn send(
    conversation: &mut Conversation,
    request: &str,
    on_event: impl Fn(AgentEvent) + Send + Sync,
) -> Result<String, Failure> {
    tokio::select! {
        // The handler must be in place before the first request goes out.
        biased;
        Ok(()) = tokio::signal::ctrl_c() => Err(Failure::Cancelled),
        answer = conversation.send(request, on_event) => Ok(answer?),
    }
}

fn read_request() -> Result<String, Error> {
    let invalid = |problem: &str| Error::Invalid(format!("cannot read the request from stdin: {problem}"));
    let mut bytes = Vec::new();
    io::stdin().take(MAX_REQUEST_BYTES + 1).read_to_end(&mut bytes).map_err(|error| invalid(&error.to_string()))?;
    if bytes.len() as u64 > MAX_REQUEST_BYTES {
        return Err(invalid("it is larger than 16 MiB; put it in a file, and ask the model to read that"));
    }
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into_owned()),
        _ => Err(invalid("it is not UTF-8 text")),
    }
}
