//! One request and the head of its answer.

use http::header::{ACCEPT_ENCODING, CONTENT_ENCODING, CONTENT_LENGTH, RANGE};
use http::{HeaderValue, Method};

use super::connect::Destination;
use super::route::Route;
use super::secrets::Secrets;
use super::{Contacts, Network};
use super::{Fault, Request, Response};
use crate::files::Ledger;
use crate::policy::{Endpoint, Grants};

/// What a request needs of the call that makes it.
#[derive(Clone, Copy)]
pub(crate) struct Caller<'a> {
    pub grants: &'a Grants,
    pub network: &'a Network,
    pub ledger: &'a Ledger,
    pub contacts: &'a Contacts,
}

/// Sends `request` if the call's grants allow it. A redirect is an answer like any other.
// The rest of a URL may hold a secret.
#[tracing::instrument(name = "request", skip_all, fields(endpoint = %request.endpoint))]
pub(crate) async fn send(call: Caller<'_>, mut request: Request) -> Result<Response, Fault> {
    // A lookup or a connection takes a file descriptor, and a guest can have many under way.
    let mut connection = call.ledger.budget.open_files.share();
    connection.grow(1)?;
    let route = route(call, &request.endpoint).await?;
    let to = Destination { endpoint: request.endpoint.clone(), route, encrypted: request.url.scheme() == "https" };
    let client = call.network.client(&to)?;
    let as_written = request.clone();

    let mut secrets = Secrets::new(call.grants, &to);
    secrets.withheld(&request).iter().for_each(|refusal| call.ledger.note(refusal, false));
    secrets.reveal(&mut request)?;
    let knows_secrets = secrets.are_shared();
    let scrubber = secrets.scrubber()?;

    call.contacts.note_host(to.endpoint.to_string());
    let answer = client.execute(framed(request)).await.map_err(|error| Fault::of(&to.endpoint, error))?;
    // The client removes this header along with the encodings that it undoes.
    let is_encoded = answer.headers().get_all(CONTENT_ENCODING).iter().any(|name| name != "identity");
    if knows_secrets && is_encoded {
        let reason = "its answer has a Content-Encoding that was not asked for, so it cannot be checked for secrets";
        return Err(Fault::Broken(to.endpoint, reason.into()));
    }
    Ok(Response::new(as_written, answer, scrubber, connection, call.ledger.budget.limits.memory))
}

/// The way to `endpoint`. If the call may not go there, the user is told.
pub(super) async fn route(call: Caller<'_>, endpoint: &Endpoint) -> Result<Route, Fault> {
    call.ledger.check_not_dry_run(|| format!("connect to {endpoint}")).map_err(Fault::Refused)?;
    Route::find(call.network, call.grants, endpoint).await.inspect_err(|fault| {
        if let Fault::Refused(refusal) = fault {
            call.ledger.note(refusal, false);
        }
    })
}

fn framed(request: Request) -> reqwest::Request {
    let Request { method, url, mut headers, body, .. } = request;
    // Sizes and ranges should be those of the bytes that the guest would get.
    if method == Method::HEAD || headers.contains_key(RANGE) {
        headers.insert(ACCEPT_ENCODING, HeaderValue::from_static("identity"));
    }
    if body.is_empty() && [Method::POST, Method::PUT, Method::PATCH].contains(&method) {
        headers.insert(CONTENT_LENGTH, 0.into());
    }
    let mut framed = reqwest::Request::new(method, url);
    *framed.headers_mut() = headers;
    *framed.body_mut() = Some(body.into());
    framed
}
