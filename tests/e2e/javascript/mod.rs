//! JavaScript and TypeScript of our own, on the real interpreter.

mod commands;
mod doctor;
mod like_node;
mod modules;
mod network;
mod packages;
mod sandbox;

use std::process::Command;

use crate::support::{Output, World};

/// `exec FLAGS js FILE`. `flags` are split at spaces.
fn command(world: &World, flags: &str, file: &str) -> Command {
    let mut command = world.command(&["exec"]);
    command.args(flags.split_whitespace()).args(["js", file]);
    command
}

/// Runs `source` as a script of the skill `js`.
fn script(world: &World, flags: &str, source: &str) -> Output {
    world.skill("js", &[("scripts/main.js", source)]);
    command(world, flags, "scripts/main.js").output().unwrap().into()
}

/// Runs the first of `files`, which make up the skill `js`.
fn first_of(files: &[(&str, &str)]) -> Output {
    command(World::new().skill("js", files), "", files[0].0).output().unwrap().into()
}

fn sh(world: &World, line: &str) -> Output {
    world.run(&["sh", "js", "-c", line])
}
