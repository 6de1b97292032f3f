//! What a guest could have written never runs natively, and never with another skill's grants.
#![cfg(unix)]

mod imports;
mod links;
mod programs;
mod servers;

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use crate::support::{Output, World};

/// Writes a native script, in another process: a file that this one held open for writing could be busy.
fn install(world: &World, path: &str, text: &str) -> String {
    let source = format!("{path}.txt");
    world.write(&source, text);
    assert!(Command::new("cp").arg(world.path(&source)).arg(world.path(path)).status().unwrap().success());
    std::fs::set_permissions(world.path(path), PermissionsExt::from_mode(0o755)).unwrap();
    world.at(path)
}

/// A native script that leaves the file `ran` in the root folder, and fails.
fn telltale(world: &World) -> String {
    format!("#!/bin/sh\n: > {}\nexit 1\n", world.at("ran"))
}

/// Has a guest write the program `bin/NAME` in the workspace `earlier`, which no later call uses.
fn plant(world: &World, name: &str) -> String {
    std::fs::create_dir_all(world.path("earlier")).unwrap();
    let line = format!("mkdir -p bin; printf '{}' > bin/{name}; chmod +x bin/{name}", telltale(world));
    world.run(&["sh", "--workspace", &world.at("earlier"), "-c", &line]).ok();
    world.at(&format!("earlier/bin/{name}"))
}

/// Runs `command` with the world's folder `first` ahead of the system's programs.
fn with_path(world: &World, first: &str, mut command: Command) -> Output {
    let path = format!("{}:/usr/local/bin:/usr/bin:/bin", world.at(first));
    command.env("PATH", path).output().unwrap().into()
}

/// With the file `private/key`, which only the skill `wide` may read.
fn with_wide_skill(files: &[(&str, &str)]) -> World {
    let world = World::new();
    world.write("private/key", "KEY").skill("wide", files);
    world
}

fn grant(world: &World) {
    world.run(&["grant", "wide", "--allow-read", &world.at("private")]).ok();
}
