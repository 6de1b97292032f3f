//! What runs without the user choosing to run it is protected for what it is, whatever its name.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::symlink;

use crate::library::probe;
use crate::support::{Output, World};

const SKILL: &str = "---\nname: real\ndescription: x\n---\n";

fn link(world: &World, target: &str, path: &str) {
    fs::create_dir_all(world.path(path).parent().unwrap()).unwrap();
    symlink(target, world.path(path)).unwrap();
}

fn repository(world: &World, folder: &str) {
    for part in ["HEAD", "objects/x", "refs/x"] {
        world.write(&format!("{folder}/{part}"), "");
    }
}

/// `steps` fail with a refusal, and work with the flag that it names.
#[track_caller]
fn needs_its_flag(world: &World, steps: &str) {
    needs_its_flag_with(|flags| world.probe(flags, steps));
}

#[track_caller]
fn needs_its_flag_with(run: impl Fn(&str) -> Output) {
    let refused = run("").exits(1).never_shows("TOP SECRET").says("refused");
    let (_, flag) = refused.stderr.split_once("to allow it, pass ").unwrap_or_else(|| panic!("{refused}"));
    run(flag.lines().next().unwrap()).ok();
}

#[test]
fn a_folder_on_the_path_is_read_only_with_what_its_links_lead_to() {
    let world = World::with_probe();
    world.write("work/src/tool.sh", "").write("work/src/other.sh", "");
    link(&world, "../src/tool.sh", "work/bin/tool");
    let with_path = |entry: &str, flags: &str, steps: &str| {
        Output::from(
            world.probe_command("sdk", flags, steps).env("PATH", format!("{entry}:/usr/bin")).output().unwrap(),
        )
    };
    link(&world, "../work/src/linked.sh", "tools/linked");
    for (entry, steps) in [
        (world.at("tools"), "write src/linked.sh x"),
        (world.at("work/bin"), "write bin/git x"),
        (world.at("work/bin"), "write src/tool.sh x"),
        ("not/yet".into(), "mkdir not/yet ; write not/yet/git x"),
        (world.at("work"), "write git x"),
    ] {
        needs_its_flag_with(|flags| with_path(&entry, flags, steps));
    }
    with_path(&world.at("work/bin"), "", "mv bin elsewhere").exits(1).says("refused");
    with_path(&format!(".:{}", world.at("work/bin")), "", "write src/other.sh x").ok();
}

#[test]
fn a_virtual_environment_of_any_name_is_read_only_and_cannot_be_made() {
    let world = World::with_probe();
    world.write("work/a/tools/pyvenv.cfg", "").write("work/a/tools/lib/x", "").write("work/b/conda-meta/x", "");
    for steps in ["write a/tools/lib/evil.pth x", "write b/python x", "mkdir c ; write c/pyvenv.cfg x"] {
        needs_its_flag(&world, steps);
    }
    link(&world, "lib", "work/a/tools/lib64");
    link(&world, "/usr/bin/python3", "work/a/tools/bin/python");
    world.probe("--allow-write a/tools", "write a/tools/lib/x y ; rm a/tools/lib64 ; rm-r a/tools/bin").ok();
}

#[test]
fn a_git_directory_of_any_name_is_read_only_with_what_its_settings_name() {
    let world = World::with_probe();
    repository(&world, "work/deep/bare");
    repository(&world, "work/.git");
    world.write("work/.git/config", "[core]\n\thooksPath = \"tools/hooks\"\n[include]\n\tpath = ../shared.cfg\n");
    world.write("work/app/.git", "gitdir: ../store\n").write("work/store/x", "").write("work/tools/hooks/x", "");
    for path in ["deep/bare/config", "store/config", "tools/hooks/pre-commit", "shared.cfg"] {
        needs_its_flag(&world, &format!("write {path} x"));
    }
    world.probe("--workspace deep/bare", "write config x").exits(1).says("other tools trust");
    world.probe("", "write tools/other x").ok();
    needs_its_flag(&world, "mv deep shallow");
}

#[test]
fn git_settings_count_in_every_file_and_spelling() {
    for (file, settings) in [
        ("work/.git/config", "[core] hooksPath = hooks # ours\n"),
        ("work/.git/config", "[core]\r\n  HooksPath=ho\\\r\n\"oks\" ; ours\r\n"),
        ("work/.git/config.worktree", "[core]\nfsmonitor = sh hooks/run --fast\n"),
        ("home/.config/git/config", "[core]\nhooksPath = hooks\n"),
    ] {
        let world = World::with_probe();
        repository(&world, "work/.git");
        world.write(file, settings).write("work/hooks/run", "");
        needs_its_flag_with(|flags| {
            let mut command = world.probe_command("sdk", flags, "write hooks/run x");
            command.env("HOME", world.path("home")).env_remove("XDG_CONFIG_HOME").output().unwrap().into()
        });
    }
    let world = World::with_probe();
    world.write("work/.git", "gitdir: ../main/.git/worktrees/work\n").write("work/hooks/run", "");
    world.write("main/.git/worktrees/work/commondir", "../..\n").write("main/.git/config", "[core]\nhooksPath=hooks");
    needs_its_flag(&world, "write hooks/run x");
}

#[test]
fn a_workspace_inside_what_runs_is_read_only() {
    let world = World::with_probe();
    repository(&world, "work/bare");
    world.write("work/env/pyvenv.cfg", "");
    for (folder, code) in [("bare/hooks", 1), ("env/lib/site-packages", 1), ("bare/main", 0), ("env/src", 0)] {
        world.write(&format!("work/{folder}/x"), "");
        world.probe(&format!("--workspace {folder}"), "write x y").exits(code);
    }
}

#[test]
fn the_flag_for_a_move_opens_both_of_its_ends() {
    let world = World::with_probe();
    world.write("work/sub/.vscode/tasks.json", "");
    let refused = world.probe("--allow-write sub/.vscode", "mv sub moved").exits(1);
    refused.says(&format!("--allow-write {}", world.at("work/moved/.vscode")));
    world.probe("--allow-write sub/.vscode --allow-write moved/.vscode", "mv sub moved").ok();
}

#[test]
fn no_guest_adds_the_last_piece_of_a_git_directory() {
    for (before, last) in [
        ("mkdir d/objects ; mkdir d/refs", "write d/HEAD x"),
        ("mkdir d/objects ; write d/HEAD x", "mkdir d/refs"),
        ("mkdir d/refs ; write d/HEAD x ; mkdir o", "mv o d/objects"),
        ("mkdir d/refs ; write d/HEAD x", "symlink later d/objects"),
        ("mkdir d ; write d/commondir .. ; write h x", "link h d/HEAD"),
        ("mkdir objects ; mkdir refs ; write /tmp/h x", "write HEAD x"),
    ] {
        let world = World::with_probe();
        world.probe("", before).ok();
        needs_its_flag(&world, last);
    }
    World::with_probe().probe("", "mkdir src/objects ; mkdir src/refs ; mkdir src/head ; write src/config x").ok();
}

#[test]
fn a_skill_root_is_protected_at_any_depth_with_what_its_links_lead_to() {
    let world = World::with_probe();
    world.write("work/app/skills/real/SKILL.md", SKILL).write("work/shared/lib.sh", "");
    world.write("work/far/x", "").write("work/helpers/x", "");
    for name in ["mine", "yours", "theirs"] {
        world.write(&format!("work/{name}/SKILL.md"), SKILL);
    }
    link(&world, "../../../shared", "work/app/skills/real/lib");
    link(&world, "../far", "work/shared/further");
    link(&world, &world.at("work/helpers"), "skills/probe/helpers");
    for steps in [
        "write app/skills/real/x.sh x",
        "mkdir app/skills/new",
        "write shared/lib.sh x",
        "write far/x x",
        "write helpers/x x",
        "mkdir b/skills/new ; write b/skills/new/SKILL.md x",
        "mkdir c/skills ; symlink ../../mine c/skills/mine",
        "mkdir d ; symlink ../yours d/skills",
        "mkdir e/skills ; mv theirs e/skills/theirs",
    ] {
        needs_its_flag(&world, steps);
    }
}

#[test]
fn ordinary_folders_and_new_skills_are_not_protected() {
    let world = World::with_probe();
    world.write("work/src/skills/attack.ts", "");
    let steps = "write src/skills/attack.ts x ; mkdir src/skills/magic ; mkdir my-skill ; write my-skill/SKILL.md x";
    world.probe("", steps).ok();
    world.probe("", "write my-skill/SKILL.md y ; mv my-skill renamed ; mkdir bin ; write bin/run x").ok();
    for _ in 0..2 {
        world.probe("--allow-write skills", "mkdir skills/new ; write skills/new/SKILL.md x").ok();
    }
}

#[test]
fn the_target_of_a_protected_link_is_protected_at_any_depth() {
    let world = World::with_probe();
    world.write("work/conf/vars", "TOP SECRET").write("work/hooks/x", "").write("work/conf/real.json", "");
    link(&world, "../../conf/vars", "work/app/deep/.env");
    link(&world, "../hooks", "work/.git/hooks");
    link(&world, "../conf/middle", "work/.claude/settings.json");
    link(&world, "real.json", "work/conf/middle");
    link(&world, "../conf/unmade", "work/app/.envrc");
    for steps in
        ["stat conf/vars ; read conf/vars", "write hooks/pre-commit x", "write conf/real.json x", "write conf/unmade x"]
    {
        needs_its_flag(&world, steps);
    }
    for steps in ["rm conf/middle", "mv conf other", "link conf/vars mine", "symlink conf/vars mine"] {
        world.probe("", steps).exits(1).says("refused");
    }
}

#[tokio::test]
async fn a_running_host_notices_a_new_link() {
    let world = World::with_probe();
    world.write("work/conf/vars", "TOP SECRET").write("work/app/x", "");
    let session = world.session();
    assert_eq!(probe(&session, "read conf/vars").await.stdout, b"TOP SECRET");
    link(&world, "../conf/vars", "work/app/.env");
    assert!(!probe(&session, "read conf/vars").await.success());
}

#[test]
fn remembered_names_count_against_the_memory_limit() {
    let world = World::with_probe();
    let deep = vec!["x".repeat(250); 12].join("/");
    for number in 0..1500 {
        world.write(&format!("work/many/{deep}/{number}"), "");
    }
    world.probe("--max-memory 8MiB", "mv many moved").exits(137).says("--max-memory");
    world.probe("--max-memory 32MiB", "mv many moved").ok();
}
