//! Starts a server, or reaches one over HTTP.

use std::collections::HashMap;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use http::{HeaderName, HeaderValue};
use rmcp::model::{ClientCapabilities, ClientConfig, ProtocolVersion};
use rmcp::service::{ClientInitializeError, ClientLifecycleMode, ClientServiceExt, RunningService};
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::transport::{DynamicTransportError, IntoTransport, StreamableHttpClientTransport, TokioChildProcess};
use rmcp::{RoleClient, ServiceError};
use tokio::io::AsyncReadExt;
use tokio::process::{ChildStderr, Command};
use url::Url;

use super::entry::{ServerEntry, Settings, expand};
use crate::Host;

const KEPT_STDERR_BYTES: usize = 2000;

pub(super) type Service = RunningService<RoleClient, ClientConfig>;

pub(super) async fn open(host: &Host, workspace: Option<&Path>, entry: &ServerEntry) -> Result<Service, String> {
    let settings = &entry.settings;
    match (settings.transport.as_deref(), &settings.command, &settings.url) {
        (None | Some("stdio"), Some(command), None) => {
            // An old server exits at the new greeting.
            let start = |lifecycle| start(host, workspace, entry, command, lifecycle);
            match start(either_handshake()).await {
                Err(_) => start(ClientLifecycleMode::Initialize).await,
                started => started,
            }
        }
        (None | Some("http" | "streamable-http"), None, Some(url)) => reach(settings, url).await,
        (Some("sse"), ..) => Err("the old SSE transport is not supported; use the server's streamable HTTP URL".into()),
        _ => Err("give it either a `command` (type stdio) or a `url` (type http)".into()),
    }
}

async fn start(
    host: &Host,
    workspace: Option<&Path>,
    entry: &ServerEntry,
    program: &str,
    lifecycle: ClientLifecycleMode,
) -> Result<Service, String> {
    let command = super::program::command(host, workspace, entry, program);
    let command = command.map_err(|error| format!("cannot start {program:?}: {error}"))?;
    let folder = command.get_current_dir().map(Path::to_owned).unwrap_or_default();
    let started = TokioChildProcess::builder(Command::from(command)).stderr(Stdio::piped()).spawn();
    let (child, stderr) =
        started.map_err(|error| format!("cannot start {program:?} in {}: {error}", folder.display()))?;
    let last_words = tokio::spawn(tail(stderr));
    match greet(child, lifecycle).await {
        Ok(service) => Ok(service),
        Err(problem) => match tokio::time::timeout(Duration::from_secs(5), last_words).await {
            Ok(Ok(said)) if !said.is_empty() => Err(format!("{problem}; it said:\n{said}")),
            _ => Err(problem),
        },
    }
}

/// Reads to the end, so that the server never waits on a full pipe.
async fn tail(stderr: Option<ChildStderr>) -> String {
    let Some(mut stderr) = stderr else { return String::new() };
    let mut kept = Vec::with_capacity(4 * KEPT_STDERR_BYTES);
    while stderr.read_buf(&mut kept).await.is_ok_and(|count| count > 0) {
        kept.drain(..kept.len().saturating_sub(KEPT_STDERR_BYTES));
    }
    String::from_utf8_lossy(&kept).trim().to_owned()
}

async fn reach(settings: &Settings, url: &str) -> Result<Service, String> {
    let mut headers = HashMap::new();
    for (name, value) in &settings.headers {
        let invalid = || format!("the header {name:?} has a character that HTTP forbids");
        let mut value = HeaderValue::try_from(expand(value)?).map_err(|_| invalid())?;
        value.set_sensitive(true);
        headers.insert(HeaderName::try_from(name).map_err(|_| invalid())?, value);
    }
    let url = Url::parse(&expand(url)?).map_err(|error| format!("{url:?} is not a URL: {error}"))?;
    // A redirect would take the headers to a host that nobody approved.
    let client = crate::tls::client_builder().redirect(reqwest::redirect::Policy::none());
    let client = if crate::tls::is_loopback(&url) { client.no_proxy() } else { client }.build();
    let config = StreamableHttpClientTransportConfig::with_uri(url.as_str()).custom_headers(headers);
    let transport = StreamableHttpClientTransport::with_client(client.map_err(|error| error.to_string())?, config);
    greet(transport, either_handshake()).await
}

fn either_handshake() -> ClientLifecycleMode {
    ClientLifecycleMode::Auto {
        preferred_versions: vec![ProtocolVersion::LATEST],
        legacy_version: Some(ProtocolVersion::LATEST_WITH_INITIALIZE),
    }
}

async fn greet<E, A>(
    transport: impl IntoTransport<RoleClient, E, A>,
    lifecycle: ClientLifecycleMode,
) -> Result<Service, String>
where
    E: std::error::Error + Send + Sync + 'static,
{
    let mut config = ClientConfig::new(ClientCapabilities::default(), crate::mcp::implementation());
    if matches!(lifecycle, ClientLifecycleMode::Initialize) {
        config.protocol_version = ProtocolVersion::LATEST_WITH_INITIALIZE;
    }
    config.serve_with_lifecycle(transport, lifecycle).await.map_err(explain)
}

fn explain(error: ClientInitializeError) -> String {
    match error {
        _ if error.is_authorization_required() => "it wants a valid token; set one in `headers`".into(),
        ClientInitializeError::LegacyFallbackFailed { fallback, .. } => explain(*fallback),
        ClientInitializeError::ConnectionClosed(_) => "it closed the connection".into(),
        ClientInitializeError::TransportError { error, .. } => describe_transport(&error),
        error => error.to_string(),
    }
}

pub(super) fn describe(error: ServiceError) -> String {
    match error {
        ServiceError::TransportSend(error) => describe_transport(&error),
        ServiceError::TransportClosed => "it closed the connection".into(),
        error => error.to_string(),
    }
}

/// Without the URL, which may hold a key, and without the rest of a web page.
fn describe_transport(error: &DynamicTransportError) -> String {
    let message = error.error.to_string();
    let line = message.lines().next().unwrap_or_default();
    line.split_once(" for url (").map_or(line, |(cause, _)| cause).to_owned()
}
