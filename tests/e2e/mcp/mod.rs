//! `wasm-skill mcp` over stdio and HTTP, and the MCP client of `run` and `chat`.

mod calls;
mod client;
mod guards;
mod offers;
mod official;
#[cfg(target_os = "linux")]
mod oidc;
mod operating;
mod pipe;
mod real_clients;
mod replicas;
mod sessions;
mod shares;
mod tenants;
pub mod web;
mod workspace;

use std::process::{Child, Command};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::support::{Output, World, guest};

/// The newest version with a handshake and sessions, and the first without.
const OLD: &str = "2025-11-25";
const NEW: &str = "2026-07-28";
/// Only a test that is about to fail waits this long.
const PATIENCE: Duration = Duration::from_secs(300);

/// A hand-written client, so that tests see exactly what is on the wire.
trait Peer {
    /// The whole response.
    fn request(&mut self, method: &str, params: Value) -> Value;

    #[track_caller]
    fn result(&mut self, method: &str, params: Value) -> Value {
        let response = self.request(method, params);
        response.get("result").unwrap_or_else(|| panic!("{response}")).clone()
    }

    #[track_caller]
    fn ok(&mut self, tool: &str, arguments: Value) -> String {
        text(&self.result("tools/call", json!({"name": tool, "arguments": arguments})), false)
    }

    #[track_caller]
    fn fails(&mut self, tool: &str, arguments: Value) -> String {
        text(&self.result("tools/call", json!({"name": tool, "arguments": arguments})), true)
    }

    /// The description of `activate_skill`.
    fn catalog(&mut self) -> String {
        self.result("tools/list", json!({}))["tools"][0]["description"].as_str().unwrap().into()
    }
}

#[track_caller]
fn text(result: &Value, is_error: bool) -> String {
    assert_eq!(result["isError"], is_error, "{result}");
    result["content"][0]["text"].as_str().unwrap().into()
}

fn request(version: &str, capabilities: &Value, id: u64, method: &str, mut params: Value) -> Value {
    if version == NEW {
        params["_meta"]["io.modelcontextprotocol/protocolVersion"] = version.into();
        params["_meta"]["io.modelcontextprotocol/clientInfo"] = json!({"name": "test", "version": "1"});
        params["_meta"]["io.modelcontextprotocol/clientCapabilities"] = capabilities.clone();
    }
    json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
}

fn notification(method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "method": format!("notifications/{method}"), "params": params})
}

fn greeting(version: &str, capabilities: &Value) -> Value {
    json!({"protocolVersion": version, "capabilities": capabilities, "clientInfo": {"name": "test", "version": "1"}})
}

/// With the skill `tour`, whose function `start` can run the probe.
fn with_tour() -> World {
    let world = World::new();
    world.skill("tour", &[]);
    for (file, name) in [("tour", "guest_sdk_tour"), ("probe", "plain-probe")] {
        world.write(&format!("skills/tour/{file}.wasm"), std::fs::read(guest(name)).unwrap());
    }
    world
}

/// The parameters of a `tools/call` that runs the probe's steps.
fn probe(steps: &str) -> Value {
    let arguments = json!({"program": "probe.wasm", "args": steps.split(' ').collect::<Vec<_>>(), "folder": "."});
    json!({"name": "call", "arguments": {"skill": "tour", "function": "start", "arguments": arguments}})
}

#[track_caller]
fn wait_until(mut condition: impl FnMut() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < PATIENCE, "it never happened");
        std::thread::sleep(Duration::from_millis(20));
    }
}

pub fn pdf_text(world: &World, file: &str) -> String {
    let output = Command::new("pdftotext").arg(world.path(file)).arg("-").output().unwrap();
    Output::from(output).ok().stdout.trim().into()
}

/// A server's process, which does not outlive its test.
struct Process(Child);

impl Process {
    fn terminate(&self) {
        rustix::process::kill_process(rustix::process::Pid::from_child(&self.0), rustix::process::Signal::TERM)
            .unwrap();
    }

    fn exit_code(&mut self) -> Option<i32> {
        wait_until(|| self.0.try_wait().unwrap().is_some());
        self.0.wait().unwrap().code()
    }
}

impl Drop for Process {
    /// Asked first, so that it removes its private folders.
    fn drop(&mut self) {
        if self.0.try_wait().unwrap().is_none() {
            self.terminate();
            if std::thread::panicking() {
                let _ = self.0.kill();
            }
            let _ = self.0.wait();
        }
    }
}
