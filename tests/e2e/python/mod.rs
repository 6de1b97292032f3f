//! Python scripts of our own, on the real interpreter.

mod csv_report;
mod databases;
mod ecosystems;
mod http;
mod index;
mod interpreter;
mod native;
mod packages;
mod sandbox;
mod setup;
mod snapshots;
mod versions;

use crate::support::{Output, World};

/// Runs `source` as the script of the skill `py`. `flags` are split at spaces, with `@` for the root folder.
fn script(world: &World, flags: &str, source: &str) -> Output {
    command(world, flags, source).output().unwrap().into()
}

fn command(world: &World, flags: &str, source: &str) -> std::process::Command {
    world.skill("py", &[("scripts/main.py", source)]);
    let flags = flags.split_whitespace().map(|word| word.replace("@/", &format!("{}/", world.at(""))));
    let mut command = world.command(&["exec"]);
    command.args(flags).args(["py", "scripts/main.py"]);
    command
}

/// Source that runs one command as a child, and exits as it did.
fn running(args: &[&str]) -> String {
    format!("import subprocess, sys\nsys.exit(subprocess.call({args:?}))")
}
