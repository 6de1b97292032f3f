//! A warm host with the default settings, which `speed.py` asks to time one kind of work: a line of JSON each way.
//!
//! It starts the native programs too, so that both sides are timed by one clock.

#![allow(clippy::disallowed_methods, reason = "it times native programs")]

use std::error::Error;
use std::process::{Command, Stdio};
use std::time::Instant;

use serde::Deserialize;
use serde_json::json;
use tokio::runtime::Runtime;
use wasm_skill::{Ending, Host, Io, Outcome, Policy, Session, Skill};
use wasmtime::component::{Component, InstancePre, Linker, ResourceTable};
use wasmtime::{Config, Enabled, Engine, PoolingAllocationConfig, Store};
use wasmtime_wasi::{FsPerms, WasiCtx, WasiCtxView, WasiView};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Work {
    Call(String),
    Bare(String),
    Script(Vec<String>),
    Spawn(Vec<String>),
}

struct Bare(WasiCtx, ResourceTable);

impl WasiView for Bare {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.0, table: &mut self.1 }
    }
}

/// The same component with none of our layers, limits or records, called synchronously.
fn bare(skill: &Skill) -> Result<InstancePre<Bare>> {
    let mut pool = PoolingAllocationConfig::new();
    pool.linear_memory_keep_resident(8 << 20).table_keep_resident(1 << 20).pagemap_scan(Enabled::Auto);
    let engine = Engine::new(Config::new().allocation_strategy(pool))?;
    let mut linker = Linker::new(&engine);
    wasmtime_wasi::p2::add_to_linker_sync(&mut linker)?;
    linker.instance("wasm-skill:skill/context@0.1.0")?.func_wrap("working-dir", |_, ()| Ok(("/".to_owned(),)))?;
    Ok(linker.instantiate_pre(&Component::from_file(&engine, skill.dir().join("words.wasm"))?)?)
}

fn call_bare(pre: &InstancePre<Bare>, text: &str) -> Result<String> {
    let wasi =
        WasiCtx::builder().allow_blocking_current_thread(true).preopened_dir(".", "/", FsPerms::ReadWrite)?.build();
    let mut store = Store::new(pre.engine(), Bare(wasi, ResourceTable::new()));
    let count = pre.instantiate(&mut store)?.get_typed_func::<(&str,), (u32,)>(&mut store, "count")?;
    Ok(count.call(&mut store, (text,))?.0.to_string())
}

fn printed(outcome: Outcome) -> Result<String> {
    match outcome.ending {
        Ending::Returned(value) => Ok(value.to_string()),
        Ending::Exited(0) => Ok(String::from_utf8(outcome.stdout)?),
        other => Err(format!("{other:?}: {}", String::from_utf8_lossy(&outcome.stderr)).into()),
    }
}

fn once(work: &Work, runtime: &Runtime, session: &Session, skill: &Skill, pre: &InstancePre<Bare>) -> Result<String> {
    match work {
        Work::Call(text) => printed(runtime.block_on(session.call(skill, "count", json!({"text": text})))?),
        Work::Bare(text) => call_bare(pre, text),
        Work::Script(words) => printed(runtime.block_on(session.exec(skill, &words[0], &words[1..], Io::capture()))?),
        Work::Spawn(words) => {
            let output = Command::new(&words[0]).args(&words[1..]).stdin(Stdio::null()).output()?;
            match output.status.success() {
                true => Ok(String::from_utf8(output.stdout)?),
                false => Err(String::from_utf8_lossy(&output.stderr).into()),
            }
        }
    }
}

fn main() -> Result<()> {
    let folder = std::env::var("BENCH_SKILL").map_err(|_| "this is a part of tests/bench/run")?;
    let session = Host::builder().build()?.session(Policy::new(".")).build()?;
    let skill = session.skill(&folder)?;
    let (pre, runtime) = (bare(&skill)?, Runtime::new()?);
    for line in std::io::stdin().lines() {
        let (work, count): (Work, usize) = serde_json::from_str(&line?)?;
        let (mut seconds, mut output) = (Vec::new(), String::new());
        for _ in 0..count {
            let start = Instant::now();
            output = once(&work, &runtime, &session, &skill, &pre)?;
            seconds.push(start.elapsed().as_secs_f64());
        }
        println!("{}", json!([seconds, output]));
    }
    Ok(())
}
