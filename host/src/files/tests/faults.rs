//! Each write to the disk in turn fails, finds the disk full, or is the last before a kill.

use std::io::ErrorKind;

use super::script::{attempt, must};
use super::*;
use crate::files::backend::faults::{Fault, with_fault};

const FAULTS: [Fault; 3] = [Fault::Kill, Fault::Error(ErrorKind::Other), Fault::Error(ErrorKind::StorageFull)];

/// Between them, every kind of record and every way back.
const SCRIPTS: [&str; 5] = [
    "write a changed; append b more; chmod 700 d; mv d moved; truncate moved/e/b 66000; write new x; link new twin",
    "mv a t; mv b a; mv t b; write-at a 3 inside; rm l; mkdir l; mv e l/e; symlink b e",
    "rm d; write d file; write t saved; mv t a; rm b; mkdir b; write b/c x",
    "write a first; mv a z",
    "mv d/e x; mv d x/d; mv a x/d/a; chmod 600 b; touch b",
];

/// Tries `check` with a fault at each write, until it finishes without meeting one.
fn at_each_write(check: impl Fn(&Bench, &str, &dyn Fn(&dyn Fn()) -> bool, &str) -> bool) {
    let mut met = 0;
    for (index, steps) in SCRIPTS.into_iter().enumerate() {
        // `tests/load` gives each script every fault.
        let count = if crate::fuzz::rounds(1) > 1 { FAULTS.len() } else { 1 };
        for fault in FAULTS.into_iter().cycle().skip(index).take(count) {
            for number in 0.. {
                let context = format!("{fault:?} at write {number} of {steps}");
                if !check(&Bench::new(), steps, &|work| with_fault(fault, number, work), &context) {
                    break;
                }
                met += 1;
            }
        }
    }
    assert!(met > 100, "only {met} faults were met");
}

#[test]
fn a_call_or_its_rollback_can_be_undone_after_any_fault() {
    for closing in [Closing::Succeeded, Closing::Stopped] {
        at_each_write(|bench, steps, faulty, context| {
            let start = bench.snapshot();
            let was_met = faulty(&|| {
                let files = bench.call();
                attempt(&files, steps);
                files.ledger.close(closing);
            });
            bench.reverse_all(Series::Done, context);
            bench.assert_is(&start, context);
            was_met
        });
    }
}

#[test]
fn the_next_undo_finishes_one_that_met_a_fault() {
    at_each_write(|bench, steps, faulty, context| {
        let start = bench.snapshot();
        bench.run(steps);
        let end = bench.snapshot();
        let was_met = faulty(&|| drop(bench.reverse(Series::Done, false)));
        bench.reverse_all(Series::Done, context);
        bench.assert_is(&start, context);
        // Only a full disk costs the way back.
        if !context.contains("StorageFull") {
            bench.reverse_all(Series::Undone, context);
            bench.assert_is(&end, context);
        }
        was_met
    });
}

#[test]
fn the_next_redo_finishes_one_that_met_a_fault() {
    at_each_write(|bench, steps, faulty, context| {
        bench.run(steps);
        let end = bench.snapshot();
        bench.undo();
        let was_met = faulty(&|| drop(bench.reverse(Series::Undone, false)));
        bench.reverse_all(Series::Undone, context);
        bench.assert_is(&end, context);
        was_met
    });
}

#[test]
fn an_apply_that_meets_a_fault_is_made_whole_by_the_next() {
    at_each_write(|bench, steps, faulty, context| {
        let (start, real) = (bench.snapshot(), Bench::new());
        real.run(steps);
        let files = bench.dry_call(&DryRun::default());
        must(&files, steps);
        files.ledger.close(Closing::Succeeded);
        drop(files);
        let is_applied = std::cell::Cell::new(false);
        let was_met = faulty(&|| is_applied.set(bench.apply().is_ok()));
        if !is_applied.get() {
            if !context.contains("Kill") {
                bench.assert_is(&start, context);
            }
            assert!(bench.apply().unwrap_or_else(|error| panic!("{error}: {context}")), "{context}");
        }
        bench.assert_is(&real.snapshot(), context);
        was_met
    });
}
