//! What only the engine can do: compile code, link modules, run jobs and look inside values.

use std::cell::OnceCell;
use std::ffi::CString;
use std::mem::ManuallyDrop;

use rquickjs::convert::List;
use rquickjs::loader::{ImportAttributes, Loader, Resolver};
use rquickjs::promise::PromiseState;
use rquickjs::{Ctx, Error, FromJs, Function, Module, Object, Persistent, Promise, Result, Runtime, Value, qjs};

use crate::define;

const LIBRARY: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/library.rs"));

thread_local! {
    /// The object of native functions, on which the library leaves its hooks.
    static NATIVE: OnceCell<ManuallyDrop<Persistent<Object<'static>>>> = const { OnceCell::new() };
}

pub fn add_to(native: &Object<'_>) -> Result<()> {
    let _ = NATIVE.with(|slot| slot.set(ManuallyDrop::new(Persistent::save(native.ctx(), native.clone()))));
    define!(native, {
        "library": library,
        "evaluate": evaluate,
        "runModule": run_module,
        "runJobs": |ctx: Ctx<'_>| while ctx.execute_pending_job() {},
        "classOf": class_of,
        "promiseDetails": promise_details,
        "proxyDetails": proxy_details,
    });
    Ok(())
}

pub fn add_hooks(runtime: &Runtime) {
    runtime.set_loader(Hooks, Hooks);
    runtime.set_host_promise_rejection_tracker(Some(Box::new(|ctx, promise, reason, is_handled| {
        // This fails only when the stack is full, and the engine cannot take an exception here.
        if property::<Function>(&ctx, "onRejection")
            .and_then(|hook| hook.call::<_, ()>((promise, reason, is_handled)))
            .is_err()
        {
            ctx.catch();
        }
    })));
}

fn property<'js, T: FromJs<'js>>(ctx: &Ctx<'js>, name: &str) -> Result<T> {
    let native = NATIVE.with(|slot| slot.get().map(|native| Persistent::clone(native))).ok_or(Error::Unknown)?;
    native.restore(ctx)?.get(name)
}

struct Hooks;

impl Resolver for Hooks {
    fn resolve<'js>(
        &mut self,
        ctx: &Ctx<'js>,
        base: &str,
        name: &str,
        with: Option<ImportAttributes<'js>>,
    ) -> Result<String> {
        let kind = with.map(|attributes| attributes.get_type()).transpose()?.flatten();
        property::<Function>(ctx, "resolveModule")?.call((name, base, kind))
    }
}

impl Loader for Hooks {
    fn load<'js>(&mut self, ctx: &Ctx<'js>, name: &str, _: Option<ImportAttributes<'js>>) -> Result<Module<'js>> {
        let List((source, meta)) = property::<Function>(ctx, "loadModule")?.call((name,))?;
        declare(ctx.clone(), name, source, meta)
    }
}

fn declare<'js>(ctx: Ctx<'js>, name: &str, source: String, meta: Object<'js>) -> Result<Module<'js>> {
    // The binding takes a C string. A NUL can only stand in a literal or a comment, where this means the same.
    let module = Module::declare(ctx, name, source.replace('\0', "\\x00"))?;
    let target = module.meta()?;
    for entry in meta.props::<String, Value>() {
        let (key, value) = entry?;
        target.set(key, value)?;
    }
    Ok(module)
}

fn run_module<'js>(ctx: Ctx<'js>, name: String, source: String, meta: Object<'js>) -> Result<Promise<'js>> {
    Ok(declare(ctx, &name, source, meta)?.eval()?.1)
}

/// The function that sets up one module of the library.
pub fn library(ctx: Ctx<'_>, name: String) -> Result<Option<Function<'_>>> {
    let Some((_, bytecode)) = LIBRARY.iter().find(|(known, _)| *known == name) else { return Ok(None) };
    // SAFETY: `build.rs` wrote this bytecode with the same version of the engine.
    let module = unsafe { Module::load(ctx, bytecode)? };
    module.eval()?.0.get("default")
}

/// Runs a sloppy-mode script, and gives the value of its last statement.
fn evaluate(ctx: Ctx<'_>, name: String, source: String) -> Result<Value<'_>> {
    let (name, length, source) = (CString::new(name)?, source.len(), source + "\0");
    // SAFETY: both strings end with the NUL that the engine needs, and the value that it returns is ours to free.
    let value = unsafe {
        let (context, kind) = (ctx.as_raw().as_ptr(), qjs::JS_EVAL_TYPE_GLOBAL as i32);
        Value::from_raw(ctx, qjs::JS_Eval(context, source.as_ptr().cast(), length as _, name.as_ptr(), kind))
    };
    if value.is_exception() { Err(Error::Exception) } else { Ok(value) }
}

/// A number that all objects of one built-in class share, whatever their prototype. It is 0 for other values.
fn class_of(value: Value<'_>) -> u32 {
    // SAFETY: the value is alive, and is only read.
    unsafe { qjs::JS_GetClassID(value.as_raw()) }
}

fn promise_details(promise: Promise<'_>) -> List<(u8, Value<'_>)> {
    let state = match promise.state() {
        PromiseState::Pending => 0,
        PromiseState::Resolved => 1,
        PromiseState::Rejected => 2,
    };
    let ctx = promise.ctx().clone();
    // SAFETY: the promise is alive, and the engine returns a new reference.
    let result =
        unsafe { Value::from_raw(ctx.clone(), qjs::JS_PromiseResult(ctx.as_raw().as_ptr(), promise.as_raw())) };
    List((state, result))
}

fn proxy_details(value: Value<'_>) -> Result<Option<Vec<Value<'_>>>> {
    if !value.is_proxy() {
        return Ok(None);
    }
    let ctx = value.ctx();
    let part = |get: unsafe extern "C" fn(*mut qjs::JSContext, qjs::JSValue) -> qjs::JSValue| {
        // SAFETY: the value is a live proxy, and the engine returns a new reference.
        let part = unsafe { Value::from_raw(ctx.clone(), get(ctx.as_raw().as_ptr(), value.as_raw())) };
        if part.is_exception() { Err(Error::Exception) } else { Ok(part) }
    };
    Ok(Some(vec![part(qjs::JS_GetProxyTarget)?, part(qjs::JS_GetProxyHandler)?]))
}
