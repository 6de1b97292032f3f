//! Seeded histories, against an oracle that only takes snapshots.

use fastrand::Rng;

use super::script::{attempt, random};
use super::*;
use crate::files::{Change, ChangeKind};
use crate::fuzz::rounds;

/// What `effects` must list: all that differs, and nothing as made or deleted that was not.
#[track_caller]
fn assert_lists(changes: &[Change], work: &Path, before: &Snapshot, after: &Snapshot, context: &str) {
    let listed: BTreeMap<_, _> = changes.iter().map(|it| (it.path.strip_prefix(work).unwrap(), it.kind)).collect();
    for path in before.keys().chain(after.keys()).map(PathBuf::as_path).chain(listed.keys().copied()) {
        let kind = ChangeKind::between(before.contains_key(path), after.contains_key(path));
        if listed.contains_key(path) || before.get(path) != after.get(path) {
            assert_eq!(listed.get(path).copied(), kind, "{path:?}: {context}");
        }
    }
}

#[test]
fn fuzzed_histories_go_back_and_forth_exactly() {
    let mut reversals = 0;
    for seed in 0..rounds(40) {
        let (bench, mut rng) = (Bench::new(), Rng::with_seed(seed));
        // What an undo and a redo must each lead to.
        let (mut past, mut future): (Vec<Snapshot>, Vec<Snapshot>) = Default::default();
        let mut story = format!("seed {seed}");
        for _ in 0..8 {
            let (before, steps, choice) = (bench.snapshot(), random(&mut rng, "", 25), rng.usize(..7));
            story += &format!("\n{choice}: {steps}");
            match choice {
                0 | 1 if !past.is_empty() => {
                    assert_eq!(bench.reverse(Series::Done, false).unwrap().conflicts, [], "{story}");
                    bench.assert_is(&past.pop().unwrap(), &story);
                    future.push(before);
                    reversals += 1;
                }
                2 if !future.is_empty() => {
                    assert_eq!(bench.reverse(Series::Undone, false).unwrap().conflicts, [], "{story}");
                    bench.assert_is(&future.pop().unwrap(), &story);
                    past.push(before);
                    reversals += 1;
                }
                3 => {
                    let files = bench.call();
                    attempt(&files, &steps);
                    assert_eq!(files.ledger.close(Closing::Stopped).conflicts, [], "{story}");
                    bench.assert_is(&before, &story);
                }
                _ => {
                    let files = bench.call();
                    attempt(&files, &steps);
                    let changes = files.ledger.close(Closing::Succeeded).changes;
                    assert_lists(&changes, &bench.work, &before, &bench.snapshot(), &story);
                    bench
                        .journal
                        .compare(&bench.work, None)
                        .map(drop)
                        .or_else(|e| changes.first().map_or(Ok(()), |_| Err(e)))
                        .unwrap();
                    past.extend((!changes.is_empty()).then_some(before));
                    future.clear();
                }
            }
        }
    }
    assert!(reversals > 40, "only {reversals} undos and redos");
}

#[test]
fn fuzzed_dry_runs_see_and_apply_what_a_real_call_does() {
    for seed in 0..rounds(40) {
        let (real, dry, mut rng) = (Bench::new(), Bench::new(), Rng::with_seed(seed));
        let (start, dry_run) = (dry.snapshot(), DryRun::default());
        let mut story = format!("seed {seed}");
        for _ in 0..3 {
            let steps = random(&mut rng, "", 25);
            let closing = if rng.usize(..4) == 0 { Closing::Stopped } else { Closing::Succeeded };
            story += &format!("\n{}: {steps}", closing == Closing::Stopped);
            let (before, real_call, dry_call) = (real.snapshot(), real.call(), dry.dry_call(&dry_run));
            for step in steps.split(';') {
                assert_eq!(attempt(&real_call, step), attempt(&dry_call, step), "{step}: {story}");
            }
            real_call.ledger.close(closing);
            assert_lists(&dry_call.ledger.close(closing).changes, &dry.work, &before, &real.snapshot(), &story);
            dry.assert_is(&start, &story);
        }
        let stored = Previews::new(&dry.state).find(&dry.work, None).next().unwrap().unwrap();
        assert_lists(
            &stored.compare(&dry.work).unwrap().checkpoint.changes,
            &dry.work,
            &start,
            &real.snapshot(),
            &story,
        );
        assert!(dry.apply().unwrap_or_else(|error| panic!("{error}: {story}")), "{story}");
        dry.assert_is(&real.snapshot(), &story);
        dry.reverse_all(Series::Done, &story);
        dry.assert_is(&start, &story);
    }
}

/// Whatever calls, dry runs, undos and redos come between, what the user wrote can be had back.
#[test]
fn fuzzed_calls_at_once_lose_nothing_of_the_user_s() {
    for seed in 0..rounds(20) {
        let (bench, mut rng) = (Bench::new(), Rng::with_seed(seed));
        bench.write("x/a", "in x").write("x/d/a", "deep in x").write("y/a", "in y").write("y/b", "also in y");
        let mut edits = Vec::new();
        for round in 0..5 {
            // Calls at once, each in a folder of its own, and each ending in its own way.
            let before = bench.snapshot();
            let calls = ["x/", "y/", "d/"].map(|folder| (folder, random(&mut rng, folder, 20), rng.usize(..3)));
            let story = format!("seed {seed}, round {round}: {calls:?}");
            std::thread::scope(|scope| {
                for (_, steps, ending) in &calls {
                    scope.spawn(|| {
                        let files = if *ending == 2 { bench.dry_call(&DryRun::default()) } else { bench.call() };
                        attempt(&files, steps);
                        let closing = if *ending == 0 { Closing::Stopped } else { Closing::Succeeded };
                        assert_eq!(files.ledger.close(closing).conflicts, [], "{story}");
                    });
                }
            });
            let mut after = bench.snapshot();
            for (folder, ..) in calls.iter().filter(|(.., ending)| *ending == 1) {
                after.retain(|path, _| !path.starts_with(folder));
                after.extend(before.clone().into_iter().filter(|(path, _)| path.starts_with(folder)));
            }
            assert!(after == before, "a rollback or a dry run left a trace: {story}");

            let mut files = bench.snapshot();
            files.retain(|path, (mode, content)| {
                let is_an_edit = memchr::memmem::find(content, b"the user's edit").is_some();
                *mode & 0o170000 == 0o100000 && path.iter().count() > 1 && !is_an_edit
            });
            let edit = format!("the user's edit {seed} {round}");
            if let Some(path) = rng.choice(files.into_keys()) {
                fs::remove_file(bench.work.join(&path)).unwrap();
                bench.write(path.to_str().unwrap(), &edit);
                edits.push(edit.clone());
            }
            for _ in 0..rng.usize(..3) {
                let _ = bench.reverse(if rng.usize(..3) == 0 { Series::Undone } else { Series::Done }, rng.bool());
            }
            // Only a later call may take the edit out of sight.
            let places = [bench.snapshot(), snapshot(&bench.state.join("set-aside"))];
            let is_there = places.iter().flat_map(Snapshot::values).any(|(_, content)| *content == edit.as_bytes());
            assert!(is_there || edits.last() != Some(&edit), "{story}");
            assert!(!bench.snapshot().keys().any(|path| path.to_string_lossy().contains(".wasm-skill")), "{story}");
        }
        let everything = [bench.snapshot(), snapshot(&bench.state)];
        for edit in edits {
            let mut contents = everything.iter().flat_map(Snapshot::values).map(|(_, content)| content);
            assert!(contents.any(|it| memchr::memmem::find(it, edit.as_bytes()).is_some()), "{edit} is lost");
        }
    }
}
