//! Turning an untrusted `.wasm` file into something to call.

use std::sync::Arc;

use bytesize::ByteSize;

use super::engine::weight::{Excess, MAX_MEMORY, MAX_STEPS, Weight};
use super::engine::{Compiled, Engine, Source};
use super::interface::Interface;
use super::{Call, blocking, preview1};
use crate::Error;
use crate::event::Events;
use crate::policy::Share;

/// The largest `.wasm` file that is read.
pub(crate) const MAX_COMPONENT_BYTES: u64 = 128 << 20;

/// Components above this size take long enough to compile that the user is told.
const SLOW_TO_COMPILE: usize = 2 << 20;

/// A compilation of fewer steps is over too soon to pile up.
const SHORT_STEPS: u64 = 1_000_000;
const MAX_THREADS_OF_A_CALL: usize = 2;

/// For all the files of one skill.
const MAX_SKILL_BYTES: u64 = 2 * MAX_COMPONENT_BYTES;
const MAX_SKILL_STEPS: u64 = 2 * MAX_STEPS;

/// A component with what it exports.
pub(crate) struct Component {
    pub interface: Interface,
    pub compiled: Compiled,
}

/// What has been read and compiled of one skill, at one go.
#[derive(Default)]
pub(crate) struct Allowance {
    bytes: u64,
    steps: u64,
}

impl Allowance {
    /// Fails once so much has been read that `name` must not be.
    pub fn check(&self, name: &str) -> Result<(), Error> {
        if self.bytes >= MAX_SKILL_BYTES {
            return Err(Error::Unsupported(format!(
                "{name} was not read: the skill's earlier .wasm files have {} or more; split the skill",
                ByteSize(MAX_SKILL_BYTES)
            )));
        }
        Ok(())
    }

    fn spend(&mut self, name: &str, steps: u64) -> Result<(), Error> {
        if self.steps + steps > MAX_SKILL_STEPS {
            return Err(Error::Unsupported(format!(
                "{name} was not compiled: with the skill's earlier files it would take more than {} million steps; \
                 split the skill, or activate it again in a new session",
                MAX_SKILL_STEPS / 1_000_000
            )));
        }
        self.steps += steps;
        Ok(())
    }
}

impl Component {
    /// Compiles a skill's file `name`, or takes it from the cache. `sidecar_wit` may add doc comments.
    pub async fn load(
        engine: &Arc<Engine>,
        events: &Events,
        name: &str,
        bytes: Vec<u8>,
        sidecar_wit: Option<String>,
        allowance: &mut Allowance,
    ) -> Result<Self, Error> {
        allowance.bytes += bytes.len() as u64;
        let (file, own_engine) = (name.to_owned(), engine.clone());
        let inspected = blocking(move || Inspected::new(&own_engine, file, bytes, sidecar_wit.as_deref())).await?;
        allowance.spend(name, inspected.weight.steps)?;
        inspected.compile(engine, events, |weight| Ok((threads(weight, usize::MAX, MAX_MEMORY), Box::new(())))).await
    }

    /// Loads the file that `call` is about to run. It pays, unless this `is_first` of its guests and so a skill's own.
    pub async fn load_in(engine: &Arc<Engine>, call: &Arc<Call>, file: &str, is_first: bool) -> Result<Self, Error> {
        let (name, own_engine, own_call) = (file.to_owned(), engine.clone(), call.clone());
        let (inspected, mut held) = blocking(move || {
            let (bytes, held) = read(&own_call, &name, is_first)?;
            Ok((Inspected::new(&own_engine, name, bytes, None)?, held))
        })
        .await?;
        if !inspected.interface.is_command() {
            return Err(Error::Unsupported(format!("{file} is not a command: call one of its functions by name")));
        }

        let waiting = Arc::new(());
        let (caller, own_engine, name) = (Arc::downgrade(&waiting), engine.clone(), file.to_owned());
        let (workspace, memory) = (call.files.workspace().to_owned(), call.budget.limits.memory);
        let admit = move |weight: &Weight| -> Admission {
            if is_first {
                return Ok((threads(weight, usize::MAX, MAX_MEMORY), Box::new(())));
            }
            let threads = threads(weight, MAX_THREADS_OF_A_CALL, memory / 2);
            held.grow(weight.memory(threads))?;
            let turn = match weight.steps {
                ..SHORT_STEPS => None,
                _ => Some(own_engine.begin_long_compilation(&workspace, caller).ok_or_else(|| busy(&name))?),
            };
            Ok((threads, Box::new((held, turn))))
        };
        inspected.compile(engine, &call.events, admit).await
    }
}

/// The threads to compile on, and what to hold meanwhile.
type Admission = Result<(usize, Box<dyn Send>), Error>;

/// A component that may be compiled.
struct Inspected {
    name: String,
    bytes: Vec<u8>,
    key: blake3::Hash,
    interface: Interface,
    /// Nothing for one that has been compiled before.
    weight: Weight,
}

impl Inspected {
    fn new(engine: &Engine, name: String, bytes: Vec<u8>, sidecar_wit: Option<&str>) -> Result<Self, Error> {
        let bytes = as_component(&name, bytes)?;
        let key = blake3::Hasher::new().update(preview1::EXIT_WIT.as_bytes()).update(&bytes).finalize();
        let weight = if engine.has(&key.to_hex()) { Ok(Weight::default()) } else { Weight::of(&bytes) };
        let refuse = |excess| Error::Unsupported(format!("{name} cannot be compiled: {excess}"));
        let weight = match weight {
            // For a damaged file, reading the exports gives the better message.
            Ok(_) | Err(Excess::Invalid(_)) => weight,
            Err(excess) => return Err(refuse(excess)),
        };
        let interface = Interface::read(&bytes, sidecar_wit)
            .map_err(|error| Error::Unsupported(format!("{name} cannot be read: {error}")))?;
        Ok(Self { weight: weight.map_err(refuse)?, name, bytes, key, interface })
    }

    /// `admit` is asked only if the compiler has to run.
    async fn compile(
        self,
        engine: &Arc<Engine>,
        events: &Events,
        admit: impl FnOnce(&Weight) -> Admission + Send + 'static,
    ) -> Result<Component, Error> {
        let Self { name, bytes, key, interface, weight } = self;
        let (events, status) = (events.clone(), format!("compiling {name}, once"));
        let source = move || {
            let (threads, held) = admit(&weight)?;
            if bytes.len() > SLOW_TO_COMPILE {
                events.status(status);
            }
            Ok(Source { bytes, threads, held })
        };
        Ok(Component { interface, compiled: engine.load_source(&name, &key.to_hex(), source).await? })
    }
}

/// As many threads as fit in `memory`, and at least one.
fn threads(weight: &Weight, most: usize, memory: u64) -> usize {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    (1..=cores.min(most)).rfind(|threads| weight.memory(*threads) <= memory).unwrap_or(1)
}

fn busy(name: &str) -> Error {
    Error::Unsupported(format!(
        "{name} cannot be compiled yet: the compiler is still at work for a call that was stopped; try again in a minute"
    ))
}

fn read(call: &Call, file: &str, is_free: bool) -> Result<(Vec<u8>, Share), Error> {
    let failed = |error: crate::files::FileError| error.about("run", file);
    let opened = call.files.open_to_read(file).map_err(failed)?;
    let size = opened.stat().map_err(failed)?.size;
    if size > MAX_COMPONENT_BYTES {
        let (size, limit) = (ByteSize(size), ByteSize(MAX_COMPONENT_BYTES));
        return Err(Error::Invalid(format!("cannot run {file}: it has {size}, and the limit is {limit}")));
    }
    let mut held = call.budget.memory.share();
    held.grow(if is_free { 0 } else { size })?;
    Ok((opened.read_at(0, size as usize).map_err(failed)?, held))
}

fn as_component(name: &str, bytes: Vec<u8>) -> Result<Vec<u8>, Error> {
    let unsupported = |cause: String| Error::Unsupported(format!("{name} {cause}"));
    let bytes = if wasmparser::Parser::is_component(&bytes) {
        bytes
    } else if wasmparser::Parser::is_core_wasm(&bytes) {
        // Wasmtime's own preview 1 linker would bypass our filesystem.
        preview1::adapt(&bytes).map_err(|error| {
            unsupported(format!("is a core module, but not a WASI preview 1 command with `_start`: {error:#}"))
        })?
    } else if bytes.starts_with(b"version https://git-lfs") {
        return Err(unsupported("is a Git LFS pointer; run `git lfs pull` to get the real file".into()));
    } else {
        return Err(unsupported("is not WebAssembly; native and precompiled code is never loaded".into()));
    };
    Ok(bytes)
}
