//! One client's session, which is renewed when the skills or its workspace change.

use std::path::PathBuf;
use std::sync::Arc;

use tokio::sync::{Mutex, watch};

use super::stored::Stored;
use super::{Running, listing, progress};
use crate::host::Client;
use crate::sandbox::blocking;
use crate::{Error, Event, Policy, Tools};

/// A client over HTTP.
#[derive(Clone)]
pub(in crate::mcp) struct Identity {
    /// Names its shares and its skills' data folders. It tells nothing of its token.
    pub name: String,
    /// Its own, in place of the server's.
    pub workspace: Option<PathBuf>,
}

pub(in crate::mcp) struct Conversation {
    pub(super) running: Arc<Running>,
    pub(super) client: Option<Identity>,
    /// None where there is nobody to be fair to.
    pub(super) sharing: Option<Arc<Client>>,
    /// What other replicas know of it.
    pub(super) stored: Option<Stored>,
    /// With the stamp of the listing that they belong to.
    tools: Mutex<Option<(u64, Tools)>>,
    /// Last, so that it is dropped once the session's private folders are gone.
    _counted: watch::Receiver<()>,
}

impl Conversation {
    pub fn new(running: &Arc<Running>, client: Option<Identity>, stored: Option<Stored>) -> Self {
        let counted = running.conversations.subscribe();
        let sharing = client.as_ref().filter(|_| !running.service().has_one_client).and_then(|it| running.client(it));
        Self { running: running.clone(), client, sharing, stored, tools: Mutex::default(), _counted: counted }
    }

    /// Calls that are under way keep the tools that they began with.
    pub(super) async fn tools(&self, root: Option<PathBuf>) -> Result<Tools, Error> {
        let tools = self.renewed_tools(root).await?;
        if let Some(stored) = &self.stored {
            tools.session().set_active(&stored.active().map_err(Error::io("read the conversation's state"))?);
        }
        Ok(tools)
    }

    /// Tells the other replicas that a skill is now the latest to be active.
    pub(super) async fn note_activation(&self, skill: &str) -> Result<(), Error> {
        let (Some(stored), skill) = (self.stored.clone(), skill.to_owned()) else { return Ok(()) };
        blocking(move || stored.activate(skill).map_err(Error::io("store the conversation's state"))).await
    }

    async fn renewed_tools(&self, root: Option<PathBuf>) -> Result<Tools, Error> {
        let workspace = self.workspace(root.clone())?;
        let mut current = self.tools.lock().await;
        self.follow(root).await;
        let listing = self.running.listing();
        let stamp = listing.stamp;
        let mut earlier = None;
        if let Some((known, tools)) = &*current
            && workspace.canonicalize().is_ok_and(|real| real == tools.session().workspace())
        {
            if *known == stamp {
                return Ok(tools.clone());
            }
            earlier = Some(tools.session().clone());
        }
        let (policy, metrics) =
            (self.running.policy_for(workspace, self.client.as_ref()), self.running.metrics.clone());
        let builder = listing.host.session(policy).on_event(progress::report).on_event(move |event| {
            if let Event::Finished { record } = event {
                metrics.count_call(record);
            }
        });
        let builder = self.stored.iter().fold(builder, |builder, stored| builder.in_space(stored.space()));
        let build = move || match earlier {
            Some(earlier) => builder.succeed(&earlier),
            None => builder.build(),
        };
        let tools = blocking(move || build().map(listing::tools)).await?;
        *current = Some((stamp, tools.clone()));
        Ok(tools)
    }

    /// Has the server list the skills of the client's root too.
    pub(super) async fn follow(&self, root: Option<PathBuf>) {
        if self.running.server.root_has_skills {
            self.running.watcher.follow(root.and_then(|root| self.workspace(Some(root)).ok())).await;
        }
    }

    fn workspace(&self, root: Option<PathBuf>) -> Result<PathBuf, Error> {
        let server = &self.running.server;
        match self.client.as_ref().and_then(|client| client.workspace.as_ref()) {
            Some(own) => Ok(own.clone()),
            None if !server.implied => Ok(server.policy.workspace.clone()),
            None => match Policy::implied(root.as_ref().unwrap_or(&server.policy.workspace)) {
                Ok(policy) => Ok(policy.workspace),
                Err(Error::Refused(refusal)) => Err(no_workspace(format!(
                    "refused to {}, as a skill would get all the user's files",
                    refusal.action
                ))),
                Err(error) => Err(no_workspace(error)),
            },
        }
    }
}

pub(super) fn no_workspace(cause: impl std::fmt::Display) -> Error {
    Error::Invalid(format!(
        "There is no workspace: {cause}. Ask the user to add `--workspace DIR` after `wasm-skill mcp` in the MCP \
         configuration, with a project's folder for DIR, or to start the agent in that folder."
    ))
}
