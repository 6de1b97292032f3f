//! `setup`, `hook`, and `sh` as a shell. `tests/agents/run` has the real agents.

mod hook;
mod setup;
mod shell;

use std::io::Write;
use std::process::{Command, Stdio};

use crate::support::{Output, World};

const PROGRAM: &str = env!("CARGO_BIN_EXE_wasm-skill");
const AGENTS: [&str; 5] = ["claude", "codex", "gemini", "opencode", "cursor"];
const SCRIPT: &str = ".agents/skills/demo/scripts/mark.sh";

/// The workspace has the skill `demo`, whose script says what it can see.
fn with_demo() -> World {
    let world = World::new();
    world.write("work/.agents/skills/demo/SKILL.md", "---\nname: demo\ndescription: Marks.\n---\n");
    world.write(&format!("work/{SCRIPT}"), format!("echo \"$1\" > mark; cat {} || echo unseen\n", world.at("secret")));
    world.write("secret", "seen\n");
    world
}

/// With the test's home folder, and none of the variables that move an agent's settings.
fn at_home(world: &World, program: &str) -> Command {
    let mut command = Command::new(program);
    command.env_clear().env("PATH", "/usr/bin:/bin").env("HOME", world.path("home"));
    command.env("WASM_SKILL_HOME", world.path("state")).env("WASM_SKILL_CACHE", &world.cache);
    command.current_dir(world.path("work")).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

fn run(world: &World, args: &[&str]) -> Output {
    feed(at_home(world, PROGRAM).args(args), "")
}

fn feed(command: &mut Command, stdin: &str) -> Output {
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(stdin.as_bytes()).unwrap();
    child.wait_with_output().unwrap().into()
}
