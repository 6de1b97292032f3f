//! The three ways into a guest. Each gets a fresh instance.

use std::sync::Arc;

use serde_json::Value;
use wasmtime::component::{Instance, Val};
use wasmtime::{GcHeapOutOfMemory, Store, UpdateDeadline};
use wasmtime_wasi::I32Exit;
use wasmtime_wasi::p2::bindings::Command;

use super::engine::Compiled;
use super::engine::flatten::TAKE_IMAGE;
use super::guest::{BrokenPipe, Guest, Occupant, bindings};
use super::interface::Function;
use super::{Call, Ending, Process};
use crate::Error;
use crate::policy::Stop;

impl Compiled {
    /// Runs a guest that exports `wasi:cli/run`.
    pub async fn run_command(&self, call: &Arc<Call>, process: Process) -> Result<u8, Error> {
        let _seat = call.family.seat(&process, &call.budget).await?;
        let mut store = self.store(call, process);
        let run = async {
            let instance = self.instantiate(&mut store).await?;
            let result = Command::new(&mut store, &instance)?.wasi_cli_run().call_run(&mut store).await?;
            Ok(u8::from(result.is_err()))
        };
        run.await.or_else(|error| exit_status(call, error)).inspect(|_| store.data_mut().locks.end_with_guest())
    }

    /// Runs one of the host's own interpreters.
    pub async fn run_interpreter(&self, call: &Arc<Call>, process: Process) -> Result<u8, Error> {
        self.interpret(call, process, false).await.map(|(status, _)| status)
    }

    /// Runs a flattened interpreter, and gives its memory if it succeeds.
    pub async fn take_image(&self, call: &Arc<Call>, process: Process) -> Result<Option<Vec<u8>>, Error> {
        self.interpret(call, process, true).await.map(|(_, memory)| memory)
    }

    async fn interpret(
        &self,
        call: &Arc<Call>,
        process: Process,
        takes_image: bool,
    ) -> Result<(u8, Option<Vec<u8>>), Error> {
        let (args, env, cwd) = (process.args.clone(), process.env.clone(), process.cwd.clone());
        let _seat = call.family.seat(&process, &call.budget).await?;
        let mut store = self.store(call, process);
        store.data_mut().knows_working_dir = true;
        store.data_mut().survives_broken_pipe = true;
        let run = async {
            let instance = self.instantiate(&mut store).await?;
            let interpreter = bindings::Interpreter::new(&mut store, &instance)?;
            let status = interpreter.call_interpret(&mut store, &args, &env, &cwd).await?;
            if status != 0 || !takes_image {
                return Ok((status, None));
            }
            let take = instance.get_typed_func::<(), (Vec<u8>,)>(&mut store, TAKE_IMAGE)?;
            Ok((status, Some(take.call_async(&mut store, ()).await?.0)))
        };
        let ending = run.await.or_else(|error| exit_status(call, error).map(|status| (status, None)))?;
        store.data_mut().locks.end_with_guest();
        self.cleaner.dispose_of(store);
        Ok(ending)
    }

    /// Calls an exported function with arguments that [`Function::encode`] made.
    pub async fn run_function(
        &self,
        call: &Arc<Call>,
        process: Process,
        function: &Function,
        arguments: &[Val],
    ) -> Result<Ending, Error> {
        let _seat = call.family.seat(&process, &call.budget).await?;
        let mut store = self.store(call, process);
        // It has a result to give, whatever becomes of its children.
        store.data_mut().survives_broken_pipe = true;
        let mut results = vec![Val::Bool(false); function.result_count()];
        let run = async {
            let instance = self.instantiate(&mut store).await?;
            let (interface, name) = function.export();
            let interface = interface.and_then(|name| instance.get_export_index(&mut store, None, name));
            let export = instance.get_export_index(&mut store, interface.as_ref(), name);
            let export = export.and_then(|index| instance.get_func(&mut store, index));
            let export = export.ok_or_else(|| wasmtime::format_err!("it does not export {name}"))?;
            export.call_async(&mut store, arguments, &mut results).await
        };
        if let Err(error) = run.await {
            return exit_status(call, error).map(Ending::Exited);
        }
        let result = function.decode(results);
        let (Ok(value) | Err(value)) = &result;
        call.budget.output.spend(size(value))?;
        Ok(result.map_or_else(Ending::Failed, Ending::Returned))
    }

    fn store(&self, call: &Arc<Call>, process: Process) -> Store<Occupant> {
        let mut store = Store::new(self.pre.engine(), Occupant::new(Guest::new(call.clone(), process)));
        store.limiter(|guest| &mut guest.memory);
        // Bounds what the host allocates for the values that a guest hands over.
        store.set_hostcall_fuel(usize::try_from(call.budget.limits.memory).unwrap_or(usize::MAX));
        let ticking = self.ticker.keep_ticking();
        store.epoch_deadline_callback(move |store| {
            let _ = &ticking;
            let (budget, is_helper) = (store.data().call.budget.clone(), store.data().process.life.is_helper);
            budget.clock.left()?;
            let give_way = async move {
                tokio::task::yield_now().await;
                // Or one process could stop the clock for the others.
                if !is_helper {
                    budget.clock.running().await;
                }
            };
            Ok(UpdateDeadline::YieldCustom(1, Box::pin(give_way)))
        });
        store.set_epoch_deadline(1);
        store
    }

    async fn instantiate(&self, store: &mut Store<Occupant>) -> wasmtime::Result<Instance> {
        store.data().call.budget.clock.start();
        self.pre.instantiate_async(store).await
    }
}

/// Tells an exit from a limit and from a crash, which all unwind the guest as errors.
fn exit_status(call: &Call, error: wasmtime::Error) -> Result<u8, Error> {
    if let Some(I32Exit(status)) = error.downcast_ref() {
        return Ok(*status as u8);
    }
    if error.is::<BrokenPipe>() {
        return Ok(141);
    }
    // When the heap of exceptions may not grow, Wasmtime does not pass on why.
    if error.is::<GcHeapOutOfMemory<()>>() {
        return Err(Stop::Memory(call.budget.limits.memory).into());
    }
    let stop = error.downcast_ref::<Stop>().cloned();
    Err(stop.unwrap_or_else(|| Stop::Trap(error.root_cause().to_string().replace("wasm trap: ", ""))).into())
}

/// About as many bytes as `value` takes when it is printed.
fn size(value: &Value) -> u64 {
    match value {
        Value::String(text) => text.len() as u64 + 2,
        Value::Array(items) => items.iter().map(size).sum::<u64>() + 2,
        Value::Object(fields) => fields.iter().map(|(key, value)| key.len() as u64 + size(value)).sum::<u64>() + 2,
        _ => 4,
    }
}
