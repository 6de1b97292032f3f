//! The MCP server, apart from its HTTP transport.

mod conversation;
mod grants;
mod handler;
mod listing;
mod progress;
mod results;
mod roots;
mod skills;

use std::path::PathBuf;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

pub(super) use self::conversation::Conversation;
pub(super) use self::handler::Handler;
use self::listing::{Listing, Watcher};
use crate::{Error, Host, Policy};

/// How long each stage of a shutdown may take.
pub(super) const GRACE: Duration = Duration::from_secs(5);

/// Serves the tool set to MCP clients, over stdio or through [`Http`](super::Http).
#[derive(Clone)]
pub struct Server {
    host: Host,
    policy: Policy,
    implied: bool,
    root_has_skills: bool,
}

impl Server {
    /// Every conversation works under `policy`.
    pub fn new(host: Host, policy: Policy) -> Self {
        Self { host, policy, implied: false, root_has_skills: false }
    }

    /// Declares that nobody named the policy's workspace. A client on stdio then replaces it with its first root, and
    /// tools refuse to work in the home folder or above it. Default: the workspace is used as it is.
    #[doc(hidden)]
    pub fn implied_workspace(self, implied: bool) -> Self {
        Self { implied, ..self }
    }

    /// Also serves the skills of a client's root, where that is the workspace. Default: only the host's.
    #[doc(hidden)]
    pub fn root_has_skills(self, root_has_skills: bool) -> Self {
        Self { root_has_skills, ..self }
    }

    /// Serves one client on stdin and stdout, until it leaves or `shutdown` is ready.
    pub async fn serve_stdio(self, shutdown: impl Future<Output = ()>) -> Result<(), Error> {
        let running = self.start().await?;
        let conversation = Arc::new(Conversation::new(&running, None, None));
        let handler = Handler::on_stdio(conversation);
        let stop = CancellationToken::new();
        let mut serving = pin!(async {
            match handler.serve_with_ct(rmcp::transport::stdio(), stop.clone()).await {
                Ok(service) => service.waiting().await.map(drop).map_err(|error| Error::Host(error.to_string())),
                Err(ServerInitializeError::ConnectionClosed(_) | ServerInitializeError::Cancelled) => Ok(()),
                Err(error) => Err(Error::Invalid(format!("the client on stdin does not speak MCP: {error}"))),
            }
        });
        let result = tokio::select! {
            result = &mut serving => result,
            () = shutdown => {
                running.stopping.cancel();
                stop.cancel();
                serving.await
            }
        };
        running.stop().await;
        result
    }

    /// Checks the policy, and starts to watch the skills.
    pub(super) async fn start(self) -> Result<Arc<Running>, Error> {
        let stopping = CancellationToken::new();
        let (watcher, listing) = Watcher::start(self.clone(), stopping.clone()).await?;
        Ok(Arc::new(Running { server: self, watcher, listing, stopping, conversations: watch::Sender::new(()) }))
    }
}

/// What the conversations of one server share.
pub(super) struct Running {
    server: Server,
    watcher: Watcher,
    listing: watch::Receiver<Arc<Listing>>,
    /// Cancels every call.
    pub stopping: CancellationToken,
    /// Each conversation holds a receiver.
    conversations: watch::Sender<()>,
}

impl Running {
    fn listing(&self) -> Arc<Listing> {
        self.listing.borrow().clone()
    }

    /// Wakes at each change of the skills from now on, and ends when the server stops.
    fn changes(&self) -> watch::Receiver<Arc<Listing>> {
        let mut listing = self.listing.clone();
        listing.mark_unchanged();
        listing
    }

    /// The server's policy in another workspace.
    fn policy_in(&self, workspace: PathBuf) -> Policy {
        Policy { workspace, ..self.server.policy.clone() }
    }

    /// Cancels all calls, and waits until the conversations have removed their private folders.
    pub async fn stop(&self) {
        self.stopping.cancel();
        let _ = tokio::time::timeout(GRACE, self.conversations.closed()).await;
    }
}
