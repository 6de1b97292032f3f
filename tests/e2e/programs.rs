//! Host programs.
#![cfg(unix)]

use std::io::Read;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use wasm_skill::{Grants, Io};

use crate::network::{command, finish, run, world};
use crate::support::World;

/// Writes a native shell script, in another process: a file that this one held open for writing could be busy.
fn install(world: &World, path: &str, script: &str) -> String {
    world.write(&format!("{path}.txt"), format!("#!/bin/sh\n{script}\n"));
    assert!(
        Command::new("cp").arg(world.path(&format!("{path}.txt"))).arg(world.path(path)).status().unwrap().success()
    );
    std::fs::set_permissions(world.path(path), PermissionsExt::from_mode(0o755)).unwrap();
    world.at(path)
}

#[test]
fn only_a_granted_program_runs_and_the_user_is_told() {
    let world = world();
    let steps = format!("run git init -q {}", world.at("made"));
    for flags in ["", "--allow-run gitk"] {
        run(&world, flags, &steps).exits(1).says("pass --with host:git");
        run(&world, flags, "which git").exits(1).says("pass --with host:git");
    }
    assert!(!world.has("made"));
    run(&world, "--allow-run git", &steps).ok().says("outside the sandbox; undo does not cover it");
    assert!(world.has("made/.git"));

    let path = run(&world, "--allow-run git", "which git").ok().stdout;
    run(&world, "--allow-run git", &format!("run {} --version", path.trim())).ok();
    run(&world, "--allow-run git", &format!("run {}", install(&world, "bin/git", "echo ran"))).exits(1).prints("");
    run(&world, "--allow-run no-such-tool", "run no-such-tool").exits(1).says("the host has no such program");
}

#[test]
fn it_gets_its_arguments_unread_and_a_clean_environment() {
    let world = world();
    let flags = format!("--allow-run {}", install(&world, "bin/tool", r#"printf '[%s]' "$@"; echo oops >&2; exit 3"#));
    let output = run(&world, &flags, "run tool * $(id) a;b >c ~").exits(1).prints("[*][$(id)][a;b][>c][~]");
    output.says("oops").says("exited with 3");

    let flags = "--allow-run printenv --env GIVEN=yes --secret KEY@localhost";
    let output = finish(command(&world, flags, "run printenv").env("KEY", "hunter2").env("CANARY", "1")).ok();
    let mut names: Vec<_> = output.stdout.lines().map(|line| line.split('=').next().unwrap()).collect();
    names.retain(|name| !["HOME", "LOGNAME", "USER"].contains(name));
    assert_eq!(names, ["GIVEN", "LANG", "PATH"]);
}

#[test]
fn it_shares_the_guest_s_folders() {
    let world = world();
    let steps = "mkdir /tmp/job ; write /tmp/job/a text ; run cp /tmp/job/a b ; run cp --target-directory=/tmp/job b ; \
                 cd /tmp/job ; run cp b c ; read c";
    run(&world, "--allow-run cp", steps).ok().prints("text");
    assert_eq!(world.read("work/b"), "text");
}

#[tokio::test]
async fn what_it_leaves_of_stdin_stays_with_its_parent() {
    let world = world();
    let grants = Grants::new().allow_run(&install(&world, "bin/first", "read line; echo \"got $line\"")).unwrap();
    let session = world.host().session(world.policy().grant(grants)).build().unwrap();
    let (skill, args) = (session.skill("probe").unwrap(), ["run", "first", ";", "cat"].map(String::from));
    let outcome = session.exec(&skill, "outside.wasm", &args, Io::capture().stdin("one\ntwo\n")).await.unwrap();
    assert_eq!(String::from_utf8_lossy(&outcome.stdout), "got one\ntwo\n");
}

#[test]
fn a_file_that_a_guest_or_a_skill_could_choose_never_runs() {
    let world = world();
    let [safe, planted, own] =
        ["bin", "work/bin", "skills/probe"].map(|at| install(&world, &format!("{at}/tool"), "echo $0"));
    symlink(&planted, world.path("bin/into")).unwrap();
    symlink(&safe, world.path("work/hop")).unwrap();
    symlink(world.path("work/hop"), world.path("bin/through")).unwrap();
    let writable = format!("--allow-write {}", world.at("bin"));
    let one_file = format!("--allow-write {safe}");
    let (into, through) = (world.at("bin/into"), world.at("bin/through"));
    for (program, flags) in [
        (&planted, ""),
        (&planted, "--read-only"),
        (&own, ""),
        (&into, ""),
        (&through, ""),
        (&safe, &writable),
        (&safe, &one_file),
    ] {
        let output = run(&world, &format!("--allow-run {program} {flags}"), &format!("run {program}"));
        output.exits(1).prints("").says("install it elsewhere");
    }
    run(&world, "--allow-run ../bin/tool", &format!("run {safe}")).ok();
    // Neither a granted name nor what that program starts is looked up there.
    install(&world, "bin/outer", "tool");
    let path = format!("bin:{}:{}", world.at("work/bin"), world.at("bin"));
    let mut by_name = command(&world, "--allow-run tool --allow-run outer", "run tool ; run outer");
    finish(by_name.env("PATH", path)).ok().prints(&format!("{safe}\n{safe}\n"));
}

/// Runs a program that leaves a child behind and then does `rest`. Returns only when both are gone.
fn outlived_by_nothing(flags: &str, rest: &str, meanwhile: impl FnOnce(u32)) -> Option<i32> {
    let world = world();
    assert!(Command::new("mkfifo").arg(world.path("alive")).status().unwrap().success());
    let script = format!("exec 3>../alive\n(sleep 60; echo survived >&3) &\necho started >&3\n{rest}");
    let flags = format!("{flags} --allow-run {}", install(&world, "bin/tool", &script));
    let host = command(&world, &flags, "run tool").spawn().unwrap();
    let (mut alive, mut first) = (std::fs::File::open(world.path("alive")).unwrap(), [0; 8]);
    alive.read_exact(&mut first).unwrap();
    meanwhile(host.id());
    let status = host.wait_with_output().unwrap().status;
    assert_eq!(std::io::read_to_string(alive).unwrap(), "");
    status.code()
}

#[test]
fn all_that_it_started_ends_with_it_or_with_the_call() {
    assert_eq!(outlived_by_nothing("", "exit 0", drop), Some(0));
    assert_eq!(outlived_by_nothing("--timeout 5s", "wait", drop), Some(124));
    assert_eq!(outlived_by_nothing("--max-output 1KiB", "printf %2000s; wait", drop), Some(126));
    let interrupt = |host: u32| {
        let host = rustix::process::Pid::from_raw(host.try_into().unwrap()).unwrap();
        rustix::process::kill_process(host, rustix::process::Signal::INT).unwrap();
    };
    assert_eq!(outlived_by_nothing("", "wait", interrupt), Some(130));
}

#[test]
fn the_shell_and_python_find_and_run_it() {
    let world = World::new();
    let shell = "echo script started >&2; command -v git >/dev/null && echo found; echo text | git hash-object --stdin";
    let python = "import shutil, subprocess, sys\nprint('script started', file=sys.stderr)\n\
                  if git := shutil.which('git'): print('found')\n\
                  print(subprocess.check_output([git or 'git', 'hash-object', '--stdin'], input='text\\n', text=True), end='')";
    world.skill("vcs", &[("main.sh", shell), ("main.py", python)]);
    for (script, status) in [("main.sh", 127), ("main.py", 1)] {
        world.run(&["exec", "vcs", script]).says("script started").exits(status).prints("").says("--with host:git");
        let output = world.run(&["exec", "--allow-run", "git", "vcs", script]).ok();
        output.prints("found\n8e27be7d6154a1f68ea9160ef0e18691d20560dc\n");
    }
}

#[test]
fn the_shell_that_begins_a_call_stays_sandboxed() {
    let world = world();
    world.write("private", "text");
    let read = "echo started; cat ../private";
    world.run(&["sh", "--allow-run", "bash", "probe", "-c", read]).exits(1).prints("started\n");
    let as_child = ["exec", "--allow-run", "bash", "probe", "outside.wasm", "run", "bash", "-c", read];
    world.run(&as_child).ok().prints("started\ntext");
}
