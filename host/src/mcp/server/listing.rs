//! What the server offers, kept in step with the skills on disk.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;
use std::time::{Duration, Instant};

use rmcp::model::{MetaObject, Prompt, PromptArgument, Tool, ToolAnnotations};
use serde_json::{Map, Value};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::Server;
use crate::sandbox::blocking;
use crate::tools::one_line;
use crate::{Catalog, Error, Session, ToolDefinition, Tools};

pub(super) const ACTIVATE: &str = "activate_skill";
/// The argument of a skill's prompt.
pub(super) const REQUEST: &str = "request";

/// Claude Code shows its model 2 KB of a tool's description. This leaves room for the text before the catalog.
const SHOWN_CATALOG_BYTES: usize = 1800;

const SHORTEST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// A pause is this many times as long as the look before it, so that thousands of skills keep no core busy.
const PAUSE_FACTOR: u32 = 30;

pub(super) struct Listing {
    /// Changes with any file of any skill.
    pub stamp: u64,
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
        Ok(Self { stamp, catalog, tools })
    }

    /// A prompt is the user's own pick, so skills that are hidden from the model are here too.
    pub fn prompts(&self) -> Vec<Prompt> {
        let request = PromptArgument::new(REQUEST).with_description("What to do with the skill.").with_required(false);
        let skills = self.catalog.skills().iter();
        skills.map(|skill| Prompt::new(skill.name(), Some(skill.description()), Some(vec![request.clone()]))).collect()
    }
}

/// The tool set, with `search_skills` whenever a client may cut the catalog short.
pub(super) fn tools(session: Session) -> Tools {
    let search = session.catalog().over_budget() || session.catalog().prompt().len() > SHOWN_CATALOG_BYTES;
    Tools::with_search(session, search)
}

fn offer(definition: ToolDefinition, catalog: &Catalog) -> Tool {
    let mut schema = definition.input_schema.as_object().cloned().unwrap_or_default();
    if definition.name != ACTIVATE {
        let annotations = ToolAnnotations::new().read_only(definition.read_only);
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
    let always_shown = Map::from_iter([("anthropic/alwaysLoad".to_owned(), Value::Bool(true))]);
    Tool::new(ACTIVATE, format!("{}\n{skills}", definition.description), schema)
        .annotate(ToolAnnotations::new().read_only(true))
        .with_meta(MetaObject(always_shown))
}

/// Looks at the skills now, and again and again until `stop`. Unlike file notifications, that also works for roots
/// that do not exist yet, for links and on network drives.
pub(super) async fn watch(server: Server, stop: CancellationToken) -> Result<watch::Receiver<Arc<Listing>>, Error> {
    let first = server.clone();
    let listing = blocking(move || Listing::new(&first, stamp(&first.host.discover()))).await?;
    let mut seen = listing.stamp;
    let (sender, receiver) = watch::channel(Arc::new(listing));
    tokio::spawn(stop.run_until_cancelled_owned(async move {
        let mut pause = SHORTEST_PAUSE;
        while !sender.is_closed() {
            tokio::time::sleep(pause).await;
            let (server, started) = (server.clone(), Instant::now());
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
        }
    }));
    Ok(receiver)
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
