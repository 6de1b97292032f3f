//! The scripts in `like_node` print the same here as under the real Node.

use std::fs;
use std::process::Command;

use super::first_of;
use crate::support::{Output, World, repository};

fn compare(name: &str) {
    let file = repository().join("tests/e2e/javascript/like_node").join(name);
    let (world, mut node) = (World::new(), Command::new("node"));
    node.arg(&file).current_dir(world.path("work")).env("TZ", "UTC").env("LC_ALL", "en_US.UTF-8");
    let native = Output::from(node.output().expect("these tests need Node 20 or later on PATH")).ok();
    assert!(native.stdout.lines().count() > 10, "{native}");
    let ours = first_of(&[(name, &fs::read_to_string(file).unwrap())]).ok();
    let difference = similar::TextDiff::from_lines(&native.stdout, &ours.stdout).unified_diff().to_string();
    assert_eq!(difference, "", "{difference}");
}

#[test]
fn console_formats_values() {
    compare("console.js");
}

#[test]
fn buffers_encodings_hashes_and_compression() {
    compare("bytes.js");
}

#[test]
fn files_and_their_errors() {
    compare("files.js");
}

#[test]
fn timers_jobs_and_events_keep_their_order() {
    compare("order.js");
}

#[test]
fn children() {
    compare("children.js");
}

#[test]
fn children_that_run_beside_their_parent() {
    compare("processes.js");
}

#[test]
fn paths_urls_and_utilities() {
    compare("library.mjs");
}

#[test]
fn numbers_dates_and_sorting() {
    compare("locale.js");
}

/// Node 20 centres the cells, so this is spelled out.
#[test]
fn tables_are_drawn_as_in_node_22() {
    first_of(&[("a.js", "console.table([{ a: 1, b: '表' }, { a: 22 }, 3])")]).ok().prints(
        "┌─────────┬────┬──────┬────────┐\n\
         │ (index) │ a  │ b    │ Values │\n\
         ├─────────┼────┼──────┼────────┤\n\
         │ 0       │ 1  │ '表' │        │\n\
         │ 1       │ 22 │      │        │\n\
         │ 2       │    │      │ 3      │\n\
         └─────────┴────┴──────┴────────┘\n",
    );
}
