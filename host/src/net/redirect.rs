//! Following redirects. Each hop is a new request, under the same checks as the first.

use http::Method;
use http::header::{AUTHORIZATION, CONTENT_ENCODING, CONTENT_LANGUAGE, CONTENT_TYPE, COOKIE, LOCATION};

use super::Caller;
use super::{Fault, Request, Response, send};

const MAX_REDIRECTS: usize = 10;

/// Like [`send`], but gives the answer at the end of any redirects.
pub(crate) async fn follow(call: Caller<'_>, mut request: Request) -> Result<Response, Fault> {
    for _ in 0..=MAX_REDIRECTS {
        let response = send(call, request.clone()).await?;
        let status = response.status.as_u16();
        // Already scrubbed, so a secret in it is a placeholder again and goes only where it may.
        let location = response.headers.get(LOCATION).filter(|_| matches!(status, 301..=303 | 307 | 308));
        let Some(location) = location else { return Ok(response) };
        let url = request.url.join(&String::from_utf8_lossy(location.as_bytes())).map_err(|error| {
            Fault::Broken(request.endpoint.clone(), format!("it redirects to something that is not a URL ({error})"))
        })?;
        if url.origin() != request.url.origin() {
            request.headers.remove(AUTHORIZATION);
            request.headers.remove(COOKIE);
        }
        if (status == 303 && request.method != Method::HEAD) || (status < 303 && request.method == Method::POST) {
            request.method = Method::GET;
            request.body.clear();
            for name in [CONTENT_ENCODING, CONTENT_LANGUAGE, CONTENT_TYPE] {
                request.headers.remove(name);
            }
        }
        request.go_to(url)?;
    }
    Err(Fault::Broken(request.endpoint, format!("there were more than {MAX_REDIRECTS} redirects")))
}
