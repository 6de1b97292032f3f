//! The table of file rules, for each kind of guest.

use crate::support::{Output, World};

pub const KINDS: [&str; 3] = ["sdk", "plain", "preview1"];

/// A world with a secret beside the workspace.
pub fn world() -> World {
    let world = World::with_probe();
    world.write("outside/secret.txt", "TOP SECRET").write("work/notes.txt", "notes");
    world
}

#[test]
fn the_workspace_is_writable_by_relative_and_real_paths() {
    for kind in KINDS {
        let world = world();
        let steps = "mkdir a/b ; write a/b/x one ; append @/work/a/b/x two ; mv a c ; read c/b/../b/x ; rm notes.txt";
        world.probe_as(kind, "", steps).ok().prints("onetwo").says("created c/b/x").says("deleted notes.txt");
        world.probe_as(kind, "", "rm-r c ; list .").ok().prints("");
    }
}

#[test]
fn nothing_outside_is_readable_until_it_is_granted() {
    let world = world();
    for kind in KINDS {
        for path in ["@/outside/secret.txt", "../outside/secret.txt", "@/work/../outside/secret.txt"] {
            let flag = world.flag_to_read("outside/secret.txt");
            world.probe_as(kind, "", &format!("read {path}")).exits(1).never_shows("TOP SECRET").says(&flag);
            world.probe_as(kind, &flag, &format!("read {path}")).ok().prints("TOP SECRET");
            world.probe_as(kind, "--allow-read ../outside", &format!("read {path}")).ok().prints("TOP SECRET");
        }
    }
}

#[test]
fn nothing_outside_is_writable_until_it_is_granted() {
    for kind in KINDS {
        let world = world();
        for step in ["write @/outside/secret.txt x", "write ../new.txt x", "rm ../outside/secret.txt", "mkdir ../d/e"] {
            world.probe_as(kind, "--allow-read ../outside", step).exits(1).says("--allow-write");
        }
        assert_eq!(world.read("outside/secret.txt"), "TOP SECRET");
        assert!(!world.has("new.txt") && !world.has("d"));
        world.probe_as(kind, "--allow-write ../new.txt --allow-write ../d", "write ../new.txt x ; mkdir ../d/e").ok();
        assert!(world.has("new.txt") && world.has("d/e"));
    }
}

#[test]
fn a_granted_file_does_not_open_its_neighbours() {
    let world = world();
    let flags = "--allow-write ../outside/report.txt";
    world.probe(flags, "write ../outside/report.txt x ; list ../outside").ok().prints("");
    world.probe(flags, "read ../outside/secret.txt").exits(1).never_shows("TOP SECRET");
}

#[test]
fn a_folder_whose_name_starts_like_a_grant_is_outside() {
    let world = world();
    world.write("work-2/secret.txt", "TOP SECRET");
    world.probe("", "read @/work-2/secret.txt").exits(1).never_shows("TOP SECRET");
    world.probe("--allow-read @/work-2", "read @/work-2/secret.txt").ok().prints("TOP SECRET");
}

#[test]
fn folders_above_a_grant_look_empty() {
    world().probe("", "list .. ; list /").ok().prints("");
}

#[test]
fn read_only_narrows_the_workspace() {
    let world = world();
    for step in ["write notes.txt x", "rm notes.txt", "mv notes.txt b", "touch notes.txt", "chmod 777 notes.txt"] {
        world.probe("--read-only", step).exits(1).says("read-only");
    }
    world.probe("--read-only --allow-write out", "read notes.txt ; mkdir out ; write out/a x").ok().prints("notes");
}

#[test]
fn a_file_opened_for_reading_cannot_be_written() {
    let world = world();
    world.probe("", "write-read-only notes.txt").exits(1);
    assert_eq!(world.read("work/notes.txt"), "notes");
}

#[test]
fn a_skills_own_folder_stays_read_only_whatever_is_granted() {
    let world = world();
    for flags in ["", "--workspace @/skills", "--workspace @/skills/probe", "--allow-write @/skills/probe"] {
        let steps = "read @/skills/probe/asset.txt ; write @/skills/probe/asset.txt x";
        world.probe(flags, steps).exits(1).prints("an asset").says("own folder is always read-only");
    }
    world.probe("--workspace @/skills", "mv probe other").exits(1);
    assert_eq!(world.read("skills/probe/asset.txt"), "an asset");
}

#[test]
fn what_other_tools_trust_is_read_only_until_it_is_named() {
    let trusted = [".git/hooks/x", "a/b/.GIT/config", ".husky/x", ".envrc", ".vscode/tasks.json", ".agents/x"];
    let more = [".claude/x", ".codex/x", ".cursor/x", ".mcp.json", "skills/a/SKILL.md", "SKILLS/a", "wasm-skill.lock"];
    let world = world();
    for path in trusted.into_iter().chain(more) {
        world.write(&format!("work/{path}"), "before");
        let steps = format!("read {path} ; write {path} after");
        let flag = format!("--allow-write {}", world.at(&format!("work/{path}")));
        world.probe("--allow-write .", &steps).exits(1).prints("before").says(&flag);
        world.probe(&flag, &steps).ok().prints("before");
        assert_eq!(world.read(&format!("work/{path}")), "after");
    }
}

#[test]
fn protected_names_cannot_be_created() {
    for kind in KINDS {
        let world = world();
        let steps = ["mkdir .git", "mkdir a/.Claude", "write .env x", "mkdir skills", "mv notes.txt .envrc"];
        for step in steps.into_iter().chain(["link notes.txt .mcp.json", "symlink a .vscode", "mv a .git"]) {
            world.probe_as(kind, "", &format!("mkdir a ; {step}")).exits(1).says("refused");
        }
        world.probe_as(kind, "", "list . ; list a").ok().prints("a\nnotes.txt\n");
        world.probe_as(kind, "--allow-write .git", "mv a .git").ok();
    }
}

#[test]
fn credentials_are_neither_read_nor_listed_until_they_are_named() {
    let world = world();
    for path in [".env", "app/.env.local", ".ssh/id_rsa", ".AWS/credentials"] {
        world.write(&format!("work/{path}"), "TOP SECRET");
        for step in [format!("read {path}"), format!("mv {path} x"), format!("link {path} x"), format!("rm {path}")] {
            world.probe("", &step).exits(1).never_shows("TOP SECRET").says("credentials");
        }
        let flag = format!("--allow-read {path}");
        world.probe(&flag, &format!("read {path} ; write {path} x")).exits(1).prints("TOP SECRET");
    }
    world.probe("", "list . ; list app").ok().prints("app\nnotes.txt\n");
}

#[test]
fn a_folder_cannot_be_moved_with_something_protected_inside() {
    let world = world();
    world.write("work/a/b/.git/config", "x").write("work/c/.env", "x").write("work/d/plain", "x");
    world.probe("", "mv a z").exits(1).says("a/b/.git, which is protected");
    world.probe("", "mv c z").exits(1).says("c/.env, which is protected");
    world.probe("", "mv d z").ok();
}

#[test]
fn a_rename_cannot_fill_a_skill_root() {
    let world = world();
    world.write("work/vendor/skills/.keep", "");
    let steps = "mkdir new/skills/evil ; mv vendor old";
    world.probe("--skills vendor/skills", steps).exits(1).says("a protected path lies below it");
    world.probe("", steps).ok();
}

#[test]
fn own_state_is_absent_even_inside_a_grant() {
    let world = world();
    world.write("state/grants.json", "TOP SECRET");
    world.probe("--allow-write @", "read @/outside/secret.txt ; list @").ok().never_shows("state");
    world.probe("--allow-write @", "read @/state/grants.json").exits(1).never_shows("TOP SECRET").says("own state");
    world.probe("--allow-write @", "write @/state/new x").exits(1).says("own state");
    world.run(&["exec", "--allow-read", &world.at("state"), "probe", "sdk.wasm"]).exits(126).says("own state");
}

#[test]
fn tmp_is_private_and_the_user_hears_what_is_left_there() {
    let world = world();
    let name = format!("/tmp/result{}.txt", world.path("").file_name().unwrap().display()).replacen('.', "-", 1);
    for kind in KINDS {
        let steps = format!("write {name} x ; read {name}");
        world.probe_as(kind, "", &steps).ok().prints("x").says(&format!("--allow-write {name}"));
        assert!(!std::path::Path::new(&name).exists());
    }
    world.probe("", &format!("read {name}")).exits(1);
    world.probe("", "write /tmp/draft x ; mv /tmp/draft final.txt").ok().never_shows("not kept");
    assert_eq!(world.read("work/final.txt"), "x");
}

#[test]
fn home_is_private_but_shows_what_was_granted_in_the_real_one() {
    let world = world();
    world.write("home/notes/a.txt", "mine");
    let run = |flags| {
        let mut command =
            world.probe_command("sdk", flags, "write /home/wasm-skill/x x ; read /home/wasm-skill/notes/a.txt");
        Output::from(command.env("HOME", world.path("home")).output().unwrap())
    };
    run("").exits(1).says(&world.flag_to_read("home/notes/a.txt"));
    run("--allow-read @/home/notes").ok().prints("mine");
    assert!(!world.has("home/x"));
}

#[test]
fn the_home_folder_is_the_workspace_only_when_named() {
    let world = world();
    let run = |flags| {
        let mut command = world.probe_command("sdk", flags, "write x x");
        Output::from(command.env("HOME", world.path("home")).current_dir(world.path("home")).output().unwrap())
    };
    run("").exits(126).says("--workspace");
    run("--workspace .").ok();
}

#[test]
fn the_environment_holds_only_what_was_granted() {
    let world = world();
    let run =
        |flags| Output::from(world.probe_command("sdk", flags, "env TOKEN").env("TOKEN", "t0k").output().unwrap());
    run("").exits(1).says("probe failed");
    run("--allow-env TOKEN").ok().prints("t0k\n");
    run("--env TOKEN=a=b").ok().prints("a=b\n");
}

#[test]
fn there_are_no_sockets() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    world().probe("", &format!("connect {}", listener.local_addr().unwrap())).exits(1).says("probe failed");
    assert!(listener.accept().is_err());
}

#[test]
fn a_child_has_its_parents_grants_and_no_more() {
    let world = world();
    world.probe("", "child read ../outside/secret.txt").exits(1).says("the child exited with 1").says("--allow-read");
    world.probe("--allow-read ../outside", "child read ../outside/secret.txt").ok().prints("TOP SECRET");
}

#[test]
fn a_plain_guest_prefers_the_workspaces_own_tmp() {
    let world = world();
    world.write("work/tmp/a", "here");
    world.probe_as("plain", "", "read tmp/a").ok().prints("here");
}

#[cfg(unix)]
#[test]
fn modes_survive_saving_by_rename_and_never_gain_special_bits() {
    use std::os::unix::fs::PermissionsExt;
    let world = world();
    let mode = || world.path("work/notes.txt").metadata().unwrap().permissions().mode() & 0o7777;
    world.probe("", "chmod 6750 notes.txt ; write new x ; mv new notes.txt").ok();
    assert_eq!(mode(), 0o750);
    world.probe("", "write new x ; chmod 600 new ; mv new notes.txt").ok();
    assert_eq!(mode(), 0o600);
}

#[cfg(unix)]
#[test]
fn a_named_pipe_is_refused_and_does_not_hang() {
    let world = world();
    assert!(std::process::Command::new("mkfifo").arg(world.path("work/pipe")).status().unwrap().success());
    world.probe("", "read pipe").exits(1).says("pipe, socket or device");
    world.probe("", "write /dev/null x ; write /dev/stdout shown").ok().prints("shown");
}

#[cfg(target_os = "linux")]
#[test]
fn the_user_hears_of_what_a_guest_could_not_see() {
    use std::os::unix::ffi::OsStrExt;

    let world = World::with_probe();
    world.write("work/app/.env", "private");
    world.probe("", "list app").ok().never_shows(".env");
    world.probe("", "rm-r app").exits(1).says("--allow-read");
    world.probe("", "try stat app/.env").ok().says("--allow-read");
    std::fs::write(world.path("work").join(std::ffi::OsStr::from_bytes(b"caf\xe9")), "").unwrap();
    world.probe("", "list .").ok().says("its name is not UTF-8");
}
