//! JavaScript and TypeScript: QuickJS with Node's modules, as one component. Its source is `runtimes/javascript`.

mod manifests;
mod outline;
mod packages;
mod scan;
mod services;
mod tables;

use std::path::Path;
use std::sync::Arc;

use self::manifests::Manifests;
use super::registry::{Answer, Runtime};
use super::survey::{Scanner, Sources};
use super::{Context, embedded};
use crate::Error;
use crate::policy::Ecosystem;
use crate::sandbox::{Call, Process};

const COMPONENT: &[u8] = include_bytes!("../../../runtimes/javascript.wasm.gz");

const COMMANDS: [&str; 9] = ["bun", "bunx", "node", "npm", "npx", "pnpm", "ts-node", "tsx", "yarn"];

pub(super) struct JavaScript;

#[async_trait::async_trait]
impl Runtime for JavaScript {
    fn name(&self) -> &'static str {
        "javascript"
    }

    fn has_command(&self, name: &str) -> bool {
        COMMANDS.contains(&name)
    }

    fn command_for(&self, extension: &str) -> Option<&'static str> {
        matches!(extension, "js" | "mjs" | "cjs" | "ts" | "mts" | "cts").then_some("node")
    }

    /// The guest reads the command line.
    async fn launch(&self, context: &Context, call: &Arc<Call>, process: Process) -> Result<u8, Error> {
        embedded::run("the JavaScript runtime", COMPONENT, context, call, process).await
    }

    async fn package_command(
        &self,
        context: &Context,
        call: &Call,
        process: &Process,
    ) -> Result<Option<Vec<String>>, Error> {
        Ok(packages::command(context, call, &process.args[0]).await?.map(|file| vec!["node".into(), file]))
    }

    async fn answer(&self, context: &Context, call: &Arc<Call>, topic: &str, payload: Vec<u8>) -> Answer {
        services::answer(context, call, topic, &payload).await
    }

    fn scanner(&self) -> Box<dyn Scanner> {
        Box::<scan::Scanner>::default()
    }

    fn declares(&self, skill: &Sources, name: &str) -> Option<Ecosystem> {
        Manifests::default().in_package_json(skill, Path::new(""), name)?.ok().map(|_| Ecosystem::Npm)
    }
}
