//! The Wasm engine: set up once per host, on first need.

mod cache;
mod config;
mod ticker;

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::OnceCell;
use wasmtime::component::{InstancePre, Linker};

use self::cache::Cache;
pub(super) use self::config::MAX_DEPTH;
use self::ticker::Ticker;
use super::guest::{self, Guest};
use crate::Error;

/// How many compiled guests stay in memory while nothing uses them.
const KEPT_IN_MEMORY: usize = 64;

/// Compiles guests and keeps them ready to instantiate.
pub(crate) struct Engine {
    ticker: Arc<Ticker>,
    linker: Linker<Guest>,
    cache: Cache,
    loaded: Mutex<HashMap<String, Arc<OnceCell<Compiled>>>>,
}

/// A guest that is compiled and linked. Cloning is cheap.
#[derive(Clone)]
pub(crate) struct Compiled {
    pub(super) pre: InstancePre<Guest>,
    pub(super) ticker: Arc<Ticker>,
}

impl Engine {
    pub fn new(cache_dir: &Path, concurrent_calls: u32) -> Result<Self, Error> {
        let failed = |error: wasmtime::Error| Error::Host(format!("cannot start the Wasm engine: {error:#}"));
        let engine = config::engine(concurrent_calls).map_err(failed)?;
        Ok(Self {
            ticker: Arc::new(Ticker::start(&engine).map_err(Error::io("start the engine's timer"))?),
            linker: guest::linker(&engine).map_err(failed)?,
            cache: Cache::new(cache_dir, &engine),
            loaded: Mutex::default(),
        })
    }

    /// The guest called `name`, from memory, from disk, or else compiled from what `component` returns.
    ///
    /// `key` must be a hex digest that the host computed and that changes whenever the component does.
    /// `component` runs on a blocking thread and only when compiling, so it is the place to announce the wait.
    pub async fn load(
        self: &Arc<Self>,
        name: &str,
        key: &str,
        component: impl FnOnce() -> Result<Vec<u8>, Error> + Send + 'static,
    ) -> Result<Compiled, Error> {
        let slot = {
            let mut loaded = self.loaded.lock();
            if loaded.len() >= KEPT_IN_MEMORY && !loaded.contains_key(key) {
                loaded.clear();
            }
            loaded.entry(key.to_owned()).or_default().clone()
        };
        let load = || {
            let (engine, name, key) = (self.clone(), name.to_owned(), key.to_owned());
            super::blocking(move || engine.link(&name, &key, component))
        };
        slot.get_or_try_init(load).await.cloned()
    }

    fn link(&self, name: &str, key: &str, bytes: impl FnOnce() -> Result<Vec<u8>, Error>) -> Result<Compiled, Error> {
        let component = self.cache.get_or_compile(key, || {
            wasmtime::component::Component::from_binary(self.linker.engine(), &bytes()?)
                .map_err(|error| Error::Unsupported(format!("{name} cannot be compiled: {error:#}; rebuild it")))
        })?;
        let pre = self.linker.instantiate_pre(&component).map_err(|error| {
            Error::Unsupported(format!(
                "{name} needs an import that this host lacks: {error:#}. \
                 The host offers WASI 0.2 and wasm-skill:skill@0.1.0: rebuild it against those"
            ))
        })?;
        Ok(Compiled { pre, ticker: self.ticker.clone() })
    }
}
