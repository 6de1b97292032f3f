//! The host's side of a running guest: its state, and one file for each capability that it imports.

mod children;
mod cli;
mod context;
mod descriptors;
mod filesystem;
mod http;
mod keyvalue;
mod locks;
mod memory;
mod modes;
mod occupant;
mod process;
mod report;
mod requests;
mod services;
mod streams;
mod wasi_config;
mod wasi_http;
mod wasi_logging;
mod whole_files;

use std::collections::HashMap;
use std::sync::Arc;

use wasmtime::component::{HasSelf, Linker, ResourceTable};
use wasmtime_wasi::p2::bindings::cli as wasi_cli;
use wasmtime_wasi::p2::bindings::filesystem::{preopens, types};
use wasmtime_wasi::{HostMonotonicClock, I32Exit, WasiCtx, WasiCtxView, WasiView};

use self::bindings::wasm_skill::skill0_1_0::types::Failure;
pub(crate) use self::occupant::Occupant;
pub(super) use self::streams::BrokenPipe;
use super::process::Sharer;
use super::{Call, Process, preview1};
use crate::Error;
use crate::policy::Budget;

/// Streams, timers and the like are small, but each takes host memory.
const MAX_HANDLES: usize = 1 << 16;

pub(super) mod bindings {
    wasmtime::component::bindgen!({
        path: ["wit", "wit/0.2.0", "wit/locks", "runtimes/wit"],
        world: "wasm-skill:runtime/interpreter",
        imports: {
            "wasm-skill:skill/process.run": async | trappable,
            "wasm-skill:skill/process.which": async | trappable,
            "wasm-skill:skill/modes.set-mode": async | trappable,
            "wasm-skill:skill/http.send": async | trappable,
            "wasm-skill:skill/children": async | trappable,
            "wasm-skill:skill/descriptors.open": async | trappable,
            "wasm-skill:skill/descriptors.write": async | trappable,
            "wasm-skill:runtime/requests.wait-for-any": async | trappable,
            "wasm-skill:locks/locks.lock-file": async | trappable,
            "wasm-skill:locks/locks.lock-range": async | trappable,
            "wasm-skill:runtime/services.ask": async | trappable,
            "wasm-skill:runtime/requests.next": async | trappable,
            default: trappable,
        },
        exports: { default: async },
    });
}

/// The state of one instance.
pub(crate) struct Guest {
    pub(super) call: Arc<Call>,
    pub(super) memory: memory::Memory,
    /// Whether the guest resolves relative paths itself. See `preopens`.
    pub(super) knows_working_dir: bool,
    /// Whether it is told of a pipe that nobody reads. Any other guest ends there.
    pub(super) survives_broken_pipe: bool,
    pub(super) process: Process,
    children: children::Children,
    /// By the handles of the files that it has shared.
    sharers: HashMap<u32, Arc<Sharer>>,
    wasi: WasiCtx,
    http: wasi_http::WasiHttp,
    pending: requests::Pending,
    /// Dropped before `table`, which closes the files.
    pub(super) locks: locks::Locks,
    table: ResourceTable,
}

impl Guest {
    pub(super) fn new(call: Arc<Call>, process: Process) -> Self {
        let mut table = ResourceTable::new();
        table.set_max_capacity(MAX_HANDLES);
        let mut wasi = WasiCtx::builder();
        wasi.allow_tcp(false).allow_udp(false).allow_ip_name_lookup(false);
        wasi.monotonic_clock(CallTime(call.budget.clone()));
        Self {
            memory: memory::Memory(call.budget.memory.share()),
            knows_working_dir: false,
            survives_broken_pipe: false,
            children: HashMap::new(),
            sharers: HashMap::new(),
            wasi: wasi.build(),
            http: wasi_http::WasiHttp::new(call.clone()),
            pending: requests::Pending::default(),
            locks: locks::Locks::default(),
            table,
            call,
            process,
        }
    }
}

/// A child that is killed keeps its changes, so there is no reason to keep its locks.
impl Drop for Guest {
    fn drop(&mut self) {
        if self.process.life.was_killed() {
            self.locks.end_with_guest();
        }
    }
}

/// A script's own time-outs pass over an installation or a question to the user, as the call's time limit does.
struct CallTime(Arc<Budget>);

impl HostMonotonicClock for CallTime {
    fn resolution(&self) -> u64 {
        1
    }

    fn now(&self) -> u64 {
        self.0.clock.spent().as_nanos() as u64
    }
}

impl WasiView for Guest {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi, table: &mut self.table }
    }
}

/// Everything that a guest can import.
pub(super) fn linker(engine: &wasmtime::Engine) -> wasmtime::Result<Linker<Occupant>> {
    type Own = HasSelf<Guest>;
    let mut linker = Linker::<Occupant>::new(engine);
    // Ours replace the stock interfaces below. The stock ones have no folder and no stream to give away.
    wasmtime_wasi::p2::add_to_linker_async(&mut linker)?;
    linker.allow_shadowing(true);
    types::add_to_linker::<_, Own>(&mut linker, |guest| &mut **guest)?;
    preopens::add_to_linker::<_, Own>(&mut linker, |guest| &mut **guest)?;
    wasi_cli::environment::add_to_linker::<_, Own>(&mut linker, |guest| &mut **guest)?;
    wasi_cli::stdin::add_to_linker::<_, Own>(&mut linker, |guest| &mut **guest)?;
    wasi_cli::stdout::add_to_linker::<_, Own>(&mut linker, |guest| &mut **guest)?;
    wasi_cli::stderr::add_to_linker::<_, Own>(&mut linker, |guest| &mut **guest)?;
    wasi_http::add_to_linker(&mut linker)?;
    wasi_config::add_to_linker(&mut linker)?;
    wasi_logging::add_to_linker(&mut linker)?;
    keyvalue::add_to_linker(&mut linker)?;
    whole_files::add_to_linker(&mut linker)?;
    bindings::Interpreter::add_to_linker::<_, Own>(&mut linker, |guest| &mut **guest)?;
    let exit = |_: wasmtime::StoreContextMut<Occupant>, (status,): (u32,)| Err::<(), _>(I32Exit(status as i32).into());
    linker.instance(preview1::EXIT.0)?.func_wrap(preview1::EXIT.1, exit)?;
    Ok(linker)
}

impl bindings::wasm_skill::skill0_1_0::types::Host for Guest {}

/// Splits errors into those that the guest may see and handle, and those that end the call.
fn answer<T>(result: Result<T, Error>) -> wasmtime::Result<Result<T, Failure>> {
    Ok(match result {
        Ok(value) => Ok(value),
        Err(Error::Stopped(stop)) => return Err(stop.into()),
        Err(Error::NotFound(message)) => Err(Failure::NotFound(message)),
        Err(Error::Refused(refusal)) => Err(Failure::Refused(refusal.to_string())),
        Err(error) => Err(Failure::Failed(error.to_string())),
    })
}
