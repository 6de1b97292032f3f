//! Requests through plain `wasi:http`, as a stranger's component makes them.

use std::error::Error;
use std::io::{self, Write};

use guest_probe::Step;
use wasip2::http::outgoing_handler::handle;
use wasip2::http::types::{
    Fields, FutureIncomingResponse, IncomingResponse, Method, OutgoingBody, OutgoingRequest, RequestOptions, Scheme,
};

use crate::Options;

pub fn request(method: &str, url: &str, options: &Options) -> Step {
    let response = wait(&start(method, url, options)?)?;
    println!("status {}", response.status());
    for (name, value) in response.headers().entries() {
        println!("< {name}: {}", String::from_utf8(value)?);
    }
    let body = response.consume().map_err(|()| "no body")?;
    io::copy(&mut body.stream().map_err(|()| "no stream")?, &mut io::stdout())?;
    Ok(())
}

/// Holds `count` answers open at once.
pub fn many(count: u32, url: &str) -> Step {
    (0..count).map(|_| wait(&start("GET", url, &Options::default())?)).collect::<Result<Vec<_>, _>>().map(drop)
}

fn start(method: &str, url: &str, options: &Options) -> Result<FutureIncomingResponse, Box<dyn Error>> {
    let (scheme, rest) = url.split_once("://").ok_or("no scheme")?;
    let (authority, path) = rest.split_at(rest.find('/').ok_or("no path")?);
    let headers: Vec<_> = options.headers.iter().map(|&(name, value)| (name.into(), value.into())).collect();
    let request = OutgoingRequest::new(Fields::from_list(&headers)?);
    request.set_method(&Method::Other(method.into())).map_err(|()| "bad method")?;
    request.set_scheme(Some(&Scheme::Other(scheme.into()))).map_err(|()| "bad scheme")?;
    request.set_authority(Some(authority)).map_err(|()| "bad authority")?;
    request.set_path_with_query(Some(path)).map_err(|()| "bad path")?;
    let patience = RequestOptions::new();
    patience.set_first_byte_timeout(options.timeout.map(|time| time.as_nanos() as u64)).map_err(|()| "bad timeout")?;
    let body = request.body().map_err(|()| "no body")?;
    let answer = handle(request, Some(patience))?;
    body.write().map_err(|()| "no stream")?.write_all(options.body.as_bytes())?;
    OutgoingBody::finish(body, None)?;
    Ok(answer)
}

fn wait(answer: &FutureIncomingResponse) -> Result<IncomingResponse, Box<dyn Error>> {
    answer.subscribe().block();
    Ok(answer.get().ok_or("not ready")?.map_err(|()| "taken")??)
}
