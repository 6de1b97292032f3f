//! Outgoing `wasi:http`. The stock implementation keeps the resources, and hands each request to `net`.

use std::sync::Arc;
use std::time::Duration;

use futures::TryStreamExt;
use http_body_util::{BodyExt, StreamBody};
use wasmtime::StoreContextMut;
use wasmtime::component::{Linker, Resource};
use wasmtime_wasi_http::p2::bindings::http::types::{HostOutgoingRequest, Method, OutgoingRequest};
use wasmtime_wasi_http::{Error, RequestOptions, WasiBody, WasiHttpCtx, WasiHttpCtxView, WasiHttpHooks, WasiHttpView};

use super::{Guest, Occupant};
use crate::net::{self, Fault};
use crate::policy::Stop;
use crate::sandbox::Call;

// No meter counts what these resources hold in the host, so each is kept small, and there are few.
const MAX_HANDLES: usize = 2048;
const MAX_FIELD_BYTES: usize = 64 << 10;
const MAX_WRITE_BYTES: usize = 64 << 10;
const MAX_METHOD_BYTES: usize = 64;

type Done = Box<dyn Future<Output = Result<(), Error>> + Send>;

pub(super) struct WasiHttp {
    context: WasiHttpCtx,
    sender: Sender,
}

impl WasiHttp {
    pub fn new(call: Arc<Call>) -> Self {
        let mut context = WasiHttpCtx::new();
        context.set_field_size_limit(MAX_FIELD_BYTES);
        Self { context, sender: Sender(call) }
    }
}

impl WasiHttpView for Guest {
    fn http(&mut self) -> WasiHttpCtxView<'_> {
        self.table.set_max_capacity(MAX_HANDLES);
        WasiHttpCtxView { ctx: &mut self.http.context, hooks: &mut self.http.sender, table: &mut self.table }
    }
}

/// `linker` must allow shadowing.
pub(super) fn add_to_linker(linker: &mut Linker<Occupant>) -> wasmtime::Result<()> {
    wasmtime_wasi_http::p2::add_only_http_to_linker_async(linker)?;
    // The stock function keeps a method of any length.
    let set_method = |mut store: StoreContextMut<Occupant>, (request, method): (Resource<OutgoingRequest>, Method)| {
        if matches!(&method, Method::Other(name) if name.len() > MAX_METHOD_BYTES) {
            return Ok((Err(()),));
        }
        Ok((store.data_mut().http().set_method(request, method)?,))
    };
    linker.instance("wasi:http/types@0.2.12")?.func_wrap("[method]outgoing-request.set-method", set_method)
}

struct Sender(Arc<Call>);

impl WasiHttpHooks for Sender {
    fn send_request(
        &mut self,
        request: http::Request<WasiBody>,
        options: Option<RequestOptions>,
        _response_read: Done,
    ) -> Box<dyn Future<Output = Result<(http::Response<WasiBody>, Done), Error>> + Send> {
        let call = self.0.clone();
        Box::new(async move {
            let response = exchange(&call, request, options.unwrap_or_default()).await?;
            Ok((response, Box::new(std::future::ready(Ok(()))) as Done))
        })
    }

    fn p2_outgoing_body_chunk_size(&mut self) -> usize {
        MAX_WRITE_BYTES
    }
}

async fn exchange(
    call: &Call,
    request: http::Request<WasiBody>,
    options: RequestOptions,
) -> Result<http::Response<WasiBody>, Error> {
    let (head, mut source) = request.into_parts();
    let headers: Vec<_> = head.headers.iter().map(|(name, value)| (name.as_str(), value.as_bytes())).collect();
    let mut request = net::Request::new(head.method.as_str(), &head.uri.to_string(), &headers).map_err(code)?;
    // Sent whole and with its length, as many servers take no chunked body.
    let (mut body, mut held) = (Vec::new(), call.budget.memory.share());
    while let Some(frame) = source.frame().await {
        let bytes = frame?.into_data().unwrap_or_default();
        held.grow(bytes.len() as u64).map_err(|_| Error::HttpRequestBodySize(None))?;
        body.extend_from_slice(&bytes);
    }
    request.body = body.into();

    let to_connect = options.connect_timeout.unwrap_or_default();
    let patience = options.first_byte_timeout.map(|to_answer| to_answer.saturating_add(to_connect));
    let mut answer = within(patience, net::send(call.as_caller(), request)).await?;
    let mut response = http::Response::new(());
    *response.status_mut() = answer.status;
    *response.headers_mut() = std::mem::take(&mut answer.headers);
    let parts = futures::stream::try_unfold(answer, move |mut answer| async move {
        let part = within(options.between_bytes_timeout, answer.part()).await?;
        Ok::<_, Error>(part.map(|part| (part, answer)))
    });
    Ok(response.map(|()| StreamBody::new(parts.map_ok(http_body::Frame::data)).boxed_unsync()))
}

async fn within<T>(patience: Option<Duration>, work: impl Future<Output = Result<T, Fault>>) -> Result<T, Error> {
    let result = tokio::time::timeout(patience.unwrap_or(Duration::MAX), work).await;
    result.unwrap_or(Err(Fault::TimedOut)).map_err(code)
}

fn code(fault: Fault) -> Error {
    match fault {
        Fault::Refused(_) => Error::HttpRequestDenied,
        Fault::Stopped(Stop::OpenFiles(_)) => Error::ConnectionLimitReached,
        Fault::Stopped(_) => Error::HttpResponseBodySize(None),
        Fault::Lookup(_, cause) => Error::DnsError { rcode: Some(cause), info_code: None },
        Fault::TimedOut => Error::ConnectionReadTimeout,
        Fault::Invalid(_) | Fault::Connect(..) | Fault::Broken(..) => Error::InternalError(Some(fault.to_string())),
    }
}
