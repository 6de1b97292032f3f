//! JavaScript and TypeScript: QuickJS with Node's modules, as one component. Its source is `runtimes/javascript`.

mod npm;
mod package;
mod scan;
mod services;
mod tables;
mod tokens;

use std::sync::Arc;

pub(super) use self::scan::wants;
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
