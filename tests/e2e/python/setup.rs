//! Setting up the interpreter and packages: without tools, from a file, interrupted, and twice at once.

use std::net::TcpListener;
use std::os::unix::process::CommandExt;
use std::process::Command;

use rustix::process::{Pid, Signal, kill_process_group};

use super::index::{cached, script, use_index, wheel, world};
use crate::support::{Output, World};

/// A world whose cache has no interpreter. It keeps the compiled code, which is used only once there is one.
fn world_without_python() -> World {
    let world = world();
    std::fs::remove_file(world.path("cache/python/interpreters")).unwrap();
    world
}

/// Starts `command`, and kills it and its installer when that has connected to an index that never answers.
fn kill_while_downloading(command: &mut Command) {
    let index = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/simple", index.local_addr().unwrap());
    command.env("PIP_INDEX_URL", &url).env("UV_DEFAULT_INDEX", &url).env("NO_PROXY", "127.0.0.1");
    let mut child = command.env("PIP_NO_INDEX", "0").process_group(0).spawn().unwrap();
    index.set_nonblocking(true).unwrap();
    while index.accept().is_err() {
        if child.try_wait().unwrap().is_some() {
            panic!("it never asked the index: {}", Output::from(child.wait_with_output().unwrap()));
        }
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    kill_process_group(Pid::from_child(&child), Signal::KILL).unwrap();
    child.wait().unwrap();
}

#[test]
fn without_python_or_an_index_it_says_what_is_needed() {
    let world = world_without_python();
    let no_python = super::command(&world, "", "").env("PATH", world.path("home")).output().unwrap();
    Output::from(no_python).exits(125).says("found no Python").says("runtime install python --from");
    script(&world, "", "").exits(125).says("(1/3)").says("componentize-py").says("access to a package index");
    script(&world, "--offline", "").exits(126).says("--offline forbids downloads");
    assert!(cached(&world, "python/interpreters").is_empty());
}

#[test]
fn after_a_killed_build_a_runtime_installs_from_a_file() {
    let world = world_without_python();
    kill_while_downloading(&mut world.command(&["runtime", "install", "python"]));
    script(&world, "--offline", "").exits(126).says("not in the cache");

    World::new().run(&["runtime", "export", "python", &world.at("python.wasm")]).ok();
    world.write("cut.wasm", &std::fs::read(world.path("python.wasm")).unwrap()[..1000]);
    let install = |file| {
        let mut command = world.command(&["runtime", "install", "python", "--from", file]);
        Output::from(command.env("PATH", "").output().unwrap())
    };
    install("../cut.wasm").exits(2).says("is damaged");
    install("../python.wasm").ok();
    script(&world, "--offline", "print(6 * 7)").ok().prints("42\n");
    assert_eq!(cached(&world, "python/interpreters").len(), 1);
}

#[test]
fn after_a_killed_install_three_at_once_do_the_work_once() {
    let world = world();
    wheel(&world, "tool", "1.0", "tool", &[]);
    let mut command = super::command(&world, "--with tool", "import tool; print(tool.VERSION)");
    kill_while_downloading(&mut command);
    let children = [(); 3].map(|()| use_index(&world, &mut command).spawn().unwrap());
    let outputs = children.map(|child| Output::from(child.wait_with_output().unwrap()).ok().prints("1.0\n"));
    assert_eq!(outputs.iter().filter(|output| output.stderr.contains("installing")).count(), 1);
    assert_eq!(cached(&world, "python/packages").len(), 1);
}

#[test]
fn installing_does_not_count_against_the_time_limit() {
    let world = world();
    wheel(&world, "tool", "1.0", "tool", &[]);
    let path = std::env::var("PATH").unwrap();
    // The first use is the host's check for pip, and the second installs.
    world.write("slow/python3", format!("#!/bin/sh\nPATH='{path}'\nsleep 3\nexec python3 \"$@\""));
    std::fs::set_permissions(world.path("slow/python3"), std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    let mut command = super::command(&world, "--timeout 5s --with tool", "import tool; print(tool.VERSION)");
    command.env("PATH", world.path("slow"));
    Output::from(use_index(&world, &mut command).output().unwrap()).ok().prints("1.0\n");
}
