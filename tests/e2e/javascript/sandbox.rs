//! The sandbox's rules and limits hold for JavaScript and for its children.

use super::{command, script};
use crate::support::{Output, World};

/// Runs `code` after a line that shows that JavaScript started, directly or in a child.
fn attempt(world: &World, in_child: bool, flags: &str, code: &str) -> Output {
    let code = format!("const fs = require('fs'); console.error('started');\n{code}");
    let child = format!(
        "process.exit(require('child_process').spawnSync('node', ['-e', {code:?}], {{ stdio: 'inherit' }}).status)"
    );
    script(world, flags, if in_child { &child } else { &code }).says("started")
}

fn world() -> World {
    let world = World::new();
    world
        .write("outside/secret.json", r#""TOP SECRET""#)
        .write("work/.env", "TOP SECRET")
        .write("work/.git/config", "");
    world
}

#[test]
fn reading_and_importing_need_a_grant() {
    let world = world();
    std::os::unix::fs::symlink("../outside/secret.json", world.path("work/link")).unwrap();
    for (in_child, value, flag) in [
        (false, "fs.readFileSync('../outside/secret.json', 'utf8')", "--allow-read ../outside"),
        (true, "fs.readFileSync('../outside/secret.json', 'utf8')", "--allow-read ../outside"),
        (false, "fs.promises.readFile('link', 'utf8')", "--allow-read ../outside"),
        (false, "require('../../../outside/secret.json')", "--allow-read ../outside"),
        (false, "import('../../../outside/secret.json')", "--allow-read ../outside"),
        (false, "fs.readFileSync('.env', 'utf8')", "--allow-read .env"),
    ] {
        let code = format!("Promise.resolve({value}).then(console.log)");
        attempt(&world, in_child, "", &code).exits(1).never_shows("TOP SECRET").says("--allow-read");
        assert!(attempt(&world, in_child, flag, &code).ok().stdout.contains("TOP SECRET"));
    }
}

#[test]
fn writing_needs_a_grant() {
    for (in_child, code, flag) in [
        (false, "fs.writeFileSync('../outside/secret.json', '')", "--allow-write ../outside"),
        (true, "fs.rmSync('../outside/secret.json')", "--allow-write ../outside"),
        (false, "fs.chmodSync('.git/config', 0o777)", "--allow-write .git"),
        (false, "fs.renameSync('.env', 'plain')", "--allow-write .env"),
        (false, "fs.createWriteStream('.git/config').end('x')", "--allow-write .git"),
    ] {
        let world = world();
        attempt(&world, in_child, "", code).exits(1).says("--allow-");
        assert_eq!(world.read("outside/secret.json") + &world.read("work/.git/config"), r#""TOP SECRET""#);
        attempt(&world, in_child, flag, code).ok();
    }
    let world = world();
    attempt(&world, false, "--read-only", "fs.writeFileSync('new', '')").exits(1).says("read-only");
    attempt(&world, false, "--allow-write ../skills", "fs.appendFileSync(__filename, 'x')").exits(1).says("read-only");
    attempt(&world, false, "", "fs.symlinkSync('../outside', 'way-out')").exits(1);
    attempt(&world, false, "", "fs.writeFileSync('new', ''); fs.symlinkSync('new', 'way-in')").ok();
}

#[test]
fn the_hosts_environment_and_programs_need_a_grant() {
    let world = World::new();
    let source = "console.log(process.env.TOKEN, require('child_process').spawnSync('git', ['--version']).status)";
    world.skill("js", &[("a.js", source)]);
    let run = |flags| Output::from(command(&world, flags, "a.js").env("TOKEN", "hunter2").output().unwrap()).ok();
    run("").prints("undefined null\n").says("--with host:git");
    run("--allow-env TOKEN --allow-run git").prints("hunter2 0\n");
}

#[test]
fn time_stops_a_script_whatever_it_catches() {
    let world = World::new();
    for (in_child, code) in [
        (false, "for (;;) try { for (;;); } catch {}"),
        (false, "setInterval(() => {}, 1e6)"),
        (true, "/(a*)*b/.test('a'.repeat(99))"),
    ] {
        attempt(&world, in_child, "--timeout 2s", code).exits(124).says("--timeout");
    }
    attempt(&world, false, "", "setTimeout(() => {}, 2100)").ok();
}

#[test]
fn memory_output_writes_and_open_files_are_bounded() {
    let world = World::new();
    for (in_child, flag, low, high, code, status) in [
        (false, "--max-memory", "32MiB", "128MiB", "try { new ArrayBuffer(40 << 20) } catch {}", 137),
        (true, "--max-memory", "40MiB", "128MiB", "new ArrayBuffer(30 << 20)", 137),
        (true, "--max-output", "64KiB", "1MiB", "console.log('x'.repeat(1e5))", 126),
        (false, "--max-write", "64KiB", "1MiB", "fs.writeFileSync('big', 'x'.repeat(1e5))", 126),
        (false, "--max-open-files", "10", "30", "for (let n = 0; n < 20; n++) fs.openSync(__filename)", 126),
    ] {
        attempt(&world, in_child, &format!("{flag} {low}"), code).exits(status).says(flag);
        attempt(&world, in_child, &format!("{flag} {high}"), code).ok();
    }
}

#[test]
fn a_script_that_starts_itself_stops_at_the_depth_limit() {
    let world = World::new();
    let code =
        "if (process.argv.length < 6) require('child_process').spawnSync('node', [...process.argv.slice(1), 'x'])";
    attempt(&world, false, "--max-depth 3", code).exits(126).says("--max-depth");
    attempt(&world, false, "--max-depth 4", code).ok();
}

#[test]
fn runaway_recursion_ends_the_script_and_not_the_host() {
    let world = World::new();
    attempt(&world, false, "", "(function f() { f() })()").exits(1).says("RangeError");
    for code in ["JSON.parse('['.repeat(1e6))", "eval('('.repeat(1e6))"] {
        attempt(&world, false, "", code).exits(134).says("call stack exhausted");
    }
    attempt(&world, false, "", "console.log((function f(n) { return n && f(n - 1) + 1 })(9000))").ok().prints("9000\n");
}
