//! A web service in which each user has a workspace, the tool set, and one tool of the service's own.
//!
//! `cargo run --example web_service -- WORKSPACES USER...` prints a token for each user. Then:
//!
//! ```sh
//! curl localhost:8080/tools -H "Authorization: Bearer $TOKEN"
//! curl localhost:8080/tools/account -H "Authorization: Bearer $TOKEN" --json '{}'
//! ```

use std::collections::HashMap;
use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::{FromRequestParts, Path};
use axum::http::{StatusCode, header, request};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde_json::{Value, json};
use wasm_skill::{Host, Limits, Policy, Tool, ToolDefinition, ToolOutput, Tools};

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let mut args = std::env::args().skip(1);
    let workspaces = args.next().ok_or("usage: web_service WORKSPACES USER...")?;
    // One host for the process: its users share compiled code, and nothing else.
    let host = Host::builder().skill_root("skills").build()?;
    let mut users = Users::default();
    for name in args {
        println!("{name}: {}", users.add(&host, workspaces.as_ref(), &name)?);
    }
    Ok(axum::serve(tokio::net::TcpListener::bind("127.0.0.1:8080").await?, users.router()).await?)
}

/// Each user's tools, by the hash of their token. A real service has its own log-in here.
#[derive(Default)]
pub struct Users(HashMap<blake3::Hash, Tools>);

impl Users {
    /// Gives a user a workspace below `workspaces`, and returns their token.
    pub fn add(&mut self, host: &Host, workspaces: &std::path::Path, name: &str) -> Result<String, Box<dyn Error>> {
        if name.is_empty() || !name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit()) {
            return Err(format!("{name:?} names a folder, so keep to a-z and 0-9").into());
        }
        let workspace = workspaces.join(name);
        std::fs::create_dir_all(&workspace)?;
        let mut limits = Limits::default();
        limits.time = Duration::from_secs(30);
        limits.written = 64 << 20;
        // Every user finds their files at the same path.
        let policy = Policy::new(workspace).workspace_at("/workspace").limits(limits);
        let tools = Tools::new(host.session(policy).build()?).with_tool(Account { user: name.into() })?;

        let mut secret = [0; 32];
        getrandom::fill(&mut secret).map_err(|error| error.to_string())?;
        let token = blake3::Hash::from(secret).to_string();
        self.0.insert(blake3::hash(token.as_bytes()), tools);
        Ok(token)
    }

    /// `GET /tools` describes the tools, and `POST /tools/NAME` runs one.
    pub fn router(self) -> Router {
        Router::new().route("/tools", get(describe)).route("/tools/{name}", post(call)).with_state(Arc::new(self))
    }
}

/// The tools of whoever sent the request.
struct Own(Tools);

impl FromRequestParts<Arc<Users>> for Own {
    type Rejection = StatusCode;

    async fn from_request_parts(request: &mut request::Parts, users: &Arc<Users>) -> Result<Self, StatusCode> {
        let token =
            request.headers.get(header::AUTHORIZATION).and_then(|sent| sent.as_bytes().strip_prefix(b"Bearer "));
        token.and_then(|token| users.0.get(&blake3::hash(token))).cloned().map(Self).ok_or(StatusCode::UNAUTHORIZED)
    }
}

async fn describe(Own(tools): Own) -> Json<Value> {
    Json(json!({"instructions": tools.instructions(), "tools": tools.definitions()}))
}

/// If the client hangs up, axum drops this future, and that stops the guest.
async fn call(Own(tools): Own, Path(name): Path<String>, Json(arguments): Json<Value>) -> Json<Value> {
    let output = tools.call(&name, arguments).await;
    Json(json!({"text": output.text, "is_error": output.is_error}))
}

/// It runs natively. The user comes from the log-in and never from the arguments, which a model writes.
struct Account {
    user: String,
}

impl Tool for Account {
    fn definition(&self) -> ToolDefinition {
        let schema = json!({"type": "object", "properties": {}});
        ToolDefinition::new("account", "Tells whose account this is.", schema).read_only()
    }

    async fn call(&self, _arguments: Value) -> ToolOutput {
        ToolOutput::ok(json!({"user": self.user}).to_string())
    }
}
