//! `wasm-skill mcp`: the tool set as an MCP server.

use std::io::IsTerminal;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context;
use bytesize::ByteSize;
use futures::FutureExt;
use wasm_skill::mcp::{Http, Server};
use wasm_skill::{Error, Host, Policy};

use crate::call::interrupted;
use crate::options::{OWN_DATA, Sandbox};
use crate::terminal::note;

/// Not a flag, because every user of a machine can see a command line.
const TOKEN_VARIABLE: &str = "WASM_SKILL_MCP_TOKEN";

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
    #[command(flatten)]
    pub sandbox: Sandbox,
}

pub async fn run(host: &Host, args: Args, usual_roots: bool) -> anyhow::Result<ExitCode> {
    let workspace = args.sandbox.workspace.as_deref();
    let policy = args.sandbox.apply(Policy::new(workspace.unwrap_or(Path::new("."))))?;
    // A client over HTTP may be anywhere.
    let policy = if args.listen.is_none() { policy.local_time_zone().data_owner(OWN_DATA) } else { policy };
    let server =
        Server::new(host.clone(), policy.clone()).implied_workspace(workspace.is_none()).root_has_skills(usual_roots);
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
    let (mut http, new_token) = match (&args.clients, std::env::var_os(TOKEN_VARIABLE)) {
        (Some(file), _) => (Http::with_clients(server, file)?, None),
        (None, Some(token)) => (Http::with_token(server, &token.to_string_lossy()).context(TOKEN_VARIABLE)?, None),
        (None, None) => {
            let token = random_token()?;
            (Http::with_token(server, &token)?, Some(token))
        }
    };
    http = args.accept_host.iter().try_fold(http, |http, name| http.accept_host(name))?;
    http = args.accept_origin.iter().try_fold(http, |http, origin| http.accept_origin(origin))?;
    http = args.max_request_size.into_iter().fold(http, |http, size| http.max_request_bytes(size.0));
    http = args.max_requests.into_iter().fold(http, Http::max_requests);

    let listener = TcpListener::bind(address)
        .map_err(|error| Error::Host(format!("cannot listen on {address}: {error}; give --listen another port")))?;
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
