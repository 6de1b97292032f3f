//! The host's own interfaces: children, HTTP, file modes and services.

use rquickjs::convert::List;
use rquickjs::{Ctx, Error, IntoJs, Object, Result};

use crate::wasm_skill::runtime::{requests, services};
use crate::wasm_skill::skill::process::{self, Command, Input, Output};
use crate::wasm_skill::skill::types::Failure;
use crate::wasm_skill::skill::{context, http, modes};
use crate::{Bytes, define};

type Pairs = Vec<List<(String, String)>>;

pub fn add_to(native: &Object<'_>) -> Result<()> {
    define!(native, {
        "run": run,
        "startRequest": start_request,
        "nextResponse": next_response,
        "cancelRequest": requests::cancel,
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

/// The failure's kind and its message.
fn cause(failure: Failure) -> Cause {
    List(match failure {
        Failure::NotFound(message) => ("not-found", message),
        Failure::Refused(message) => ("refused", message),
        Failure::Failed(message) => ("failed", message),
    })
}

fn throw(ctx: &Ctx<'_>, failure: Failure) -> Error {
    cause(failure).into_js(ctx).map_or_else(|error| error, |pair| ctx.throw(pair))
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

fn start_request(request: Object<'_>) -> Result<u32> {
    Ok(requests::start(&http::Request {
        method: request.get("method")?,
        url: request.get("url")?,
        headers: tuples(request.get("headers")?),
        body: request.get::<_, Bytes>("body")?.0,
        follow_redirects: request.get("followRedirects")?,
        timeout_ms: None,
    }))
}

type Response = List<(u16, String, Pairs, Bytes)>;
type Cause = List<(&'static str, String)>;
type Ended = List<(u32, Option<Response>, Option<Cause>)>;

fn next_response(milliseconds: f64) -> Option<Ended> {
    Some(List(match requests::next(milliseconds.ceil() as u32)? {
        (id, Ok(http::Response { status, url, headers, body })) => {
            (id, Some(List((status, url, headers.into_iter().map(List).collect(), Bytes(body)))), None)
        }
        (id, Err(failure)) => (id, None, Some(cause(failure))),
    }))
}
