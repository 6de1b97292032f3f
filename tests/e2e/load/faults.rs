//! A host in a bad place, and input past a limit. `engine` has the damaged cache and the cap on address space.

use std::fs::File;

use crate::support::{Output, World};

#[test]
fn without_a_home_to_write_in_reading_works_and_writing_is_refused() {
    let world = World::with_probe();
    // Even root cannot make a folder inside a file.
    world.write("locked", "").write("work/note", "old");
    let run = |steps| {
        let mut command = world.probe_command("plain", "", steps);
        command.env("HOME", world.path("locked")).env_remove("WASM_SKILL_HOME").env_remove("WASM_SKILL_CACHE");
        Output::from(command.env_remove("XDG_DATA_HOME").env_remove("XDG_CACHE_HOME").output().unwrap())
    };
    run("read note").ok().prints("old").says("set WASM_SKILL_HOME").says("set WASM_SKILL_CACHE");
    run("write note new").exits(1).says("cannot be kept for undo").says("WASM_SKILL_HOME");
    assert_eq!(world.read("work/note"), "old");
}

#[cfg(target_os = "linux")]
#[test]
fn a_closed_or_full_stdout_is_no_crash() {
    let world = crate::functions::world();
    for args in [&["list"][..], &["show", "types"], &["exec", "types", "count"], &["completions", "zsh"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        Output::from(world.command(args).stdout(writer).output().unwrap()).ok().never_shows("panicked");
        let full = File::options().write(true).open("/dev/full").unwrap();
        Output::from(world.command(args).stdout(full).output().unwrap()).exits(125).says("No space left");
    }
}

#[test]
fn a_huge_component_deep_json_and_a_deep_path_are_refused() {
    let world = crate::functions::world();
    File::create(world.path("skills/types/huge.wasm")).unwrap().set_len(129 << 20).unwrap();
    world.run(&["show", "types"]).ok().shows("huge.wasm cannot be read").shows("128");
    world.run(&["exec", "types", "huge.wasm"]).exits(2).says("128");
    world
        .run_with_stdin(&["exec", "types", "count", "--input", "-"], "[".repeat(1 << 20))
        .exits(2)
        .says("recursion limit");
    let world = World::with_probe();
    world.probe("", &format!("mkdir {}", "d/".repeat(100))).ok();
    world.probe("", &format!("mkdir {}", "e/".repeat(200))).exits(1).says("too long");
}
