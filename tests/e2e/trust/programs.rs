//! Finding native programs.

use std::os::unix::fs::symlink;

use super::{install, plant, telltale, with_path};
use crate::support::{Output, World};

fn run_tool(world: &World, first: &str, name: &str) -> Output {
    let line = format!("echo started; {name}");
    with_path(world, first, world.command(&["sh", "--allow-run", name, "-c", &line])).shows("started")
}

#[test]
fn a_program_from_an_earlier_workspace_runs_only_once_that_is_forgotten() {
    let world = World::new();
    let (tool, root) = (plant(&world, "tool"), world.at("earlier"));
    run_tool(&world, "earlier/bin", "tool").exits(126).says(&tool).says(&format!("wasm-skill forget {root}"));
    assert!(!world.has("ran"));

    world.run(&["forget"]).ok().prints(&format!("{root}\n"));
    world.run(&["forget", "../home"]).exits(127).says("not on record");
    world.run(&["forget", "../earlier/"]).ok();
    run_tool(&world, "earlier/bin", "tool").exits(1);
    assert!(world.has("ran"));

    plant(&world, "other");
    run_tool(&world, "earlier/bin", "tool").exits(126);
}

#[test]
fn only_a_root_that_was_written_in_costs_its_programs() {
    let world = World::new();
    install(&world, "tools/bin/tool", "#!/bin/sh\necho fine");
    let tools = world.at("tools");
    world.run(&["sh", "--workspace", &tools, "-c", "ls; echo a > /tmp/a"]).ok();
    world.run(&["sh", "--allow-write", &tools, "-c", "echo a > a"]).ok();
    run_tool(&world, "tools/bin", "tool").ok().shows("fine");
    world.run(&["sh", "--allow-write", &tools, "-c", "echo a > ../tools/a"]).ok();
    run_tool(&world, "tools/bin", "tool").exits(126).says("where a script has written");
}

#[test]
fn hosts_that_write_at_once_all_go_on_record() {
    let world = World::new();
    let start = |index: usize| {
        let folder = format!("many/{}", index / 2);
        world.write(&format!("{folder}/there"), "");
        world.command(&["sh", "--workspace", &world.at(&folder), "-c", &format!(": > {index}")]).spawn().unwrap()
    };
    for child in Vec::from_iter((0..8).map(start)) {
        Output::from(child.wait_with_output().unwrap()).ok();
    }
    assert_eq!(world.run(&["forget"]).ok().stdout.lines().count(), 4);
}

#[test]
fn a_change_that_cannot_go_on_record_is_refused() {
    let world = World::new();
    world.write("state/written-v1", "not a folder");
    world.run(&["sh", "-c", "echo started; echo a > a"]).shows("started").says("refused to change");
    assert!(!world.has("work/a"));
}

#[test]
fn a_stored_write_grant_and_any_skill_s_folder_give_no_program() {
    let world = World::new();
    world.skill("writer", &[]);
    install(&world, "out/bin/tool", &telltale(&world));
    install(&world, "skills/writer/bin/tool", &telltale(&world));
    run_tool(&world, "skills/writer/bin", "tool").exits(126).says("a skill's folder");
    world.run(&["grant", "writer", "--allow-write", &world.at("out")]).ok();
    run_tool(&world, "out/bin", "tool").exits(126).says("wasm-skill revoke");
    assert!(!world.has("ran"));
    world.run(&["revoke", "writer"]).ok();
    world.write("state/grants/damaged.json", "{");
    run_tool(&world, "out/bin", "tool").exits(126).says("damaged.json");
    std::fs::remove_file(world.path("state/grants/damaged.json")).unwrap();
    run_tool(&world, "out/bin", "tool").exits(1);
    assert!(world.has("ran"));
}

#[test]
fn no_interpreter_helper_or_link_leads_to_a_planted_program() {
    let world = World::new();
    let planted = plant(&world, "helper");
    install(&world, "bin/direct", &format!("#!{planted}\n"));
    install(&world, "bin/twice", &format!("#!{}\n", world.at("bin/direct")));
    install(&world, "bin/relative", "#!../earlier/bin/helper\n");
    for name in ["direct", "twice", "relative"] {
        run_tool(&world, "bin", name).exits(126).says("its interpreter");
    }
    install(&world, "bin/by-env", "#!/usr/bin/env helper\n");
    install(&world, "bin/outer", "#!/bin/sh\nhelper; echo real | cat; neighbour");
    install(&world, "bin/neighbour", "#!/bin/sh\necho kept");
    symlink(&planted, world.path("bin/helper")).unwrap();
    symlink(&planted, world.path("bin/cat")).unwrap();
    run_tool(&world, "bin", "by-env").exits(1);
    run_tool(&world, "bin", "outer").ok().shows("real\nkept");
    assert!(!world.has("ran"));

    world.run(&["forget", "../earlier"]).ok();
    run_tool(&world, "bin", "by-env");
    assert!(world.has("ran"));
}

#[test]
fn a_version_file_cannot_send_a_shim_elsewhere() {
    let world = World::new();
    install(&world, "shims/tool", "#!/bin/sh\necho shim ran");
    world.write("work/.tool-versions", "# https://example.com\ntool 1.2\nnode lts/iron\n");
    run_tool(&world, "shims", "tool").ok().shows("shim ran");
    world.write("work/.tool-versions", "tool path:./planted\n");
    run_tool(&world, "shims", "tool").exits(126).says(".tool-versions").never_shows("shim ran");
}

#[test]
fn installers_come_from_no_workspace_in_any_mode() {
    for mode in ["read", "none"] {
        let mut world = World::new();
        world.skill("js", &[("skill.toml", &format!("workspace = {mode:?}")), ("x.js", "require('semver')")]);
        let npm = install(&world, "work/bin/npm", &telltale(&world));
        install(&world, "work/bin/python3", &telltale(&world));
        // A version that no other test puts in the shared cache.
        let mut command = world.command(&["exec", "--with", "npm:semver@0.0.404", "js", "x.js"]);
        Output::from(command.env("PATH", world.path("work/bin")).output().unwrap()).exits(1).says(&npm);

        world.cache = world.path("cache");
        let mut command = world.command(&["runtime", "install", "python"]);
        Output::from(command.env("PATH", world.path("work/bin")).output().unwrap()).says("install it elsewhere");
        assert!(!world.has("ran"));
    }
}

#[test]
fn add_and_build_take_no_planted_tool() {
    let world = World::new();
    world.skill("crate", &[("Cargo.toml", "")]);
    let url = format!("file://{}", world.at("absent"));
    for (tool, args) in [("git", ["add", &url]), ("rustc", ["build", "crate"])] {
        let planted = plant(&world, tool);
        let run = || {
            let mut command = world.bare_command();
            command.args(args.map(|arg| if arg == "crate" { "../skills/crate" } else { arg }));
            Output::from(command.env("PATH", world.path("earlier/bin")).output().unwrap())
        };
        run().exits(126).says(&planted).says("wasm-skill forget");
        assert!(!world.has("ran"));
        world.run(&["forget", "../earlier"]).ok();
        run();
        std::fs::remove_file(world.path("ran")).unwrap();
    }
}

#[test]
fn no_variable_sends_a_tool_to_where_a_guest_wrote() {
    let world = World::new();
    let planted = plant(&world, "ssh");
    install(&world, "bin/git", "#!/bin/sh\necho \"[$GIT_SSH_COMMAND][$HOME][$KEPT]\" >&2; exit 1");
    let add = || {
        let mut command = world.bare_command();
        command.args(["add", "file:///absent"]).env("GIT_SSH_COMMAND", format!("{planted} -v"));
        command.env("HOME", world.path("earlier")).env("KEPT", "/usr");
        with_path(&world, "bin", command)
    };
    add().says("[][/dev/null][/usr]").says("left GIT_SSH_COMMAND out").says("without your home folder");
    world.run(&["forget", "../earlier"]).ok();
    add().says(&format!("[{planted} -v][{}][/usr]", world.at("earlier")));
}

#[test]
fn doctor_offers_no_grant_for_a_planted_program() {
    let world = World::new();
    plant(&world, "gadget");
    world.skill("user", &[("scripts/x.sh", "#!/bin/sh\ngadget\n")]);
    let doctor = || with_path(&world, "earlier/bin", world.command(&["doctor", "user"]));
    doctor().shows("gadget").never_shows("is a host program, which");
    world.run(&["forget", "../earlier"]).ok();
    doctor().shows("is a host program, which");
}
