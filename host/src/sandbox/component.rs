//! Turning an untrusted `.wasm` file into something to call.

use std::sync::Arc;

use wasi_preview1_component_adapter_provider as adapter;

use super::engine::{Compiled, Engine};
use super::interface::Interface;
use crate::Error;
use crate::event::Events;

/// The largest `.wasm` file that is read.
pub(crate) const MAX_COMPONENT_BYTES: u64 = 128 << 20;

/// Components above this size take long enough to compile that the user is told.
const SLOW_TO_COMPILE: usize = 2 << 20;

/// A component with what it exports.
pub(crate) struct Component {
    pub interface: Interface,
    pub compiled: Compiled,
}

impl Component {
    /// Compiles the file `name`, or takes it from the cache. `sidecar_wit` may add doc comments.
    pub async fn load(
        engine: &Arc<Engine>,
        events: &Events,
        name: &str,
        bytes: Vec<u8>,
        sidecar_wit: Option<String>,
    ) -> Result<Self, Error> {
        let file = name.to_owned();
        let (bytes, interface, key) = super::blocking(move || {
            let (bytes, interface) = inspect(&file, bytes, sidecar_wit.as_deref())?;
            let key = blake3::hash(&bytes).to_hex();
            Ok((bytes, interface, key))
        })
        .await?;
        let (events, status) = (events.clone(), format!("compiling {name}, once"));
        let announced = move || {
            if bytes.len() > SLOW_TO_COMPILE {
                events.status(status);
            }
            Ok(bytes)
        };
        Ok(Self { interface, compiled: engine.load(name, &key, announced).await? })
    }
}

/// The file as a component, and its exports. Nothing is compiled.
pub(crate) fn inspect(name: &str, bytes: Vec<u8>, sidecar_wit: Option<&str>) -> Result<(Vec<u8>, Interface), Error> {
    let unsupported = |cause: String| Error::Unsupported(format!("{name} {cause}"));
    let bytes = if wasmparser::Parser::is_component(&bytes) {
        bytes
    } else if wasmparser::Parser::is_core_wasm(&bytes) {
        // Wasmtime's own preview 1 linker would bypass our filesystem.
        wit_component::ComponentEncoder::default()
            .module(&bytes)
            .and_then(|encoder| {
                let command = adapter::WASI_SNAPSHOT_PREVIEW1_COMMAND_ADAPTER;
                encoder.adapter(adapter::WASI_SNAPSHOT_PREVIEW1_ADAPTER_NAME, command)
            })
            .and_then(|mut encoder| encoder.encode())
            .map_err(|error| {
                unsupported(format!("is a core module, but not a WASI preview 1 command with `_start`: {error:#}"))
            })?
    } else if bytes.starts_with(b"version https://git-lfs") {
        return Err(unsupported("is a Git LFS pointer; run `git lfs pull` to get the real file".into()));
    } else {
        return Err(unsupported("is not WebAssembly; native and precompiled code is never loaded".into()));
    };
    let interface = Interface::read(&bytes, sidecar_wit).map_err(|e| unsupported(format!("cannot be read: {e}")))?;
    Ok((bytes, interface))
}
