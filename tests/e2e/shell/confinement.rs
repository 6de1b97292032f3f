//! The shell has the call's grants and limits, and no more.

use super::{sh, sh_with, world};

#[test]
fn nothing_is_read_without_a_grant() {
    let world = world(&[("scripts/cat.sh", "cat \"$1\"")]);
    world.write("outside/key", "hunter2\n").write("work/.env", "hunter2\n");
    std::os::unix::fs::symlink("../outside/key", world.path("work/link")).unwrap();
    let readers = ["cat", "cat <", "grep .", "sed p", "awk 1", "source", "scripts/cat.sh", "tar cf /tmp/a.tar"];
    for (file, grant) in [("@/outside/key", "@/outside"), ("../outside/key", "@/outside"), (".env", ".env")] {
        let command = readers.map(|reader| format!("{reader} {file} && echo read")).join("\n");
        sh(&world, &format!("{command}\ntar xOf /tmp/a.tar")).prints("").never_shows("hunter2");
        sh_with(&world, &format!("--allow-read {grant}"), &format!("scripts/cat.sh {file}")).ok().prints("hunter2\n");
    }
    sh(&world, "cat link; grep -r hunter . ..; cp -r . /tmp/copy; cat /tmp/copy/.env").never_shows("hunter2");
    sh(&world, "cat .env").exits(1).says("--allow-read");
}

#[test]
fn nothing_is_written_without_a_grant() {
    let world = world(&[]);
    let writers = ["echo new >", "echo new >>", "echo new | tee", "cp new", "sed -i s/old/new/", "cp new n; mv n"];
    for (file, flags, grant) in [
        ("outside/file", "--allow-read @/outside", "--allow-write @/outside"),
        ("work/.git/config", "", "--allow-write .git"),
        ("work/plain", "--read-only", ""),
    ] {
        world.write("work/new", "new\n");
        for writer in writers {
            world.write(file, "old\n");
            assert_ne!(sh_with(&world, flags, &format!("{writer} @/{file}")).code, Some(0), "{writer} {file}");
            assert_eq!(world.read(file), "old\n");
            sh_with(&world, grant, &format!("{writer} @/{file}")).ok();
            assert!(world.read(file).contains("new"), "{writer} {file}");
        }
    }
    sh(&world, "rm -rf .git \"$CLAUDE_SKILL_DIR\"; mv .git moved; ln -s ../outside out");
    assert!(world.has("work/.git/config") && world.has("skills/demo/SKILL.md") && !world.has("work/out"));
}

#[test]
fn the_host_s_environment_needs_a_grant() {
    let world = world(&[]);
    let run = |flags: &[&str]| {
        let mut command =
            world.command(&[&["sh"], flags, &["demo", "-c", "echo \"[$TOKEN]\"; env | grep -c TOKEN"]].concat());
        crate::support::Output::from(command.env("TOKEN", "hunter2").output().unwrap())
    };
    run(&[]).prints("[]\n0\n");
    run(&["--allow-env", "TOKEN"]).prints("[hunter2]\n1\n");
}

#[test]
fn limits_stop_the_shell_and_its_children() {
    let world = world(&[("run.sh", "eval \"$1\"")]);
    for command in ["while :; do :; done", "sleep 3600", "./run.sh 'sleep 3600' || true"] {
        sh_with(&world, "--timeout 2s", command).exits(124).says("--timeout");
    }
    for (flag, low, high, command, code) in [
        ("--max-memory", "32MiB", "512MiB", "x=x; for i in {1..25}; do x=$x$x; done", 137),
        ("--max-output", "64KiB", "1MiB", "seq 30000", 126),
        ("--max-write", "64KiB", "1MiB", "seq 30000 >/tmp/big", 126),
    ] {
        for command in [command, &format!("./run.sh '{command}'")] {
            sh_with(&world, &format!("{flag} {low}"), command).exits(code).says(flag);
            sh_with(&world, &format!("{flag} {high}"), command).ok();
        }
    }
}
