//! `wasm-skill hook`: sends the skills' scripts in an agent's own shell commands to the sandbox.

use std::io::{self, Read};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use serde_json::Value;
use wasm_skill::{Host, Policy, Skill, SkillsRun};

use crate::agents::{Adapter, Agent, Request, SERVER, this_program};
use crate::{terminal, view};

const MAX_EVENT_BYTES: u64 = 16 << 20;
/// The status that makes each agent block the command. After any other, it would run.
const BLOCK: u8 = 2;

#[derive(clap::Args)]
pub struct Args {
    /// Whose event is on stdin
    agent: Agent,
}

pub fn run(host: &Host, args: Args) -> Result<ExitCode> {
    let event = match read_event() {
        Ok(event) => event,
        Err(error) => {
            terminal::note(format_args!(
                "error: cannot read {}'s event, so its command is blocked: {error}",
                args.agent
            ));
            return Ok(BLOCK.into());
        }
    };
    reply(host, args.agent.adapter(), &event).iter().try_for_each(terminal::print_json)?;
    Ok(ExitCode::SUCCESS)
}

fn read_event() -> Result<Value> {
    let mut bytes = Vec::new();
    let length = io::stdin().take(MAX_EVENT_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(length as u64 <= MAX_EVENT_BYTES, "it is larger than 16 MiB");
    let event: Value = serde_json::from_str(&encoding_rs::UTF_8.decode(&bytes).0)?;
    ensure!(event.is_object(), "it is not a JSON object");
    Ok(event)
}

fn reply(host: &Host, adapter: &dyn Adapter, event: &Value) -> Option<Value> {
    let Some(request) = adapter.request(event) else { return adapter.no_opinion() };
    let SkillsRun { skills, has_namesake } =
        host.with_project(&request.workspace).skills_run_by(&request.command, &request.cwd);
    let rewritten = match &skills[..] {
        [] => return adapter.no_opinion(),
        [skill] if !has_namesake => {
            sandboxed(&request, skill).and_then(|command| adapter.rewrite(event, &request, &command))
        }
        _ => None,
    };
    Some(rewritten.unwrap_or_else(|| adapter.deny(&way_to_run(&skills, has_namesake))))
}

/// The same command for `wasm-skill sh`, if its folders are ones that the sandbox would have.
fn sandboxed(request: &Request, skill: &Skill) -> Option<String> {
    Policy::implied(&request.workspace).ok()?;
    let (workspace, cwd) = (request.workspace.canonicalize().ok()?, request.cwd.canonicalize().ok()?);
    let mut command = request.command.clone();
    if cwd != workspace {
        let is_seen = cwd.starts_with(&workspace) || cwd.starts_with(skill.dir());
        command = format!("cd {} || exit; {command}", shlex::try_quote(cwd.to_str().filter(|_| is_seen)?).ok()?);
    }
    let mut words = vec![this_program().ok()?, "sh".into(), skill.dir().to_str()?.into()];
    words.extend(["--workspace".into(), workspace.to_str()?.into()]);
    words.extend(request.conversation.iter().map(|id| format!("--conversation={id}")));
    words.extend(request.timeout_ms.map(|time| format!("--timeout={time}ms")));
    words.extend(["-c".into(), command]);
    shlex::try_join(words.iter().map(String::as_str)).ok()
}

fn way_to_run(skills: &[Skill], has_namesake: bool) -> String {
    let names: Vec<_> = skills.iter().take(5).map(|skill| format!("{:?}", view::one_line(skill.name()))).collect();
    let (whose, how) = match &names[..] {
        [name] if has_namesake => {
            (format!("the skill {name}"), format!("that script alone, and {name} as its `skill`"))
        }
        [name] => (format!("the skill {name}"), format!("the same command, and {name} as its `skill`")),
        _ => (
            format!("the skills {}", names.join(" and ")),
            "one skill's script at a time, and its name as `skill`".into(),
        ),
    };
    format!(
        "This would run a script of {whose} outside the sandbox. Call the `bash` tool of the {SERVER} MCP server \
         instead, with {how}. It starts in the project's folder. Without that tool, the user can run \
         `wasm-skill sh SKILL -c COMMAND`."
    )
}
