//! When code is compiled, and what happens to it afterwards.

use std::fs;
use std::path::PathBuf;

use crate::support::{Output, World};

fn world() -> World {
    let mut world = World::with_probe();
    world.cache = world.path("cache");
    for unused in ["sdk", "preview1"] {
        fs::remove_file(world.path(&format!("skills/probe/{unused}.wasm"))).unwrap();
    }
    world
}

fn compiled(world: &World) -> Vec<PathBuf> {
    let entries = fs::read_dir(world.cache.join("compiled")).into_iter().flatten().map(|entry| entry.unwrap().path());
    entries.filter(|path| path.extension().is_some_and(|extension| extension == "cwasm")).collect()
}

#[tokio::test]
async fn nothing_is_compiled_before_activation() {
    let world = world();
    world.skill("other", &[]).write("skills/other/a.wasm", wat::parse_str("(component)").unwrap());
    let session = world.session();
    assert!(session.catalog().prompt().contains("probe"));
    let skill = session.skill("probe").unwrap();
    assert!(!world.cache.exists());
    session.activate(&skill).await.unwrap();
    assert_eq!(compiled(&world).len(), 1);
}

#[test]
fn concurrent_processes_share_one_entry_and_later_ones_reuse_it() {
    let world = world();
    let children: Vec<_> = (0..4).map(|_| world.probe_command("plain", "", "echo hi").spawn().unwrap()).collect();
    for child in children {
        Output::from(child.wait_with_output().unwrap()).ok().prints("hi\n");
    }
    let written = || compiled(&world).iter().map(|entry| entry.metadata().unwrap().modified().unwrap()).collect();
    let before: Vec<_> = written();
    world.probe_as("plain", "", "echo hi").ok();
    assert_eq!((before.len(), before), (1, written()));
}

#[test]
fn a_damaged_entry_is_rebuilt() {
    let world = world();
    world.probe_as("plain", "", "echo hi").ok();
    let entry = &compiled(&world)[0];
    let good = fs::read(entry).unwrap();
    let mut overwritten = good.clone();
    overwritten[good.len() / 4..good.len() / 2].fill(0xcc);
    for damaged in [&overwritten[..], &good[..100]] {
        fs::write(entry, damaged).unwrap();
        world.probe_as("plain", "", "echo hi").ok().prints("hi\n");
        assert!(fs::read(entry).unwrap() == good);
    }
}

#[test]
fn precompiled_code_is_never_taken_from_a_skill() {
    let world = world();
    world.probe_as("plain", "", "echo hi").ok();
    fs::copy(&compiled(&world)[0], world.path("skills/probe/native.wasm")).unwrap();
    world.run(&["exec", "probe", "native.wasm"]).exits(126).says("precompiled code is never loaded");
}

#[test]
fn a_cache_that_cannot_be_written_costs_only_time() {
    let mut world = world();
    world.write("file", "");
    world.cache = world.path("file/cache");
    world.probe_as("plain", "", "echo hi").ok().prints("hi\n").says("WASM_SKILL_CACHE");
}

#[cfg(target_os = "linux")]
#[test]
fn the_host_works_without_the_address_space_for_a_pool() {
    let world = world();
    let run = |flags, steps| {
        let ours = world.probe_command("plain", flags, steps);
        let mut capped = std::process::Command::new("sh");
        capped.args(["-c", r#"ulimit -v 3000000 && exec "$@""#, "sh"]).arg(ours.get_program()).args(ours.get_args());
        capped.envs(ours.get_envs().map(|(name, value)| (name, value.unwrap()))).current_dir(world.path("work"));
        Output::from(capped.output().unwrap())
    };
    run("", "allocate 100 ; echo hi").ok().prints("hi\n");
    run("--max-memory 50MiB", "allocate 100").exits(137);
}
