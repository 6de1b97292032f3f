//! Host programs that run confined. Most tests drive perl, which can try whatever a guest can and more.
#![cfg(target_os = "linux")]

mod files;
mod git;
mod granting;
mod isolation;
mod limits;
mod network;
mod real;

use std::process::Command;

use crate::support::{Output, World};

/// `sh FLAGS -c SCRIPT`, with `@` in both for the root folder.
fn sh_command(world: &World, flags: &str, script: &str) -> Command {
    let (flags, script) =
        (flags.replace("@/", &format!("{}/", world.at(""))), script.replace("@/", &format!("{}/", world.at(""))));
    let args: Vec<_> = ["sh"].into_iter().chain(flags.split_whitespace()).chain(["-c", &script]).collect();
    let mut command = world.command(&args);
    command.env_remove("WASM_SKILL_PROXY");
    command
}

fn sh(world: &World, flags: &str, script: &str) -> Output {
    sh_command(world, flags, script).output().unwrap().into()
}

/// Runs `source`, in which a failed operation is fatal.
fn perl_command(world: &World, flags: &str, source: &str) -> Command {
    let prelude = "use autodie; $| = 1; print STDERR qq(perl started\\n);
        sub put { open my $f, '>', $_[0]; print $f $_[1] // 'new'; close $f }
        sub show { open my $f, '<', $_[0]; print <$f> }";
    let source = shlex::try_quote(&format!("{prelude} {source}")).unwrap().into_owned();
    sh_command(world, &format!("--with host:perl {flags}"), &format!("perl -e {source}"))
}

/// Checks that perl started.
#[track_caller]
fn perl(world: &World, flags: &str, source: &str) -> Output {
    Output::from(perl_command(world, flags, source).output().unwrap()).says("perl started")
}

/// Runs a command outside any sandbox, in the workspace.
#[track_caller]
fn natively(world: &World, script: &str) -> String {
    let mut command = Command::new("bash");
    command.args(["-ec", script]).current_dir(world.path("work")).env("HOME", world.path("home"));
    Output::from(command.output().unwrap()).ok().stdout
}

/// Every name, mode, link and byte in the workspace.
fn snapshot(world: &World) -> String {
    natively(world, "find . -printf '%p %y %m %l\\n' | sort; find . -type f -print0 | sort -z | xargs -0r sha1sum")
}
