//! The sandbox's rules and limits hold for Python and for its children.

use std::net::TcpListener;

use super::{running, script};
use crate::support::{Output, World};

/// Runs `code` after a line that shows that Python started, directly or in a child.
fn attempt(world: &World, in_child: bool, flags: &str, code: &str) -> Output {
    let code = format!("import os, sys; print('started', file=sys.stderr)\n{code}");
    let source = if in_child { running(&["python3", "-c", &code]) } else { code };
    script(world, flags, &source).says("started")
}

fn world() -> World {
    let world = World::new();
    world.write("outside/secret.txt", "TOP SECRET").write("work/.env", "TOP SECRET").write("work/.git/config", "");
    world
}

#[test]
fn reading_needs_a_grant() {
    let world = world();
    std::os::unix::fs::symlink("../outside/secret.txt", world.path("work/link")).unwrap();
    for (in_child, path, flag) in [
        (false, "../outside/secret.txt", "--allow-read ../outside"),
        (true, "../outside/secret.txt", "--allow-read ../outside"),
        (false, "link", "--allow-read ../outside"),
        (false, ".env", "--allow-read .env"),
    ] {
        let code = format!("print(open({path:?}).read())");
        attempt(&world, in_child, "", &code).exits(1).never_shows("TOP SECRET").says("--allow-read");
        attempt(&world, in_child, flag, &code).ok().prints("TOP SECRET\n");
    }
}

#[test]
fn writing_needs_a_grant() {
    for (in_child, code, flag) in [
        (false, "open('../outside/secret.txt', 'w')", "--allow-write ../outside"),
        (true, "os.remove('../outside/secret.txt')", "--allow-write ../outside"),
        (false, "os.chmod('.git/config', 0o777)", "--allow-write .git"),
        (false, "os.rename('.env', 'plain')", "--allow-write .env"),
        (false, "open('.git/config', 'a').write('x')", "--allow-write .git"),
    ] {
        let world = world();
        attempt(&world, in_child, "", code).exits(1).says("--allow-write");
        assert_eq!(world.read("outside/secret.txt") + &world.read("work/.git/config"), "TOP SECRET");
        attempt(&world, in_child, flag, code).ok();
    }
    let world = world();
    attempt(&world, false, "--read-only", "open('new', 'w')").exits(1).says("read-only");
    attempt(&world, false, "--allow-write ../skills", "open(__file__, 'a')").exits(1).says("read-only");
    attempt(&world, false, "", "open('new', 'w')").ok();
}

#[test]
fn the_hosts_environment_needs_a_grant() {
    let world = World::new();
    let run = |flags| {
        let mut command = super::command(&world, flags, "import os; print(os.environ.get('TOKEN'))");
        Output::from(command.env("TOKEN", "hunter2").output().unwrap()).ok()
    };
    run("").prints("None\n");
    run("--allow-env TOKEN").prints("hunter2\n");
}

#[test]
fn no_grant_opens_a_raw_socket() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    // `_socket` is the real module, below the one that speaks HTTP.
    for module in ["socket", "_socket"] {
        let code = format!("import {module}; {module}.socket().connect(('127.0.0.1', {port}))");
        attempt(&World::new(), false, &format!("--allow-net 127.0.0.1:{port}"), &code).exits(1).says("PermissionError");
    }
    listener.set_nonblocking(true).unwrap();
    assert_eq!(listener.accept().unwrap_err().kind(), std::io::ErrorKind::WouldBlock);
}

#[test]
fn time_stops_a_script_whatever_it_catches() {
    let world = World::new();
    for (in_child, code) in [
        (false, "while True:\n    try:\n        while True: pass\n    except BaseException: pass"),
        (false, "import time; time.sleep(3600)"),
        (true, "import re; re.match('(a*)*b', 'a' * 99)"),
    ] {
        attempt(&world, in_child, "--timeout 3s", code).exits(124).says("--timeout");
    }
    attempt(&world, false, "", "import time; time.sleep(3.1)").ok();
}

#[test]
fn memory_output_writes_and_open_files_are_bounded() {
    let world = World::new();
    for (in_child, flag, low, high, code, status) in [
        (false, "--max-memory", "128MiB", "512MiB", "bytes(130 << 20)", 137),
        (true, "--max-memory", "160MiB", "512MiB", "bytes(130 << 20)", 137),
        (true, "--max-output", "64KiB", "1MiB", "print('x' * 100_000)", 126),
        (false, "--max-write", "64KiB", "1MiB", "open('big', 'wb').write(bytes(100_000))", 126),
        (false, "--max-open-files", "10", "30", "[open(__file__) for _ in range(20)]", 126),
    ] {
        attempt(&world, in_child, &format!("{flag} {low}"), code).exits(status).says(flag);
        attempt(&world, in_child, &format!("{flag} {high}"), code).ok();
    }
}

#[test]
fn a_script_that_starts_itself_stops_at_the_depth_limit() {
    let world = World::new();
    let code = "import subprocess\nif len(sys.argv) < 5: subprocess.call([sys.executable, *sys.argv, 'x'])";
    attempt(&world, false, "--max-depth 3", code).exits(126).says("--max-depth");
    attempt(&world, false, "--max-depth 4", code).ok();
}

#[test]
fn runaway_recursion_ends_the_script_and_not_the_host() {
    let world = World::new();
    attempt(&world, false, "", "def f(): f()\nf()").exits(1).says("RecursionError");
    let unbounded = "sys.setrecursionlimit(10**9)\ndef f(): f()\nf()";
    attempt(&world, false, "--max-memory 128MiB", unbounded).exits(137);
    let through_c = "sys.setrecursionlimit(10**9)\ndef f(): list(map(lambda _: f(), [0]))\nf()";
    attempt(&world, false, "", through_c).exits(1).says("RecursionError");
}
