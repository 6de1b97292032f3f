//! The shell, with scripts of our own.

mod children;
mod confinement;
mod like_bash;
mod paths;
mod plain;
mod streams;

use crate::support::{Output, World};

/// A world with the skill `demo`, which has these files.
fn world(files: &[(&str, &str)]) -> World {
    let world = World::new();
    world.skill("demo", files);
    world
}

/// `sh FLAGS demo -c COMMAND`, with `@` for the root folder in both. Checks that the shell started.
#[track_caller]
fn sh_with(world: &World, flags: &str, command: &str) -> Output {
    let flags = flags.replace('@', &world.at(""));
    let command = format!("echo shell started >&2\n{}", command.replace("@/", &format!("{}/", world.at(""))));
    let args: Vec<_> = ["sh"].into_iter().chain(flags.split_whitespace()).chain(["demo", "-c", &command]).collect();
    world.run(&args).says("shell started")
}

#[track_caller]
fn sh(world: &World, command: &str) -> Output {
    sh_with(world, "", command)
}
