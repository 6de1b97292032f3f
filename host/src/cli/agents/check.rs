//! Whether the agents that were set up still reach the sandbox.

use anyhow::{Result, bail};
use clap::ValueEnum;
use wasm_skill::mcp::{Client, ServerEntry};

use super::{Agent, SERVER, Target, this_program};

#[derive(serde::Serialize)]
pub struct Connection {
    pub agent: String,
    /// `user` or `project`.
    pub scope: &'static str,
    /// What is wrong, and the remedy.
    pub problem: Option<String>,
    pub advice: Option<&'static str>,
}

/// One for each agent whose settings, the user's or this folder's, have our server.
pub async fn connections() -> Result<Vec<Connection>> {
    let here = std::env::current_dir()?;
    let project = Some(here).filter(|here| Some(here) != std::env::home_dir().as_ref());
    let mut found = Vec::new();
    for agent in Agent::value_variants() {
        for project in [None].into_iter().chain(project.clone().map(Some)) {
            let target = Target { project, program: this_program()?, remove: false };
            if let Ok(Some(server)) = agent.adapter().server(&target) {
                found.push(Connection {
                    agent: agent.to_string(),
                    scope: if target.project.is_some() { "project" } else { "user" },
                    problem: check(*agent, &target, &server).await.err().map(|error| error.to_string()),
                    advice: agent.adapter().advice(&target),
                });
            }
        }
    }
    Ok(found)
}

async fn check(agent: Agent, target: &Target, server: &[String]) -> Result<()> {
    let setup = format!("`wasm-skill setup {agent}{}`", if target.project.is_some() { " --project" } else { "" });
    if server.first() != Some(&target.program) {
        bail!("it starts {}, and not this program; run {setup}", server.first().map_or("nothing", String::as_str));
    } else if let Some(file) = agent.adapter().edit(target)?.iter().find(|file| file.is_changed()) {
        bail!("{} lacks some of what it needs; run {setup}", file.path.display());
    } else if let Some(setting) = agent.adapter().hooks_are_off(target) {
        bail!("its setting {setting} switches the hook off; remove that");
    }
    // A project's files may be a stranger's, so their flags are not tried.
    let arguments = if target.project.is_some() { vec!["mcp".into()] } else { server[1..].to_vec() };
    Client::connect(&ServerEntry::stdio(SERVER, &target.program, arguments)).await?.close().await;
    Ok(())
}
