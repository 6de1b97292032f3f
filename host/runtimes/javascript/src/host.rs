//! The host's own interfaces: HTTP, file modes and services.

use rquickjs::convert::List;
use rquickjs::{Ctx, Error, IntoJs, Object, Result};

use crate::wasm_skill::runtime::{requests, services};
use crate::wasm_skill::skill0_1_0::types::Failure;
use crate::wasm_skill::skill0_1_0::{context, http, modes, process};
use crate::{Bytes, define};

type Pairs = Vec<List<(String, String)>>;

pub fn add_to(native: &Object<'_>) -> Result<()> {
    define!(native, {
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

pub fn throw(ctx: &Ctx<'_>, failure: Failure) -> Error {
    cause(failure).into_js(ctx).map_or_else(|error| error, |pair| ctx.throw(pair))
}

pub fn tuples<A, B>(pairs: Vec<List<(A, B)>>) -> Vec<(A, B)> {
    pairs.into_iter().map(|List(pair)| pair).collect()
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

fn next_response() -> Option<Ended> {
    Some(List(match requests::next(0)? {
        (id, Ok(http::Response { status, url, headers, body })) => {
            (id, Some(List((status, url, headers.into_iter().map(List).collect(), Bytes(body)))), None)
        }
        (id, Err(failure)) => (id, None, Some(cause(failure))),
    }))
}
