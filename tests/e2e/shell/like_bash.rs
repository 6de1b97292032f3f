//! Each paragraph of the `.txt` files beside this one must give the same stdout and status as in GNU bash.

use std::fs;
use std::process::Command;

use wasm_skill::{Io, Policy};

use crate::support::{Output, World};

async fn compare(cases: &str) {
    let world = World::new();
    let host = world.host();
    let mut differences = Vec::new();
    for (index, case) in cases.split("\n\n").enumerate() {
        let [native, ours] = ["native", "ours"].map(|side| world.path(&format!("work/{side}-{index}")));
        for folder in [&native, &ours] {
            fs::create_dir(folder).unwrap();
        }
        let mut bash = Command::new("bash");
        bash.args(["-c", case]).current_dir(native).env_clear().env("PATH", "/usr/bin:/bin").env("LANG", "C.UTF-8");
        let expected = Output::from(bash.output().unwrap());
        assert!(!expected.stdout.is_empty(), "{case}\n{expected}");

        let session = host.session(Policy::new(ours)).build().unwrap();
        let outcome = session.shell(None, case, Io::capture()).await.unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let code = Some(outcome.exit_code().into());
        let got = Output { code, stdout: text(&outcome.stdout), stderr: text(&outcome.stderr) };
        if (got.code, &got.stdout) != (expected.code, &expected.stdout) {
            differences.push(format!("{case}\n=== GNU bash: {expected}\n=== ours: {got}"));
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n\n"));
}

#[tokio::test]
async fn the_language_works_as_in_gnu_bash() {
    compare(include_str!("language.txt")).await;
}

#[tokio::test]
async fn the_tools_work_as_the_real_ones() {
    compare(include_str!("tools.txt")).await;
}

/// Long input takes other ways through the tools.
#[tokio::test]
async fn the_line_tools_do_so_on_long_input_too() {
    let make = r#"awk 'BEGIN { x = 7; split("a B é  x,y -1 2.50 007 -0 1e3 .5 123456789012345 ERROR error_x	", w, / /)
        for (n = 0; n < 4000; n++) { s = ""; for (k = n % 7; k > 0; k--) { x = (x * 75 + 74) % 65537; s = s w[x % 14 + 1] (x % 3 ? " " : ",") }
        print s } printf "last ERROR" }' > f; t() { "$@" | cksum; }; "#;
    compare(
        &Vec::from_iter(
            include_str!("long_input.txt")
                .split(
                    "

",
                )
                .map(|case| {
                    format!(
                        "{make}
{case}"
                    )
                }),
        )
        .join(
            "

",
        ),
    )
    .await;
}

#[tokio::test]
async fn processes_and_descriptors_work_as_the_real_ones() {
    compare(include_str!("processes.txt")).await;
}

#[test]
fn archives_open_in_the_real_tools_and_the_other_way_round() {
    let world = super::world(&[]);
    world.write("work/src/a.txt", "packed\n");
    let native =
        |line| Output::from(Command::new("sh").args(["-c", line]).current_dir(world.path("work")).output().unwrap());
    native("zip -qr real.zip src && tar czf real.tgz src").ok();
    super::sh(&world, "unzip -p real.zip && tar xOf real.tgz && zip -qr ours src && tar czf ours.tgz src")
        .ok()
        .prints("packed\npacked\n");
    native("unzip -p ours.zip && tar xOf ours.tgz").ok().prints("packed\npacked\n");
}

#[test]
fn a_script_saved_on_windows_runs() {
    let world = super::world(&[("run.sh", "\u{feff}#!/bin/bash\r\nif true; then\r\n  echo \"$1\"\r\nfi\r\n")]);
    world.run(&["exec", "demo", "run.sh", "a b"]).ok().prints("a b\n");
}

#[test]
fn an_edit_keeps_the_mode_on_disk() {
    use std::os::unix::fs::PermissionsExt;
    let world = super::world(&[]);
    let file = world.write("work/run.sh", "old\n").path("work/run.sh");
    fs::set_permissions(&file, fs::Permissions::from_mode(0o750)).unwrap();
    super::sh(&world, "sed -i s/old/new/ run.sh").ok();
    assert_eq!(world.read("work/run.sh"), "new\n");
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o750);
}

#[test]
fn a_script_that_asks_for_colours_gets_none() {
    super::sh(&super::world(&[]), "set -e; echo \"$(tput setaf 1)plain$(tput sgr0) $(tput cols)\"")
        .ok()
        .prints("plain 80\n");
}
