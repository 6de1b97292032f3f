//! What `doctor` says of JavaScript.

use crate::support::World;

#[test]
fn add_ons_missing_modules_and_grants_are_named() {
    let cases = [
        (
            "import fs from 'node:fs'; import { marked } from 'marked'; import 'kept'; import './lib/fine.js'",
            "runs",
            "",
        ),
        ("try { require('sharp') } catch {} // require('canvas')", "runs", "sharp"),
        ("require('./lib/uses-addon')", "cannot_run", "fast needs a native add-on"),
        ("require('./lib/built.node')", "cannot_run", "native add-on"),
        ("import './absent.js'", "cannot_run", "no module ./absent.js"),
        ("import { Worker } from 'node:worker_threads'", "cannot_run", "lacks the module node:worker_threads"),
        ("import 'from-git'", "cannot_run", "only from the user's registry"),
        ("import 'rare/part'", "needs_grant", "--with npm:rare"),
        ("await fetch('https://api.test/v1')", "needs_grant", "--allow-net api.test"),
        ("require('child_process').execSync('git status')", "needs_grant", "--with host:git"),
    ];
    let world = World::new();
    world.skill(
        "js",
        &[
            ("package.json", r#"{"dependencies": {"rare": "^1", "from-git": "github:a/b"}}"#),
            ("node_modules/kept/package.json", "{}"),
            ("node_modules/fast/package.json", r#"{"gypfile": true}"#),
            ("lib/fine.ts", "import type { A } from 'absent'"),
            ("lib/uses-addon.js", "require('fast')"),
            ("lib/built.node", ""),
        ],
    );
    for (index, (source, ..)) in cases.iter().enumerate() {
        world.write(&format!("skills/js/{index}.js"), source);
    }
    let report = world.run(&["doctor", "js", "--json"]).json();
    for (index, (source, status, cause)) in cases.into_iter().enumerate() {
        let script = &report["skills"][0]["scripts"][index];
        assert_eq!(script["status"], status, "{source}: {script}");
        assert!(script["findings"].to_string().contains(cause), "{source}: {script}");
    }
    assert_eq!(
        world.run(&["doctor", "--with", "rare", "js", "--json"]).json()["skills"][0]["scripts"][7]["status"],
        "runs"
    );
}
