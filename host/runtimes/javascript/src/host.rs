//! The host's own interfaces: children, HTTP, file modes and services.

use rquickjs::convert::List;
use rquickjs::{Ctx, Error, IntoJs, Object, Result};

use crate::wasm_skill::runtime::services;
use crate::wasm_skill::skill::process::{self, Command, Input, Output};
use crate::wasm_skill::skill::types::Failure;
use crate::wasm_skill::skill::{context, http, modes};
use crate::{Bytes, define};

type Pairs = Vec<List<(String, String)>>;

pub fn add_to(native: &Object<'_>) -> Result<()> {
    define!(native, {
        "run": run,
        "send": send,
        "which": |name: String| process::which(&name),
        "skillDir": context::skill_dir,
        "getMode": |ctx: Ctx<'_>, path: String| modes::get_mode(&path).map_err(|failure| throw(&ctx, failure)),
        "setMode": |ctx: Ctx<'_>, path: String, mode: u32| {
            modes::set_mode(&path, mode).map_err(|failure| throw(&ctx, failure))
        },
        "ask": |ctx: Ctx<'_>, topic: String, Bytes(payload): Bytes| {
            services::ask(&topic, &payload).map(Bytes).map_err(|failure| throw(&ctx, failure))
        },
    });
    Ok(())
}

/// Throws the pair of the failure's kind and its message.
fn throw(ctx: &Ctx<'_>, failure: Failure) -> Error {
    let pair = match failure {
        Failure::NotFound(message) => ("not-found", message),
        Failure::Refused(message) => ("refused", message),
        Failure::Failed(message) => ("failed", message),
    };
    List(pair).into_js(ctx).map_or_else(|error| error, |pair| ctx.throw(pair))
}

fn tuples(pairs: Pairs) -> Vec<(String, String)> {
    pairs.into_iter().map(|List(pair)| pair).collect()
}

fn run(command: Object<'_>) -> Result<List<(u8, Bytes, Bytes)>> {
    let output = |name: &str| -> Result<Output> {
        Ok(match command.get::<_, String>(name)?.as_str() {
            "inherit" => Output::Inherit,
            "merge" => Output::Merge,
            _ => Output::Capture,
        })
    };
    let finished = process::run(&Command {
        program: command.get("program")?,
        args: command.get("args")?,
        env: Some(tuples(command.get("env")?)),
        cwd: command.get("cwd")?,
        stdin: command.get::<_, Option<Bytes>>("stdin")?.map_or(Input::Inherit, |Bytes(bytes)| Input::Bytes(bytes)),
        stdout: output("stdout")?,
        stderr: output("stderr")?,
    });
    let finished = finished.map_err(|failure| throw(command.ctx(), failure))?;
    Ok(List((finished.status, Bytes(finished.stdout), Bytes(finished.stderr))))
}

fn send(request: Object<'_>) -> Result<List<(u16, String, Pairs, Bytes)>> {
    let response = http::send(&http::Request {
        method: request.get("method")?,
        url: request.get("url")?,
        headers: tuples(request.get("headers")?),
        body: request.get::<_, Bytes>("body")?.0,
        follow_redirects: request.get("followRedirects")?,
        timeout_ms: request.get("timeout")?,
    });
    let response = response.map_err(|failure| throw(request.ctx(), failure))?;
    Ok(List((response.status, response.url, response.headers.into_iter().map(List).collect(), Bytes(response.body))))
}
