//! The HTTP proxy that is a confined program's only way out.
//!
//! It makes no raw tunnel. It answers TLS itself, and each request inside goes through [`send`] like a guest's.

use std::error::Error as _;
use std::io;
use std::time::Duration;

use bytes::Bytes;
use futures::stream::{FuturesUnordered, StreamExt, TryStreamExt};
use http::header::CONNECTION;
use http::uri::Authority as HostAndPort;
use http::{Method, StatusCode};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full, StreamBody};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::upgrade::OnUpgrade;
use hyper_util::rt::{TokioIo, TokioTimer};
use parking_lot::Mutex;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;

use super::exchange::route;
use super::{Authority, Caller, Fault, Request, send};
use crate::policy::Refusal;

/// Further connections wait their turn.
const MAX_CONNECTIONS: usize = 64;
/// So that a client's idle connections make room for those that wait.
const IDLE_TIME: Duration = Duration::from_secs(5);
const BUFFER_BYTES: usize = 128 << 10;
const TLS_HANDSHAKE: u8 = 0x16;

type Answer = http::Response<UnsyncBoxBody<Bytes, Fault>>;

/// Serves `listener` until the future is dropped.
pub(crate) async fn serve(call: Caller<'_>, authority: &Authority, listener: TcpListener) -> io::Error {
    let mut connections = FuturesUnordered::new();
    loop {
        tokio::select! {
            accepted = listener.accept(), if connections.len() < MAX_CONNECTIONS => match accepted {
                Ok((stream, _)) => connections.push(connection(call, authority, stream)),
                Err(error) if error.kind() == io::ErrorKind::ConnectionAborted => {}
                Err(error) => return error,
            },
            // The program sees its own connection break.
            Some(_) = connections.next() => {}
        }
    }
}

async fn connection(call: Caller<'_>, authority: &Authority, stream: TcpStream) -> io::Result<()> {
    let tunnel: Mutex<Option<(HostAndPort, OnUpgrade)>> = Mutex::default();
    let service = service_fn(|mut request: http::Request<Incoming>| {
        let tunnel = &tunnel;
        async move {
            let Some(to) = request.uri().authority().cloned().filter(|_| request.method() == Method::CONNECT) else {
                let url = request.uri().to_string();
                return forward(call, url, request).await;
            };
            let allowed = async { route(call, &Request::new("GET", &format!("https://{to}"), &[])?.endpoint).await };
            if let Err(fault) = allowed.await {
                return Ok(plain(StatusCode::FORBIDDEN, fault.to_string()));
            }
            *tunnel.lock() = Some((to, hyper::upgrade::on(&mut request)));
            Ok(plain(StatusCode::OK, String::new()))
        }
    });
    server()
        .serve_connection(TokioIo::new(stream), service)
        .with_upgrades()
        .await
        .map_err(|error| broken(call, error))?;

    let Some((to, upgrade)) = tunnel.into_inner() else { return Ok(()) };
    let mut stream = BufReader::new(TokioIo::new(upgrade.await.map_err(io::Error::other)?));
    if stream.fill_buf().await?.first() != Some(&TLS_HANDSHAKE) {
        return inside(call, &format!("http://{to}"), stream).await;
    }
    let acceptor = TlsAcceptor::from(authority.server_for(to.host().trim_matches(['[', ']']))?);
    let stream = acceptor.accept(stream).await.inspect_err(|_| {
        let reason = "the program did not accept the sandbox's certificate; have it trust the file in SSL_CERT_FILE";
        call.ledger.note(&Refusal::new(format!("connect to {to}"), reason, None), true);
    })?;
    inside(call, &format!("https://{to}"), stream).await
}

/// Serves the requests in a tunnel to `origin`.
async fn inside(call: Caller<'_>, origin: &str, stream: impl AsyncRead + AsyncWrite + Unpin) -> io::Result<()> {
    let service = service_fn(|request: http::Request<Incoming>| {
        let target = request.uri().path_and_query().map_or("/", |target| target.as_str());
        forward(call, format!("{origin}/{}", target.strip_prefix('/').unwrap_or(target)), request)
    });
    server().serve_connection(TokioIo::new(stream), service).await.map_err(|error| {
        if error.is_parse() {
            let reason = "only HTTP/1.1 and HTTPS leave the sandbox";
            call.ledger.note(&Refusal::new(format!("connect to {origin}"), reason, None), false);
        }
        broken(call, error)
    })
}

/// The program sees only that its connection has closed, so the user is told why.
fn broken(call: Caller<'_>, error: hyper::Error) -> io::Error {
    match error.source().and_then(|cause| cause.downcast_ref()) {
        None | Some(Fault::Refused(_)) => {}
        Some(fault) => call.ledger.note(&Refusal::new("complete a request", fault.to_string(), None), false),
    }
    io::Error::other(error)
}

fn server() -> http1::Builder {
    let mut builder = http1::Builder::new();
    builder.max_buf_size(BUFFER_BYTES).auto_date_header(false).timer(TokioTimer::new()).header_read_timeout(IDLE_TIME);
    builder
}

/// An error closes the connection, so that the program cannot take a refusal for the server's own answer.
async fn forward(call: Caller<'_>, url: String, request: http::Request<Incoming>) -> Result<Answer, Fault> {
    let (head, mut source) = request.into_parts();
    let headers: Vec<_> = head.headers.iter().map(|(name, value)| (name.as_str(), value.as_bytes())).collect();
    let mut request = Request::new(head.method.as_str(), &url, &headers)?;
    let (mut body, mut held) = (Vec::new(), call.ledger.budget.memory.share());
    while let Some(frame) = source.frame().await {
        let frame = frame.map_err(|error| Fault::Broken(request.endpoint.clone(), error.to_string()))?;
        let bytes = frame.into_data().unwrap_or_default();
        held.grow(bytes.len() as u64)?;
        body.extend_from_slice(&bytes);
    }
    request.body = body.into();

    let mut response = send(call, request).await?;
    let mut answer = http::Response::new(());
    *answer.status_mut() = response.status;
    *answer.headers_mut() = std::mem::take(&mut response.headers);
    answer.headers_mut().remove(CONNECTION);
    let parts = futures::stream::try_unfold(response, |mut response| async {
        Ok(response.part().await?.map(|part| (part, response)))
    });
    Ok(answer.map(|()| StreamBody::new(parts.map_ok(http_body::Frame::data)).boxed_unsync()))
}

fn plain(status: StatusCode, text: String) -> Answer {
    let mut answer = http::Response::new(Full::from(text).map_err(|never| match never {}).boxed_unsync());
    *answer.status_mut() = status;
    answer
}
