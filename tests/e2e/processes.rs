//! Children that run side by side: their bounds, their ends, and the tools that are built on them.

use std::fs;

use wasm_skill::{Io, Limits};

use crate::support::{Output, World};

fn sh(world: &World, flags: &str, command: &str) -> Output {
    world.run(&Vec::from_iter(["sh"].into_iter().chain(flags.split_whitespace()).chain(["-c", command])))
}

#[test]
fn python_s_children_and_descriptors_work_as_native_ones() {
    let world = World::new();
    world.write("work/children.py", include_str!("python/children.py"));
    sh(&world, "--timeout 5m", "python3 children.py").ok().says("\nOK\n");
}

#[test]
fn children_that_all_wait_for_each_other_meet_a_stated_limit() {
    let chain = |count| format!("echo through {}", "| timeout 50 cat ".repeat(count));
    sh(&World::new(), "", &chain(8)).ok().prints("through\n");
    let stuck = format!("yes {}| head -c 100000000 >/dev/null", "| timeout 50 cat ".repeat(40));
    sh(&World::new(), "", &stuck).exits(126).says("limit of 32 children at once");
}

#[test]
fn a_limit_stops_every_child_before_the_call_is_rolled_back() {
    let world = World::new();
    let writers = "for i in 1 2 3; do timeout 99 bash -c \"echo started; while :; do echo x >>f$i; done\" & done; wait";
    sh(&world, "--timeout 2s", writers).exits(124).prints("started\nstarted\nstarted\n");
    assert_eq!(fs::read_dir(world.path("work")).unwrap().count(), 0);
}

#[test]
fn a_killed_child_keeps_its_changes_and_loses_its_locks_and_children() {
    let world = World::new();
    let holder = "flock lock sh -c 'echo kept >f; sleep 50; echo late >f'";
    let script =
        format!("timeout 50 {holder} & until [ -s f ]; do sleep 0.01; done; kill $!; wait; flock -w 20 lock cat f");
    sh(&world, "--timeout 30s", &script).ok().prints("kept\n");
}

#[test]
fn a_call_lasts_until_its_last_child_has_ended() {
    let starter = "import subprocess; subprocess.Popen('sleep 0.2; echo late', shell=True)";
    sh(&World::new(), "", &format!("python3 -c \"{starter}\"")).ok().prints("late\n");
}

#[tokio::test(flavor = "multi_thread")]
async fn calls_that_are_full_of_children_do_not_wait_for_each_other_s_instances() {
    let world = World::new();
    let session = world.host_builder().concurrent_calls(2).build().unwrap().session(world.policy()).build().unwrap();
    let crowd =
        || session.shell(None, "for i in $(seq 80); do timeout 9 sleep 0.05 && echo & done | wc -l", Io::capture());
    for outcome in futures::future::join_all([crowd(), crowd(), crowd()]).await {
        assert_eq!(outcome.unwrap().stdout, b"80\n");
    }
}

#[tokio::test]
async fn line_tools_hold_little_of_a_long_input() {
    let world = World::new();
    world.write("work/lines", "{\"a\":123456,\"b\":\"a line of sixty bytes or so, give or take\"}\n".repeat(700_000));
    let mut limits = Limits::default();
    (limits.memory, limits.time) = (40 << 20, std::time::Duration::from_secs(600));
    let session = world.host().session(world.policy().limits(limits)).build().unwrap();
    for tool in
        ["sed s/a/b/ lines", "awk '{ print $1 }' <lines", "grep 123 lines", "cat lines | cut -c3", "jq .a lines"]
    {
        let outcome = session.shell(None, &format!("{tool} | wc -l"), Io::capture()).await.unwrap();
        assert_eq!(String::from_utf8_lossy(&outcome.stdout), "700000\n", "{tool}: {:?}", outcome.ending);
    }
}

#[tokio::test]
async fn the_command_gives_the_user_s_time_zone_and_the_library_does_not() {
    let world = World::new();
    let days = "date -d @1700000000 +%d; python3 -c 'import time; print(time.localtime(1700000000).tm_mday)'
        node -p 'new Date(1700000000e3).getDate()'";
    Output::from(world.command(&["sh", "-c", days]).env("TZ", "Asia/Tokyo").output().unwrap())
        .ok()
        .prints("15\n15\n15\n");
    for (policy, day) in [(world.policy(), "14\n"), (world.policy().time_zone("Asia/Tokyo"), "15\n")] {
        let outcome = world.host().session(policy).build().unwrap().shell(None, days, Io::capture()).await.unwrap();
        assert_eq!(String::from_utf8_lossy(&outcome.stdout), day.repeat(3));
    }
}

#[test]
fn a_preview_1_command_keeps_its_exit_status() {
    let world = World::new();
    let module = r#"(module (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
        (memory (export "memory") 1) (func (export "_start") (call $exit (i32.const 33))))"#;
    world.skill("old", &[]).write("skills/old/old.wasm", wat::parse_str(module).unwrap());
    world.run(&["exec", "old", "old.wasm"]).exits(33);
}

#[test]
fn pytest_runs_with_its_defaults() {
    let world = World::new();
    let tests = "import os\n\ndef test_good(capfd):\n    os.system('echo hi')\n    assert capfd.readouterr().out == 'hi\\n'\n\n\
        def test_bad():\n    print('a clue')\n    assert 1 == 2\n";
    world.write("work/test_a.py", tests);
    let flags = "--with pypi:pytest --timeout 5m";
    sh(&world, flags, "command -v pytest && pytest -q").exits(1).shows("1 failed, 1 passed").shows("a clue");
    sh(&world, "", "pytest -q").exits(127).never_shows("--with pypi:pytest");
}

#[test]
fn an_installed_package_brings_its_commands() {
    let world = World::new();
    let installs = "pip install -q --root-user-action=ignore --progress-bar off pygments && pygmentize -V";
    sh(&world, "--timeout 5m", installs).ok().shows("Pygments version");
    sh(&world, "--timeout 5m", "uvx --from pygments pygmentize -V").ok().shows("Pygments version");
    sh(&world, "", "uvx some-other-tool").exits(126).says("--with pypi:some-other-tool");
    sh(&world, "--with npm:marked", "echo '*a*' | npx marked; echo '*b*' | marked")
        .ok()
        .shows("<em>a</em>")
        .shows("<em>b</em>");
    sh(&world, "", "npx tsc").exits(127).says("no granted package has the command tsc").never_shows("npm:tsc");
}

#[test]
fn npm_install_saves_only_when_asked_and_says_which() {
    let world = World::new();
    world.write("work/package.json", "{\n\t\"name\": \"a\"\n}\n");
    sh(&world, "", "npm install lodash").ok().shows("package.json was not changed");
    sh(&world, "", "npm install --save-dev lodash").ok().shows("saved in package.json");
    assert!(world.read("work/package.json").contains("\t\"devDependencies\": {\n\t\t\"lodash\": \"^4."));
}

#[test]
fn npm_test_runs_node_s_test_runner() {
    let world = World::new();
    let tests = "const { describe, it, test, beforeEach, mock } = require('node:test'); const assert = require('assert');
        describe('sums', () => { let n; beforeEach(() => { n = 1; }); it('adds', () => assert.equal(n + 1, 2)); it.skip('later'); });
        test('outer', async (t) => { await t.test('inner', (_, done) => setTimeout(done, 5)); });
        test('mocks', () => { const f = mock.fn(); f(1); assert.deepEqual(f.mock.calls[0].arguments, [1]); });";
    world.write("work/package.json", r#"{"scripts": {"test": "node --test"}}"#).write("work/lib/a.test.js", tests);
    sh(&world, "", "npm test").ok().shows("# tests 5\n# suites 1\n# pass 4\n# fail 0\n");
    world.write(
        "work/test/b.mjs",
        "import test from 'node:test'; test('hangs', () => new Promise(() => {})); test('throws', () => { throw 1 })",
    );
    sh(&world, "", "npm test").exits(1).shows("not ok 4 - hangs").shows("# fail 2\n");
}

#[test]
fn tools_say_what_they_cannot_do_and_go_on() {
    let world = World::new();
    world.write("work/a", "hi\n").write("home/.gitconfig", "");
    sh(&world, "", "stat -c %C a").exits(1).says("lacks the format %C");
    sh(&world, "", "rg hi . && rg none .").exits(1).shows("a:hi").never_shows("refused");
    let pack =
        "mkdir -p /tmp/p/.vscode; echo >/tmp/p/.vscode/settings.json; echo >/tmp/p/z; tar cf - -C /tmp p | tar xf -";
    sh(&world, "", pack).exits(2).says(".vscode");
    assert!(world.has("work/p/z") && !world.has("work/p/.vscode/settings.json"));
}

#[test]
fn doctor_sees_sockets_and_subcommands_that_the_sandbox_lacks() {
    let world = World::new();
    let server = "import socket\nsocket.create_server(('', 80))";
    world.skill(
        "s",
        &[("scripts/a.sh", "pnpm create vite app"), ("scripts/b.py", server), ("scripts/c.sh", "npm run build")],
    );
    let report = world.run(&["doctor", "s"]);
    report.shows("pnpm has no `create`").shows("it opens a socket").shows("c.sh: runs").never_shows("a.sh: runs");
}
