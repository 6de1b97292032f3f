//! `exec` of command components: arguments, streams, and what is said when one cannot run.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use crate::files::KINDS;
use crate::support::{Output, World};

#[test]
fn everything_after_the_target_belongs_to_the_script() {
    let steps = "echo --help --timeout 1 -- --skills x";
    World::with_probe().probe("", steps).ok().prints("--help --timeout 1 -- --skills x\n");
}

#[test]
fn stdio_is_streamed() {
    let world = World::with_probe();
    for kind in KINDS {
        let mut child = world.probe_command(kind, "", "echo ready ; line").stdin(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        assert_eq!(lines.next().unwrap().unwrap(), "ready");
        writeln!(child.stdin.as_ref().unwrap(), "an answer").unwrap();
        assert_eq!(lines.next().unwrap().unwrap(), "got an answer");
        assert!(child.wait().unwrap().success());
    }
}

#[test]
fn stdio_carries_any_bytes() {
    let world = World::with_probe();
    let bytes: Vec<u8> = (0..=255).cycle().take(300_000).collect();
    world.write("input", &bytes);
    let input = std::fs::File::open(world.path("input")).unwrap();
    assert!(world.probe_command("sdk", "", "cat").stdin(input).output().unwrap().stdout == bytes);
}

#[test]
fn a_closed_stdout_is_the_guests_error() {
    let world = World::with_probe();
    let mut child = world.probe_command("sdk", "", "print 10000").spawn().unwrap();
    drop(child.stdout.take());
    Output::from(child.wait_with_output().unwrap()).exits(1).says("probe failed");
}

#[test]
fn what_is_missing_is_named() {
    let world = World::with_probe();
    world.write("work/elsewhere.wasm", "");
    world.run(&["exec", "prob", "sdk.wasm"]).exits(127).says("did you mean probe?");
    world.run(&["exec", "probe", "scripts/none.wasm"]).exits(127).says("no script scripts/none.wasm");
    world.run(&["exec", "probe", "../../work/elsewhere.wasm"]).exits(127);
    world.run(&["exec", "probe", "convert"]).exits(127).says("no function or script called convert");
    world.run(&["exec", "--timeout", "soon", "probe", "sdk.wasm"]).exits(2);
    world.run(&["exec", "--workspace", "nowhere", "probe", "sdk.wasm"]).exits(2).says("not a folder");
    world.probe("--allow-read dta.csv", "echo ran").ok().says("--allow-read dta.csv: nothing is there yet");
    world.probe("--allow-read elsewhere.wasm", "echo ran").ok().never_shows("warning");
}

#[test]
fn a_file_that_cannot_run_says_why_and_does_not_break_activation() {
    let world = World::new();
    let unknown_import = r#"(component (import "acme:gpu/compute" (instance (export "start" (func))))
        (core module $code (func (export "run") (result i32) i32.const 0))
        (core instance $code (instantiate $code))
        (func $run (result (result)) (canon lift (core func $code "run")))
        (instance $command (export "run" (func $run)))
        (export "wasi:cli/run@0.2.0" (instance $command)))"#;
    world.skill("odd", &[("text.wasm", "hello"), ("lfs.wasm", "version https://git-lfs.github.com/spec/v1")]);
    world.write("skills/odd/gpu.wasm", wat::parse_str(unknown_import).unwrap());
    world.write("skills/odd/library.wasm", wat::parse_str("(module)").unwrap());
    let shown = world.run(&["show", "odd"]).ok();
    assert!(shown.stdout.contains("Run it."));
    let causes =
        [("text", "not WebAssembly"), ("lfs", "git lfs pull"), ("gpu", "acme:gpu/compute"), ("library", "_start")];
    for (file, cause) in causes {
        world.run(&["exec", "odd", &format!("{file}.wasm")]).exits(126).says(cause);
        assert!(shown.stdout.contains(cause), "{shown}");
    }
}

#[test]
fn a_path_that_a_guest_chose_cannot_drive_the_terminal_or_the_shell() {
    let refused = World::with_probe().probe("", "try write ../\u{1b}[2J$(reboot) x");
    refused.never_shows("\u{1b}").says("--allow-write '").says("$(reboot)'");
}
