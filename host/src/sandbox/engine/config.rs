//! How the engine is tuned.

use wasmtime::{Config, Enabled, Engine, PoolingAllocationConfig};

use super::cleaner::MAX_WAITING;
use crate::sandbox::process::MAX_GUESTS;

const MIB: usize = 1 << 20;

/// The deepest nesting of children that any limit may allow.
pub(crate) const MAX_DEPTH: u32 = 32;

/// The fastest engine that this machine has the address space for.
pub(super) fn engine(concurrent_calls: u32) -> wasmtime::Result<Engine> {
    let mut pooled = common();
    pooled.allocation_strategy(pool(concurrent_calls));
    Engine::new(&pooled).or_else(|error| {
        tracing::debug!("no room for the pooling allocator: {error:#}");
        // Whatever refused the pool may also refuse the 4 GiB that each memory reserves by default.
        let mut frugal = common();
        frugal.memory_reservation(0).memory_reservation_for_growth(64 * MIB as u64).memory_guard_size(1 << 16);
        Engine::new(&frugal)
    })
}

fn common() -> Config {
    let mut config = Config::new();
    // Interpreters must reach their own recursion limits before they reach this one. Host calls use the rest.
    config.epoch_interruption(true).max_wasm_stack(32 * MIB).async_stack_size(34 * MIB);
    config.native_unwind_info(cfg!(windows)).wasm_component_model_map(true);
    // C++ and `setjmp` need exceptions. Those live on the GC heap, which no other proposal is let near.
    config.wasm_exceptions(true).wasm_gc(false);
    config
}

/// Room for every call to run as many guests as it may, so that no call waits for a slot that another holds.
fn pool(concurrent_calls: u32) -> PoolingAllocationConfig {
    let guests = concurrent_calls.saturating_mul(MAX_GUESTS).saturating_add(MAX_WAITING);
    let mut pool = PoolingAllocationConfig::new();
    pool.total_component_instances(guests)
        .total_stacks(guests)
        // A GC heap takes the slot of a memory.
        .total_memories(guests.saturating_mul(2))
        .total_gc_heaps(guests)
        .total_tables(guests.saturating_mul(8))
        .total_core_instances(guests.saturating_mul(256))
        .max_core_instances_per_component(256)
        .max_memories_per_component(16)
        .max_tables_per_component(64)
        .max_tables_per_module(4)
        .max_component_instance_size(8 * MIB)
        .max_core_instance_size(8 * MIB)
        .table_elements(200_000)
        // A host for one call at a time is most often a process for one call, which gains nothing from clean pages.
        .linear_memory_keep_resident(if concurrent_calls == 1 { 0 } else { 8 * MIB })
        .table_keep_resident(MIB)
        .pagemap_scan(Enabled::Auto);
    pool
}
