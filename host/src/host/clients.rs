//! The clients of a host, and what their calls must do before they run.

use std::collections::HashMap;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::{Host, Session};
use crate::Error;
use crate::files::ClientHome;
use crate::policy::{Account, Commons, Load, Place, Places, Policy, Shares};
use crate::sandbox::blocking;

/// Lives as long as one of its sessions.
pub(crate) struct Client {
    pub account: Arc<Account>,
    pub home: Arc<ClientHome>,
}

pub(super) struct Clients {
    commons: Arc<Commons>,
    places: Arc<Places>,
    /// By name, and whether it is a replica's.
    known: Mutex<HashMap<(String, bool), Weak<Client>>>,
}

impl Clients {
    pub fn new(places: u32, shares: Shares) -> Self {
        let (commons, places) = (Arc::new(Commons::new(shares)), Arc::new(Places::new(places, shares)));
        Self { commons, places, known: Mutex::default() }
    }
}

impl Host {
    /// What its calls are using now.
    pub fn load(&self) -> Load {
        let (running, waiting, is_overloaded) = self.0.clients.places.load();
        Load { running, waiting, is_overloaded, memory: self.0.clients.commons.memory.load(Relaxed) }
    }

    pub(crate) fn client(&self, policy: &Policy) -> Option<Arc<Client>> {
        let (name, is_replica) = (policy.client.as_ref()?, policy.service.is_replica);
        let Clients { commons, known, .. } = &self.0.clients;
        let (key, mut known) = ((name.clone(), is_replica), known.lock());
        if let Some(client) = known.get(&key).and_then(Weak::upgrade) {
            return Some(client);
        }
        // Only when the map would grow, so that this costs little on average.
        if known.len() == known.capacity() {
            known.retain(|_, client| client.strong_count() > 0);
        }
        let home = match is_replica {
            true => ClientHome::lasting(commons.shares, self.state_dir(), name),
            false => ClientHome::temporary(commons.shares),
        };
        let client = Arc::new(Client { account: Arc::new(Account::new(commons.clone())), home: Arc::new(home) });
        known.insert(key, Arc::downgrade(&client));
        Some(client)
    }

    /// Rolls back the calls of replicas that were killed, in every workspace.
    #[cfg(feature = "mcp")]
    pub(crate) fn roll_back_unfinished(&self) {
        for workspace in self.0.journal.with_unfinished() {
            if let Err(error) = self.0.journal.roll_back_unfinished(&workspace) {
                tracing::warn!("{error}");
            }
        }
    }
}

impl Session {
    /// The client whose shares bound this session's calls.
    pub(super) fn sharing_client(&self) -> Option<&Client> {
        self.0.client.as_deref().filter(|_| !self.0.policy.service.has_one_client)
    }

    pub(super) fn account(&self) -> Option<Arc<Account>> {
        self.sharing_client().map(|client| client.account.clone())
    }

    /// Waits until a call may run, and sees to it that it meets no killed call's half-made changes.
    pub(super) async fn admit(&self) -> Result<Place, Error> {
        let place = self.host().0.clients.places.take(self.account()).await?;
        if self.0.policy.service.is_replica && self.host().0.journal.has_unfinished(self.workspace()) {
            let session = self.clone();
            blocking(move || session.host().0.journal.roll_back_unfinished(session.workspace())).await?;
        }
        Ok(place)
    }

    /// Drives a call's guests. The server takes turns for a whole request instead.
    pub(super) async fn in_turns<T>(&self, guests: impl Future<Output = T>) -> T {
        match self.sharing_client().filter(|_| !self.0.policy.service.is_server) {
            Some(client) => client.account.turns.take(guests).await,
            None => guests.await,
        }
    }
}
