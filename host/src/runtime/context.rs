//! What runtimes get from the host and the session.

use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::Error;
use crate::sandbox::Engine;

/// What all sessions of a host share.
pub(crate) struct Shared {
    /// Holds all that can be rebuilt. No guest sees it.
    pub cache_dir: PathBuf,
    concurrent_calls: u32,
    engine: Mutex<Option<Arc<Engine>>>,
}

impl Shared {
    pub fn new(cache_dir: PathBuf, concurrent_calls: u32) -> Self {
        Self { cache_dir, concurrent_calls, engine: Mutex::default() }
    }

    /// The engine, which starts on first use.
    pub fn engine(&self) -> Result<Arc<Engine>, Error> {
        let mut slot = self.engine.lock();
        Ok(match &mut *slot {
            Some(engine) => engine.clone(),
            empty => empty.insert(Arc::new(Engine::new(&self.cache_dir, self.concurrent_calls)?)).clone(),
        })
    }
}

/// What the runtimes of one session work with.
pub(crate) struct Context {
    pub shared: Arc<Shared>,
    /// Whether downloads are forbidden.
    pub offline: bool,
}
