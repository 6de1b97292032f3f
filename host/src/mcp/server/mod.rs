//! The MCP server, apart from its HTTP transport.

mod conversation;
mod grants;
mod handler;
mod listing;
mod metrics;
mod progress;
mod results;
mod roots;
mod skills;
pub(super) mod stored;

use std::path::PathBuf;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

pub(super) use self::conversation::{Conversation, Identity};
pub(super) use self::handler::Handler;
use self::listing::{Listing, Watcher};
use self::metrics::Metrics;
use crate::host::Client;
use crate::policy::Service;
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
    join_trace: Option<fn(&tracing::Span, &str)>,
}

impl Server {
    /// Every conversation works under `policy`.
    pub fn new(host: Host, policy: Policy) -> Self {
        Self { host, policy, implied: false, root_has_skills: false, join_trace: None }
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

    /// Is given the span of each tool call that came with a `traceparent` header, and that header.
    #[doc(hidden)]
    pub fn join_traces(self, join: fn(&tracing::Span, &str)) -> Self {
        Self { join_trace: Some(join), ..self }
    }

    pub(super) fn serve_clients(&mut self, is_replica: bool, has_one_client: bool) {
        self.policy.service = Service { is_server: true, is_replica, has_one_client };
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
        let (metrics, conversations) = (Arc::default(), watch::Sender::new(()));
        Ok(Arc::new(Running { server: self, watcher, listing, stopping, metrics, conversations }))
    }
}

/// What the conversations of one server share.
pub(super) struct Running {
    server: Server,
    watcher: Watcher,
    listing: watch::Receiver<Arc<Listing>>,
    /// Cancels every call.
    pub stopping: CancellationToken,
    pub metrics: Arc<Metrics>,
    /// Each conversation holds a receiver.
    conversations: watch::Sender<()>,
}

impl Running {
    pub fn host(&self) -> &Host {
        &self.server.host
    }

    pub fn client(&self, identity: &Identity) -> Option<Arc<Client>> {
        self.host().client(&self.policy_for(PathBuf::new(), Some(identity)))
    }

    pub fn service(&self) -> Service {
        self.server.policy.service
    }

    pub async fn warm_up(&self) -> Result<(), Error> {
        let tell = |event: &crate::Event| {
            if let crate::Event::Status { message } = event {
                tracing::warn!("the cache is not filled, so starting takes longer: {message}");
            }
        };
        self.host().warm_up(self.server.policy.offline, tell).await
    }

    fn listing(&self) -> Arc<Listing> {
        self.listing.borrow().clone()
    }

    /// Wakes at each change of the skills from now on, and ends when the server stops.
    fn changes(&self) -> watch::Receiver<Arc<Listing>> {
        let mut listing = self.listing.clone();
        listing.mark_unchanged();
        listing
    }

    /// The server's policy in another workspace, and for a client over HTTP.
    fn policy_for(&self, workspace: PathBuf, client: Option<&Identity>) -> Policy {
        let policy = Policy { workspace, ..self.server.policy.clone() };
        client.into_iter().fold(policy, |policy, client| policy.data_owner(&client.name).client(&client.name))
    }

    /// Cancels all calls, and waits until the conversations have removed their private folders.
    pub async fn stop(&self) {
        self.stopping.cancel();
        let _ = tokio::time::timeout(GRACE, self.conversations.closed()).await;
    }
}
