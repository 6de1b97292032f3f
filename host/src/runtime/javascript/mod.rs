//! JavaScript and TypeScript: QuickJS with Node's modules, as one component. Its source is `runtimes/javascript`.

mod manifests;
mod npm;
mod outline;
mod package;
mod scan;
mod services;
mod tables;

use std::sync::Arc;

pub(super) use self::scan::Scanner;
pub(super) use self::services::JavaScript;
use super::{Context, embedded};
use crate::Error;
use crate::sandbox::{Call, Process};

const COMPONENT: &[u8] = include_bytes!("../../../runtimes/javascript.wasm.gz");

const COMMANDS: [&str; 9] = ["bun", "bunx", "node", "npm", "npx", "pnpm", "ts-node", "tsx", "yarn"];

pub(super) fn has_command(name: &str) -> bool {
    COMMANDS.contains(&name)
}

/// Runs a command line of one of those commands. The guest reads it.
pub(super) async fn launch(context: &Context, call: &Arc<Call>, process: Process) -> Result<u8, Error> {
    embedded::run("the JavaScript runtime", COMPONENT, context, call, process).await
}
