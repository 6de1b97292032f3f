//! Doing ahead of time what would make a first call slow.

use super::Host;
use crate::Error;
use crate::event::Event;
use crate::policy::Policy;
use crate::sandbox::{Io, blocking};
use crate::storage::TempFolder;

impl Host {
    /// Loads bash, Node, Python and every skill's components, and first builds or compiles what the cache lacks.
    /// None of a skill's code runs. With `offline`, nothing is downloaded.
    ///
    /// # Errors
    /// As for a call. [`Error::Host`] if an interpreter does not start.
    pub async fn warm_up(&self, offline: bool, on_event: impl Fn(&Event) + Send + Sync + 'static) -> Result<(), Error> {
        let host = self.clone();
        let (session, _empty) = blocking(move || {
            let empty = TempFolder::plain().map_err(Error::io("make a temporary folder"))?;
            Ok((host.session(Policy::new(empty.path()).offline(offline)).on_event(on_event).build()?, empty))
        })
        .await?;
        for skill in session.catalog().skills() {
            if let Err(error) = session.components(skill).await {
                tracing::warn!("the skill {} cannot be loaded: {error}", skill.name());
            }
        }
        let outcome = session.shell(None, "node -e 0 && python3 -c 0", Io::capture()).await?;
        let complaint = || String::from_utf8_lossy(&outcome.stderr).trim().to_owned();
        outcome.success().then_some(()).ok_or_else(|| Error::Host(format!("an interpreter failed: {}", complaint())))
    }
}
