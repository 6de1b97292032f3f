//! The sandbox's `node`: QuickJS, and the few native functions on which `lib` builds Node's modules.
//!
//! `lib/internal/native.d.ts` describes those functions. They hold no authority of their own: the host checks every call.

mod codecs;
mod engine;
mod files;
mod host;
mod processes;
mod stdio;
mod zone;

use rquickjs::convert::List;
use rquickjs::{CatchResultExt, Context, Ctx, FromJs, Function, IntoJs, Object, Result, Runtime, TypedArray, Value};

wit_bindgen::generate!({
    path: ["../../../wit", "../../../wit/0.2.0", "../../../wit/locks", "../wit"],
    world: "wasm-skill:runtime/interpreter",
    generate_all,
});

/// About as many nested calls as Node allows, and less than the stack that `build.rs` asks for.
const STACK_BYTES: usize = 3 << 20;

/// Most scripts end before they have allocated this much, and so never pay for a search for cycles.
const FIRST_COLLECTION_BYTES: usize = 8 << 20;

/// Adds Rust functions to a JavaScript object.
macro_rules! define {
    ($object:expr, { $($name:literal: $function:expr),* $(,)? }) => {
        $($object.set($name, rquickjs::Function::new($object.ctx().clone(), $function)?)?;)*
    };
}
use define;

pub struct JavaScript;
#[cfg(target_family = "wasm")]
export!(JavaScript);

impl Guest for JavaScript {
    fn interpret(args: Vec<String>, env: Vec<(String, String)>, cwd: String) -> u8 {
        run(args, env, cwd).unwrap_or_else(|cause| {
            eprintln!("node: {cause}");
            1
        })
    }
}

fn run(args: Vec<String>, env: Vec<(String, String)>, cwd: String) -> std::result::Result<u8, String> {
    let runtime = Runtime::new().map_err(|error| error.to_string())?;
    runtime.set_max_stack_size(STACK_BYTES);
    runtime.set_gc_threshold(FIRST_COLLECTION_BYTES);
    engine::add_hooks(&runtime);
    let context = Context::full(&runtime).map_err(|error| error.to_string())?;
    let status = context.with(|ctx| boot(&ctx, args, env, cwd).catch(&ctx).map_err(|error| error.to_string()));
    // The instance is thrown away whole.
    std::mem::forget((context, runtime));
    status
}

fn boot(ctx: &Ctx<'_>, args: Vec<String>, env: Vec<(String, String)>, cwd: String) -> Result<u8> {
    let native = Object::new(ctx.clone())?;
    native.set("args", args)?;
    native.set("env", env.into_iter().map(List).collect::<Vec<_>>())?;
    native.set("cwd", cwd)?;
    codecs::add_to(&native)?;
    engine::add_to(&native)?;
    files::add_to(&native)?;
    host::add_to(&native)?;
    processes::add_to(&native)?;
    stdio::add_to(&native)?;
    zone::add_to(&native)?;
    let boot: Option<Function> = engine::library(ctx.clone(), "boot".into())?;
    boot.ok_or_else(|| throw(ctx, "this build has no library: build it through cargo.sh"))?.call((native,))
}

/// Throws `name` itself, which costs far less than an `Error`. The library makes Node's errors of these.
fn throw(ctx: &Ctx<'_>, name: &str) -> rquickjs::Error {
    name.into_js(ctx).map_or_else(|error| error, |name| ctx.throw(name))
}

/// A `Uint8Array`.
struct Bytes(Vec<u8>);

impl<'js> FromJs<'js> for Bytes {
    fn from_js(ctx: &Ctx<'js>, value: Value<'js>) -> Result<Self> {
        let array = TypedArray::<u8>::from_js(ctx, value)?;
        // SAFETY: no JavaScript runs, and so none can detach the buffer, before the bytes are copied.
        Ok(Self(unsafe { array.as_bytes() }.unwrap_or_default().to_vec()))
    }
}

impl<'js> IntoJs<'js> for Bytes {
    fn into_js(self, ctx: &Ctx<'js>) -> Result<Value<'js>> {
        TypedArray::<u8>::new_copy(ctx.clone(), self.0).map(TypedArray::into_value)
    }
}
