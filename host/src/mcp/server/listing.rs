//! What the server offers, kept in step with the skills on disk.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use rmcp::model::{MetaObject, Prompt, PromptArgument, Tool, ToolAnnotations};
use serde_json::{Map, Value};
use tokio::sync::{mpsc, oneshot, watch};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::Server;
use crate::sandbox::blocking;
use crate::tools::one_line;
use crate::{Catalog, Error, Host, Session, ToolDefinition, Tools};

pub(super) const ACTIVATE: &str = "activate_skill";
/// The argument of a skill's prompt.
const REQUEST: &str = "request";
const MAX_WORDS: usize = 64;
/// The most that Claude Code takes. Without it, a result of over 50,000 characters goes to a file.
const MAX_RESULT_CHARS: u32 = 500_000;

/// Claude Code shows its model 2 KB of a tool's description. This leaves room for the text before the catalog.
const SHOWN_CATALOG_BYTES: usize = 1800;

const SHORTEST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// A pause is this many times as long as the look before it, so that thousands of skills keep no core busy.
const PAUSE_FACTOR: u32 = 30;

pub(super) struct Listing {
    /// Changes with any file of any skill.
    pub stamp: u64,
    /// The host that found them.
    pub host: Host,
    pub catalog: Catalog,
    pub tools: Vec<Tool>,
}

impl Listing {
    fn new(server: &Server, stamp: u64) -> Result<Self, Error> {
        // Nothing runs in this session, so it is harmless in a workspace that a call would refuse.
        let tools = tools(server.host.session(server.policy.clone()).build()?);
        let catalog = tools.session().catalog().clone();
        catalog.skipped().iter().for_each(|skipped| tracing::warn!("skipped {}", one_line(&skipped.cause.to_string())));
        let tools = tools.definitions().into_iter().map(|definition| offer(definition, &catalog)).collect();
        Ok(Self { stamp, host: server.host.clone(), catalog, tools })
    }

    /// A prompt is the user's own pick, so skills that are hidden from the model are here too.
    ///
    /// A client that `splits` a request gives each argument one word, and drops the words that are left.
    pub fn prompts(&self, splits: bool) -> Vec<Prompt> {
        let request = PromptArgument::new(REQUEST).with_description("What to do with the skill.").with_required(false);
        let more = (2..=MAX_WORDS).filter(|_| splits).map(|n| PromptArgument::new(n.to_string()).with_required(false));
        let arguments: Vec<_> = [request].into_iter().chain(more).collect();
        let skills = self.catalog.skills().iter();
        skills.map(|skill| Prompt::new(skill.name(), Some(skill.description()), Some(arguments.clone()))).collect()
    }
}

/// The user's words, put together again.
pub(super) fn request(arguments: &Map<String, Value>) -> String {
    let names = [REQUEST.to_owned()].into_iter().chain((2..=MAX_WORDS).map(|number| number.to_string()));
    let words: Vec<_> = names.filter_map(|name| arguments.get(&name)?.as_str()).filter(|it| !it.is_empty()).collect();
    let cut = if words.len() == MAX_WORDS {
        "\n(The client may have cut this request short. If so, ask for the rest.)"
    } else {
        ""
    };
    words.join(" ") + cut
}

/// The tool set, with `search_skills` whenever a client may cut the catalog short.
pub(super) fn tools(session: Session) -> Tools {
    let search = session.catalog().over_budget() || session.catalog().prompt().len() > SHOWN_CATALOG_BYTES;
    Tools::with_search(session, search).with_short_errors()
}

fn offer(definition: ToolDefinition, catalog: &Catalog) -> Tool {
    let mut schema = definition.input_schema.as_object().cloned().unwrap_or_default();
    if definition.name != ACTIVATE {
        let annotations = annotations(&definition.name, definition.read_only);
        return Tool::new(definition.name, definition.description, schema).annotate(annotations);
    }
    // The instructions always come whole: see the handler.
    if let Some(Value::Object(properties)) = schema.get_mut("properties") {
        properties.shift_remove("repeat");
    }
    let skills = match catalog.prompt() {
        list if list.is_empty() => "No skill is installed. The user can get some with `wasm-skill add`.".to_owned(),
        list if list.len() > SHOWN_CATALOG_BYTES => format!("If the list is cut short, use `search_skills`.\n{list}"),
        list => list,
    };
    // Otherwise Claude Code shows the model this tool's name alone, and so no skill.
    let mut meta = Map::from_iter([("anthropic/alwaysLoad".to_owned(), Value::Bool(true))]);
    meta.insert("anthropic/maxResultSizeChars".into(), MAX_RESULT_CHARS.into());
    Tool::new(ACTIVATE, format!("{}\n{skills}", definition.description), schema)
        .annotate(annotations(ACTIVATE, true))
        .with_meta(MetaObject(meta))
}

/// A client takes a hint that is left out for the worst.
fn annotations(tool: &str, read_only: bool) -> ToolAnnotations {
    // A skill may have been granted a host.
    let reaches_out = matches!(tool, "bash" | "call" | "fetch");
    let hints = ToolAnnotations::new().read_only(read_only).destructive(!read_only);
    hints.idempotent(read_only || tool == "write").open_world(reaches_out)
}

/// Looks at the skills again and again. Unlike file notifications, that also works for roots that do not exist yet, for
/// links and on network drives.
pub(super) struct Watcher(mpsc::UnboundedSender<(Option<PathBuf>, oneshot::Sender<()>)>);

impl Watcher {
    pub async fn start(
        server: Server,
        stop: CancellationToken,
    ) -> Result<(Self, watch::Receiver<Arc<Listing>>), Error> {
        let first = server.clone();
        let listing = blocking(move || Listing::new(&first, stamp(&first.host.discover()))).await?;
        let mut seen = listing.stamp;
        let (sender, receiver) = watch::channel(Arc::new(listing));
        let (watcher, mut projects) = mpsc::unbounded_channel::<(Option<PathBuf>, oneshot::Sender<()>)>();
        tokio::spawn(stop.run_until_cancelled_owned(async move {
            let (mut pause, mut project) = (SHORTEST_PAUSE, None);
            let mut due = Instant::now() + pause;
            loop {
                // Dropping it tells whoever named a project that its skills are listed.
                let _waiting = match tokio::time::timeout_at(due, projects.recv()).await {
                    Ok(None) => return,
                    Ok(Some((named, _))) if named == project => continue,
                    Ok(Some((named, waiting))) => {
                        project = named;
                        Some(waiting)
                    }
                    Err(_) => None,
                };
                let host = project.as_deref().map_or(server.host.clone(), |it| server.host.with_project(it));
                let (server, started) = (Server { host, ..server.clone() }, Instant::now());
                let look = blocking(move || {
                    let now = stamp(&server.host.discover());
                    Ok((now, (now != seen).then(|| Listing::new(&server, now))))
                });
                let Ok((now, listing)) = look.await else { return };
                seen = now;
                match listing {
                    Some(Ok(listing)) => _ = sender.send(Arc::new(listing)),
                    Some(Err(error)) => tracing::warn!("cannot reload the skills: {error}"),
                    None => pause = (started.elapsed() * PAUSE_FACTOR).clamp(SHORTEST_PAUSE, LONGEST_PAUSE),
                }
                due = Instant::now() + pause;
            }
        }));
        Ok((Self(watcher), receiver))
    }

    /// Waits until the listing has the skills of `project`, in place of those of any earlier one.
    pub async fn follow(&self, project: Option<PathBuf>) {
        let (waiting, listed) = oneshot::channel();
        let _ = self.0.send((project, waiting));
        let _ = listed.await;
    }
}

fn stamp(catalog: &Catalog) -> u64 {
    let mut hasher = DefaultHasher::new();
    for skill in catalog.skills() {
        (skill.name(), skill.description(), skill.dir(), skill.model_invocable()).hash(&mut hasher);
        for file in skill.files().unwrap_or_default() {
            let metadata = skill.dir().join(&file).metadata().ok();
            (file, metadata.map(|metadata| (metadata.len(), metadata.modified().ok()))).hash(&mut hasher);
        }
    }
    catalog.skipped().iter().for_each(|skipped| skipped.cause.to_string().hash(&mut hasher));
    hasher.finish()
}
