//! The Wasm engine: set up once per host, on first need.

mod cache;
mod cleaner;
mod compilations;
mod config;
pub(super) mod flatten;
mod images;
mod ticker;
pub(super) mod weight;

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use wasmtime::component::{Component, InstancePre, Linker};

use self::cache::Cache;
use self::cleaner::Cleaner;
use self::compilations::Compilations;
pub(super) use self::config::MAX_DEPTH;
pub(crate) use self::images::Image;
use self::ticker::Ticker;
use super::guest::{self, Occupant};
use crate::Error;

/// How many compiled guests stay in memory while nothing uses them.
const KEPT_IN_MEMORY: usize = 64;
/// Past these, a cache's oldest entries are deleted.
const MAX_CODE_BYTES: u64 = 2 << 30;
const MAX_IMAGE_BYTES: u64 = 1 << 30;

/// Compiles guests and keeps them ready to instantiate.
pub(crate) struct Engine {
    ticker: Arc<Ticker>,
    cleaner: Cleaner,
    linker: Linker<Occupant>,
    cache: Cache,
    /// Apart from the code, which takes far longer to make again.
    images: Cache,
    making_image: tokio::sync::Mutex<()>,
    loaded: Mutex<HashMap<String, Slot>>,
    compilations: Compilations,
}

/// Locked by the thread that fills it, so that a second caller waits for that one even if the first has left.
type Slot = Arc<tokio::sync::Mutex<Option<Compiled>>>;

/// A component to compile.
pub(super) struct Source {
    pub bytes: Vec<u8>,
    /// 0 for one on each core.
    pub threads: usize,
    /// Dropped when the compiler has finished.
    pub held: Box<dyn Send>,
}

/// A guest that is compiled and linked. Cloning is cheap.
#[derive(Clone)]
pub(crate) struct Compiled {
    pub(super) pre: InstancePre<Occupant>,
    pub(super) ticker: Arc<Ticker>,
    pub(super) cleaner: Cleaner,
    /// The size of its memory's image, if it has one of its own.
    pub image_bytes: u64,
}

impl Engine {
    pub fn new(cache_dir: &Path, concurrent_calls: u32) -> Result<Self, Error> {
        let failed = |error: wasmtime::Error| Error::Host(format!("cannot start the Wasm engine: {error:#}"));
        let engine = config::engine(concurrent_calls).map_err(failed)?;
        Ok(Self {
            ticker: Arc::new(Ticker::start(&engine).map_err(Error::io("start the engine's timer"))?),
            cleaner: Cleaner::new(),
            linker: guest::linker(&engine).map_err(failed)?,
            cache: Cache::new(cache_dir.join("compiled"), &engine, MAX_CODE_BYTES),
            images: Cache::new(cache_dir.join("images"), &engine, MAX_IMAGE_BYTES),
            making_image: tokio::sync::Mutex::default(),
            loaded: Mutex::default(),
            compilations: Compilations::new(concurrent_calls as usize),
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
        self.load_source(name, key, || Ok(Source { bytes: component()?, threads: 0, held: Box::new(()) })).await
    }

    /// Like [`Engine::load`], with a say in what the compiler uses.
    pub(super) async fn load_source(
        self: &Arc<Self>,
        name: &str,
        key: &str,
        source: impl FnOnce() -> Result<Source, Error> + Send + 'static,
    ) -> Result<Compiled, Error> {
        let (own_name, own_key) = (name.to_owned(), key.to_owned());
        self.fill(name, key, move |engine| engine.link(&own_name, &own_key, source)).await
    }

    /// What is in memory as `key`, or else what `link` gives on a thread of its own.
    async fn fill(
        self: &Arc<Self>,
        name: &str,
        key: &str,
        link: impl FnOnce(&Self) -> Result<Compiled, Error> + Send + 'static,
    ) -> Result<Compiled, Error> {
        let mut slot = self.slot(key).lock_owned().await;
        if let Some(compiled) = &*slot {
            return Ok(compiled.clone());
        }
        let engine = self.clone();
        let ((sender, receiver), runtime) = (tokio::sync::oneshot::channel(), tokio::runtime::Handle::current());
        let span = tracing::Span::current();
        // Not one of the runtime's threads: it would wait for a compilation that was given up before it shuts down.
        let thread = std::thread::Builder::new().name("wasm-skill-load".into()).spawn(move || {
            let (_for_event_handlers, _span) = (runtime.enter(), span.enter());
            let result = link(&engine);
            *slot = result.as_ref().ok().cloned();
            drop((slot, engine));
            let _ = sender.send(result);
        });
        thread.map_err(Error::io(format_args!("start a thread to load {name}")))?;
        receiver.await.map_err(|_| Error::Host(format!("the compiler failed on {name}")))?
    }

    /// Whether this component has been compiled before.
    pub(super) fn has(&self, key: &str) -> bool {
        let is_filled = |slot: &Slot| slot.try_lock().is_ok_and(|compiled| compiled.is_some());
        let in_memory = self.loaded.lock().get(key).is_some_and(is_filled);
        in_memory || self.cache.has(key)
    }

    /// See [`Compilations::begin`].
    pub(super) fn begin_long_compilation(&self, workspace: &str, caller: Weak<()>) -> Option<Arc<()>> {
        self.compilations.begin(workspace, caller)
    }

    fn slot(&self, key: &str) -> Slot {
        let mut loaded = self.loaded.lock();
        if loaded.len() >= KEPT_IN_MEMORY && !loaded.contains_key(key) {
            loaded.retain(|_, slot| Arc::strong_count(slot) > 1);
        }
        loaded.entry(key.to_owned()).or_default().clone()
    }

    #[tracing::instrument(skip_all, fields(component = name))]
    fn compile(&self, name: &str, Source { bytes, threads, held: _held }: Source) -> Result<Component, Error> {
        // In a shared pool, a small component would wait behind a large one.
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        let pool = pool.map_err(|error| Error::Host(format!("cannot start threads to compile {name}: {error}")))?;
        pool.install(|| Component::from_binary(self.linker.engine(), &bytes))
            .map_err(|error| Error::Unsupported(format!("{name} cannot be compiled: {error:#}; rebuild it")))
    }

    fn link(&self, name: &str, key: &str, source: impl FnOnce() -> Result<Source, Error>) -> Result<Compiled, Error> {
        let component = self.cache.get_or_compile(key, || self.compile(name, source()?))?;
        let pre = self.linker.instantiate_pre(&component).map_err(|error| {
            Error::Unsupported(format!(
                "{name} needs an import that this host lacks: {error:#}. \
                 The host offers WASI 0.2 with config, keyvalue and logging, and wasm-skill:skill@0.1.0 and 0.2.0: \
                 rebuild it against those"
            ))
        })?;
        Ok(self.ready(pre, 0))
    }

    fn ready(&self, pre: InstancePre<Occupant>, image_bytes: u64) -> Compiled {
        Compiled { pre, ticker: self.ticker.clone(), cleaner: self.cleaner.clone(), image_bytes }
    }
}
