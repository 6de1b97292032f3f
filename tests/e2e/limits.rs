//! Each limit stops a guest with its own message, and the same guest finishes under a higher one.

use std::process::Stdio;

use crate::files::KINDS;
use crate::support::{Output, World};

#[test]
fn time_stops_spinning_and_sleeping_guests() {
    let world = World::with_probe();
    for kind in KINDS {
        for step in ["spin", "sleep 3600000"] {
            world.probe_as(kind, "--timeout 1s", step).exits(124).says("time limit of 1s").says("--timeout");
        }
        world.probe_as(kind, "--timeout 60", "sleep 1100").ok();
    }
}

#[test]
fn time_stops_a_guest_that_waits_for_input_or_for_a_reader() {
    let world = World::with_probe();
    for step in ["cat", "print 10000"] {
        let mut child = world.probe_command("sdk", "--timeout 1s", step).stdin(Stdio::piped()).spawn().unwrap();
        let _held_open = (child.stdin.take(), child.stdout.take());
        Output::from(child.wait_with_output().unwrap()).exits(124).says("probe started");
    }
}

#[test]
fn memory_output_writes_and_open_files_are_bounded() {
    let cases = [
        ("--max-memory", "32MiB", "128MiB", "allocate 64", 137, "memory limit"),
        ("--max-output", "64KiB", "1MiB", "print 100", 126, "output limit"),
        ("--max-write", "64KiB", "1MiB", "fill big 100", 126, "write limit"),
        ("--max-write", "64KiB", "1MiB", "fill /tmp/big 100", 126, "write limit"),
        ("--max-write", "64KiB", "1MiB", "write-at sparse 200000 x", 126, "write limit"),
        ("--max-write", "64KiB", "1MiB", "write grown x ; truncate grown 200000", 126, "write limit"),
        ("--max-write", "64KiB", "1MiB", "create-many 100", 126, "write limit"),
        ("--max-open-files", "10", "30", "write f x ; hold f 20", 126, "10 open files"),
    ];
    for kind in KINDS {
        let world = World::with_probe();
        for (flag, low, high, steps, code, message) in cases {
            world.probe_as(kind, &format!("{flag} {low}"), steps).exits(code).says(message).says(flag);
            world.probe_as(kind, &format!("{flag} {high}"), steps).ok();
        }
    }
}

#[test]
fn closed_files_and_finished_children_no_longer_count() {
    let world = World::with_probe();
    world.probe("--max-open-files 2", "write f x ; reopen f 50").ok();
    world.probe("--max-memory 64MiB", "child allocate 40 ; child allocate 40").ok();
}

#[test]
fn children_share_their_parents_limits() {
    let world = World::with_probe();
    world.probe("--max-memory 64MiB", "holding 40 child allocate 40").exits(137);
    world.probe("--max-output 64KiB", "child print 40 ; child print 40").exits(126).says("output limit");
    world.probe("--timeout 1s", "try child spin").exits(124);
    world.probe("--max-depth 3", "nest 4").exits(126).says("--max-depth");
    world.probe("--max-depth 32", "nest 32").ok();
}

#[test]
fn a_crash_is_a_trap() {
    let world = World::with_probe();
    for kind in KINDS {
        world.probe_as(kind, "", "trap").exits(134).says("trapped");
        world.probe_as(kind, "", "recurse").exits(134).says("trapped");
    }
}
