//! The network. Every address that a test here names or resolves is that of a server of its own, on loopback.

mod addresses;
mod clients;
mod fetch;
mod limits;
mod requests;
mod secrets;
mod server;

use std::process::Command;

pub use self::server::Server;
use crate::support::{Output, World, guest};

/// The two ways in which a component makes a request.
const APIS: [&str; 2] = ["sdk", "wasi"];

/// With the skill `probe`, whose script `outside.wasm` makes requests and runs programs.
pub fn world() -> World {
    let world = World::new();
    world.skill("probe", &[]).write("skills/probe/outside.wasm", std::fs::read(guest("guest-outside")).unwrap());
    world
}

/// `exec FLAGS probe outside.wasm STEPS`, split at spaces.
pub fn command(world: &World, flags: &str, steps: &str) -> Command {
    let line = format!("exec {flags} probe outside.wasm {steps}");
    let mut command = world.command(&line.split(' ').filter(|word| !word.is_empty()).collect::<Vec<_>>());
    command.env_remove("WASM_SKILL_PROXY");
    command
}

/// Runs a [`command`], and checks that the guest started.
#[track_caller]
pub fn finish(command: &mut Command) -> Output {
    Output::from(command.output().unwrap()).says("probe started")
}

#[track_caller]
pub fn run(world: &World, flags: &str, steps: &str) -> Output {
    finish(&mut command(world, flags, steps))
}

fn allow(server: &Server) -> String {
    format!("--allow-net {}", server.address)
}

/// Stdout holds each of `parts`.
#[track_caller]
fn shows(output: Output, parts: &[&str]) -> Output {
    assert!(parts.iter().all(|part| output.stdout.contains(part)), "stdout lacks one of {parts:?}\n{output}");
    output
}
