//! `wasm-skill mcp`: the tool set as an MCP server.

mod capacity;
mod telemetry;

use std::io::IsTerminal;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Context;
use bytesize::ByteSize;
use futures::FutureExt;
use wasm_skill::mcp::{Http, Issuer, Server};
use wasm_skill::{Error, Host, HostBuilder, Policy};

use self::capacity::Capacity;
use self::telemetry::{LogFormat, Telemetry};
use crate::call::interrupted;
use crate::options::{OWN_DATA, Sandbox};
use crate::terminal::note;

/// Not a flag, because every user of a machine can see a command line.
const TOKEN_VARIABLE: &str = "WASM_SKILL_MCP_TOKEN";

/// Long enough for Kubernetes to take a pod out of its service.
const REPLICA_DRAIN: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
pub struct Args {
    /// Serve HTTP instead of stdio. A port alone is on 127.0.0.1. Clients need the token in WASM_SKILL_MCP_TOKEN; if
    /// that is unset, one is made and printed
    #[arg(long, value_name = "[IP:]PORT", num_args = 0..=1, default_missing_value = "8765", value_parser = address)]
    listen: Option<SocketAddr>,
    /// Give each client its own token and workspace, as listed in this JSON file
    #[arg(long, value_name = "FILE", requires = "listen", conflicts_with = "workspace")]
    clients: Option<PathBuf>,
    /// Accept requests for this host name, as behind a proxy
    #[arg(long, value_name = "NAME", requires = "listen")]
    accept_host: Vec<String>,
    /// Accept requests from web pages of this origin, such as https://app.example.com
    #[arg(long, value_name = "ORIGIN", requires = "listen")]
    accept_origin: Vec<String>,
    /// The size of a request [default: 4MiB]
    #[arg(long, value_name = "SIZE", requires = "listen")]
    max_request_size: Option<ByteSize>,
    /// Requests that one token may have under way [default: 64]
    #[arg(long, value_name = "COUNT", requires = "listen", value_parser = clap::value_parser!(u16).range(1..))]
    max_requests: Option<u16>,
    /// Admit the users of this OpenID Connect provider, by the tokens that it signs
    #[arg(long, value_name = "URL", requires_all = ["listen", "oidc_audience", "workspaces"], conflicts_with = "workspace")]
    oidc_issuer: Option<String>,
    /// The audience that those tokens must name
    #[arg(long, value_name = "NAME", requires = "oidc_issuer")]
    oidc_audience: Option<String>,
    /// The folder in which each of those users gets a workspace
    #[arg(long, value_name = "DIR", requires = "oidc_issuer")]
    workspaces: Option<PathBuf>,
    /// Keep conversations in the state folder, so that any server which shares it can serve any request
    #[arg(long, requires = "listen")]
    replica: bool,
    /// Serve Prometheus metrics at /metrics on this other port, with no token
    #[arg(long, value_name = "[IP:]PORT", requires = "listen", value_parser = address)]
    metrics: Option<SocketAddr>,
    /// What goes to stderr. Traces go to OTEL_EXPORTER_OTLP_ENDPOINT, if that is set
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    log_format: LogFormat,
    /// How long to go on serving after SIGTERM, while /readyz fails [default: 0s, or 5s for a replica]
    #[arg(long, value_name = "TIME", requires = "listen", value_parser = humantime::parse_duration)]
    drain: Option<Duration>,
    /// How long calls get to finish after that [default: 5s]
    #[arg(long, value_name = "TIME", requires = "listen", value_parser = humantime::parse_duration)]
    grace: Option<Duration>,
    #[command(flatten)]
    pub sandbox: Sandbox,
    #[command(flatten)]
    capacity: Capacity,
}

impl Args {
    pub fn size(&self, builder: HostBuilder) -> HostBuilder {
        self.capacity.apply(builder, self.has_clients(), self.max_requests)
    }

    pub fn start_telemetry(&self) -> anyhow::Result<Telemetry> {
        Telemetry::start(self.log_format)
    }

    fn has_clients(&self) -> bool {
        self.clients.is_some() || self.oidc_issuer.is_some()
    }

    /// With a token that it has made, if it has.
    async fn admit(&self, server: Server) -> anyhow::Result<(Http, Option<String>)> {
        let issuer = match (&self.oidc_issuer, &self.oidc_audience, &self.workspaces) {
            (Some(url), Some(audience), Some(folder)) => Some(Issuer::discover(url, audience, folder).await?),
            _ => None,
        };
        let invalid = |message: String| Err(Error::Invalid(message).into());
        match (&self.clients, issuer, std::env::var_os(TOKEN_VARIABLE)) {
            (Some(file), issuer, _) => {
                Ok((issuer.into_iter().fold(Http::with_clients(server, file)?, Http::and_issuer), None))
            }
            (None, Some(issuer), _) => Ok((Http::with_issuer(server, issuer), None)),
            _ if self.capacity.is_for_several_clients() => invalid(
                "one token has the whole server; to give clients shares, pass --clients or --oidc-issuer".into(),
            ),
            (None, None, Some(token)) => {
                Ok((Http::with_token(server, &token.to_string_lossy()).context(TOKEN_VARIABLE)?, None))
            }
            _ if self.replica => invalid(format!(
                "replicas must know the same tokens; pass --clients or --oidc-issuer, or set {TOKEN_VARIABLE}"
            )),
            _ => {
                let token = random_token()?;
                Ok((Http::with_token(server, &token)?, Some(token)))
            }
        }
    }
}

pub async fn run(host: &Host, args: Args, usual_roots: bool) -> anyhow::Result<ExitCode> {
    let workspace = args.sandbox.workspace.as_deref();
    let policy = args.sandbox.apply(Policy::new(workspace.unwrap_or(Path::new("."))))?;
    // A client over HTTP may be anywhere.
    let policy = if args.listen.is_none() { policy.local_time_zone().data_owner(OWN_DATA) } else { policy };
    let server = Server::new(host.clone(), policy.clone())
        .implied_workspace(workspace.is_none())
        .root_has_skills(usual_roots)
        .join_traces(telemetry::join_trace);
    // Polled once, so that the handlers are in place before anyone learns that the server is up.
    let mut shutdown = interrupted().map(drop).boxed().shared();
    let _ = (&mut shutdown).now_or_never();
    let Some(address) = args.listen else {
        if std::io::stdin().is_terminal() {
            note("waiting for an MCP client on stdin; this command belongs in your agent's MCP configuration");
        }
        server.serve_stdio(shutdown).await?;
        return Ok(ExitCode::SUCCESS);
    };

    // Nothing announces a server that is about to fail.
    host.session(policy).build()?;
    let (mut http, new_token) = args.admit(server).await?;
    http = args.accept_host.iter().try_fold(http, |http, name| http.accept_host(name))?;
    http = args.accept_origin.iter().try_fold(http, |http, origin| http.accept_origin(origin))?;
    http = args.max_request_size.into_iter().fold(http, |http, size| http.max_request_bytes(size.0));
    http = args.max_requests.into_iter().fold(http, Http::max_requests);
    http = args.drain.or(args.replica.then_some(REPLICA_DRAIN)).into_iter().fold(http, Http::drain);
    http = args.grace.into_iter().fold(http.replica(args.replica), Http::grace);

    allow_many_files();
    let listener = bind(address, "--listen")?;
    if let Some(address) = args.metrics {
        let listener = bind(address, "--metrics")?;
        note(format_args!("metrics are at http://{}/metrics", listener.local_addr()?));
        http = http.metrics(listener);
    }
    if !address.ip().is_loopback() {
        note("warning: other machines can connect, and nothing is encrypted; put a TLS proxy in front");
    }
    if let Some(token) = new_token {
        note(format_args!("set {TOKEN_VARIABLE} to keep one token; this run's is {token}"));
    }
    note(format_args!("listening on http://{}/mcp", listener.local_addr()?));
    http.serve(listener, shutdown).await?;
    Ok(ExitCode::SUCCESS)
}

fn bind(address: SocketAddr, flag: &str) -> Result<TcpListener, Error> {
    TcpListener::bind(address)
        .map_err(|error| Error::Host(format!("cannot listen on {address}: {error}; give {flag} another port")))
}

/// The usual soft limit of 1,024 would be spent on connections alone.
fn allow_many_files() {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
        let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
        let wanted = maximum.unwrap_or(u64::MAX).min(1 << 16);
        let _ = setrlimit(Resource::Nofile, Rlimit { current: current.map(|now| now.max(wanted)), maximum });
    }
}

fn random_token() -> Result<String, Error> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).map_err(|error| Error::Host(format!("cannot make a token: {error}")))?;
    Ok(bytes.iter().map(|byte| format!("{byte:02x}")).collect())
}

fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let port = text.strip_prefix("localhost:").or(text.strip_prefix(':')).unwrap_or(text).parse::<u16>();
    let address = port.map(|port| (Ipv4Addr::LOCALHOST, port).into()).or_else(|_| text.parse());
    address.map_err(|_| "give a port, or an IP address and a port, such as 127.0.0.1:8765")
}
