//! Real processes, killed at any moment of a call, an undo, a redo or an apply.

use std::io::{BufRead, BufReader};
use std::process::Command;
use std::time::{Duration, Instant};

use wasm_skill::{Error, Session};

use super::size;
use crate::support::World;
use crate::undo::random::Random;
use crate::undo::{Tree, furnished, tree};

/// Kills `command` somewhere in the time that it is likely to take. Returns whether it was still running.
fn kill_midway(mut command: Command, random: &mut Random, likely: Duration) -> bool {
    let mut child = command.spawn().unwrap();
    std::thread::sleep(likely.mul_f64(random.0.f64()));
    child.kill().unwrap();
    child.wait().unwrap().code().is_none()
}

#[track_caller]
fn assert_is(world: &World, expected: &Tree, seed: usize) {
    let found = tree(world);
    let brief = |tree: &Tree, path| tree.get(path).map(|(mode, bytes)| (format!("{mode:o}"), bytes.len()));
    let differing = expected.keys().chain(found.keys()).filter(|path| expected.get(*path) != found.get(*path));
    let differing: Vec<_> = differing.map(|path| (path, brief(expected, path), brief(&found, path))).collect();
    assert!(differing.is_empty(), "seed {seed}: {differing:?}");
}

async fn undo_all(session: &Session, seed: usize) {
    loop {
        match session.undo(None, false).await {
            Ok(undone) => assert_eq!(undone.conflicts, [], "seed {seed}"),
            Err(Error::NotFound(_)) => return,
            Err(error) => panic!("seed {seed}: {error}"),
        }
    }
}

#[tokio::test]
async fn a_killed_call_loses_no_original() {
    let world = furnished();
    let (session, start) = (world.session(), tree(&world));
    for seed in 0..size(100, 5000) {
        let mut random = Random(fastrand::Rng::with_seed(seed as u64));
        // The sleep only keeps a fast machine from finishing first.
        let steps = format!("write a begun ; echo begun ; {} ; sleep 60000", random.steps(400));
        let mut child = world.probe_command("sdk", "", &steps).spawn().unwrap();
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
        std::thread::sleep(Duration::from_micros(random.below(40_000) as u64));
        child.kill().unwrap();
        assert_eq!(child.wait().unwrap().code(), None, "seed {seed}");
        undo_all(&session, seed).await;
        assert_is(&world, &start, seed);
        std::fs::remove_dir_all(world.path("state/journal")).unwrap();
    }
}

#[tokio::test]
async fn a_killed_apply_undo_or_redo_is_finished_by_the_next() {
    let (mut kills, mut seed) = (0, 0);
    while kills < size(40, 5000) {
        seed += 1;
        let (world, mut random) = (furnished(), Random(fastrand::Rng::with_seed(seed as u64)));
        let (session, start) = (world.session(), tree(&world));
        let steps = format!("create-many 20 ; {}", random.steps(100));
        world.probe("--dry-run", &steps).ok();
        kills += usize::from(kill_midway(world.command(&["apply"]), &mut random, Duration::from_millis(40)));
        match session.apply(None).await {
            Ok(applied) => assert!(applied.outdated.is_empty(), "seed {seed}: {applied:?}"),
            Err(error) => assert!(error.to_string().contains("applied already"), "seed {seed}: {error}"),
        }
        let (end, began) = (tree(&world), Instant::now());
        world.run(&["undo"]).ok();
        let likely = began.elapsed();
        for _ in 0..5 {
            kills += usize::from(kill_midway(world.command(&["redo"]), &mut random, likely));
            while let Ok(redone) = session.redo(None, false).await {
                assert_eq!(redone.conflicts, [], "seed {seed}");
            }
            assert_is(&world, &end, seed);
            kills += usize::from(kill_midway(world.command(&["undo"]), &mut random, likely));
            undo_all(&session, seed).await;
            assert_is(&world, &start, seed);
        }
    }
}
