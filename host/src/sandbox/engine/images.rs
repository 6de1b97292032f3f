//! Interpreters whose memory can start as any image that was taken of it. See [`flatten`].

use std::sync::Arc;

use wasmtime::Module;
use wasmtime::component::Component;

use super::{Compiled, Engine, Source, flatten};
use crate::Error;
use crate::sandbox::blocking;

/// Starts the name of an image's slot.
const SLOT: &str = "image of ";
/// What must be free on the disk for one to be made.
const ROOM: u64 = 256 << 20;

/// What the cache knows of an image.
pub(crate) enum Image {
    Ready(Compiled),
    /// It was found that none can be made.
    Impossible,
    Unknown,
}

impl Engine {
    /// Like [`Engine::load`], for a pre-initialised component of shared libraries. `component` is told whether it is
    /// about to be compiled.
    pub async fn load_flattened(
        self: &Arc<Self>,
        name: &'static str,
        key: &str,
        component: impl Fn(bool) -> Result<Vec<u8>, Error> + Send + 'static,
    ) -> Result<Compiled, Error> {
        let key = format!("{key}-{}", flatten::VERSION);
        let damaged = move |cause| Error::Unsupported(format!("{name} cannot be linked: {cause}; install it again"));
        let own_key = key.clone();
        let link = move |engine: &Engine| {
            let code = engine.cache.get_or_compile(&own_key, || {
                let bytes = flatten::code(&component(true)?).map_err(damaged)?;
                engine.compile(name, Source { bytes, threads: 0, held: Box::new(()) })
            })?;
            let image = engine.cache.get_or_compile(&format!("{own_key}-memory"), || {
                engine.compile_image(&flatten::image(&flatten::memory(&component(false)?).map_err(damaged)?))
            })?;
            engine.link_image(&code, &image)
        };
        self.fill(name, &key, link).await
    }

    /// `interpreter` with the image that was kept as `key`.
    pub async fn image(self: &Arc<Self>, interpreter: &Compiled, key: &str) -> Result<Image, Error> {
        let slot = self.slot(&format!("{SLOT}{key}"));
        if let Some(compiled) = slot.lock().await.clone() {
            return Ok(Image::Ready(compiled));
        }
        let (engine, code, key) = (self.clone(), interpreter.pre.component().clone(), key.to_owned());
        blocking(move || match engine.images.get::<Module>(&key) {
            Some(image) if image.exports().len() > 0 => {
                let compiled = engine.link_image(&code, &image)?;
                Ok(Image::Ready(slot.blocking_lock().get_or_insert(compiled).clone()))
            }
            Some(_) => Ok(Image::Impossible),
            None => Ok(Image::Unknown),
        })
        .await
    }

    /// Keeps what [`Compiled::take_image`] gave, or that there can be no such image. This blocks.
    pub fn keep_image(&self, key: &str, memory: Option<Vec<u8>>) -> Result<(), Error> {
        let module = memory.map_or_else(|| wasm_encoder::Module::new().finish(), |memory| flatten::image(&memory));
        let kept = self.images.put(key, &self.compile_image(&module)?);
        // An image that is in memory would keep its deleted file's room.
        self.loaded.lock().retain(|slot, _| slot.strip_prefix(SLOT).is_none_or(|key| self.images.has(key)));
        kept.map_err(Error::io("keep an image of the interpreter"))
    }

    /// Whether it is worth making one: nobody else is at it, and the cache has room.
    pub fn begin_image(&self) -> Option<tokio::sync::MutexGuard<'_, ()>> {
        self.making_image.try_lock().ok().filter(|_| self.images.can_take(ROOM))
    }

    fn compile_image(&self, module: &[u8]) -> Result<Module, Error> {
        Module::from_binary(self.linker.engine(), module)
            .map_err(|error| Error::Host(format!("cannot prepare an interpreter's memory: {error:#}")))
    }

    fn link_image(&self, code: &Component, image: &Module) -> Result<Compiled, Error> {
        let mut linker = self.linker.clone();
        let pre = linker.root().module(flatten::IMAGE, image).and_then(|()| linker.instantiate_pre(code));
        let pre = pre.map_err(|error| Error::Host(format!("cannot link an interpreter: {error:#}")))?;
        let memory = image.exports().filter_map(|it| it.ty().memory().map(|it| it.minimum() * it.page_size())).sum();
        Ok(self.ready(pre, memory))
    }
}
