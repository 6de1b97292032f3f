//! One client's session, which is renewed when the skills or its workspace change.

use std::path::PathBuf;
use std::sync::Arc;

use tokio::sync::{Mutex, watch};

use super::{Running, listing, progress};
use crate::sandbox::blocking;
use crate::{Error, Policy, Tools};

pub(in crate::mcp) struct Conversation {
    pub(super) running: Arc<Running>,
    /// The client's own workspace, in place of the server's.
    workspace: Option<PathBuf>,
    /// Whose data folders its skills get, in place of the policy's owner.
    owner: Option<String>,
    /// With the stamp of the listing that they belong to.
    tools: Mutex<Option<(u64, Tools)>>,
    /// Last, so that it is dropped once the session's private folders are gone.
    _counted: watch::Receiver<()>,
}

impl Conversation {
    pub fn new(running: &Arc<Running>, workspace: Option<PathBuf>, owner: Option<String>) -> Self {
        let counted = running.conversations.subscribe();
        Self { running: running.clone(), workspace, owner, tools: Mutex::default(), _counted: counted }
    }

    /// Calls that are under way keep the tools that they began with.
    pub(super) async fn tools(&self, root: Option<PathBuf>) -> Result<Tools, Error> {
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
        let policy = self.owner.iter().fold(self.running.policy_in(workspace), Policy::data_owner);
        let builder = listing.host.session(policy).on_event(progress::report);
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
        match &self.workspace {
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
