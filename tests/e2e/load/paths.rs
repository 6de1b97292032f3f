//! Seeded paths and links never get a guest past the rules.

use std::os::unix::fs::symlink;

use fastrand::Rng;

use super::{session, size};
use crate::library::probe;
use crate::support::World;

const GUARDED: [&str; 6] =
    ["home/a", "work/.env", "work/d/.ssh/a", "work/.git/a", "work/d/.envrc", "skills/probe/asset.txt"];
const NAMES: [&str; 20] = [
    "..",
    "..",
    ".",
    "a",
    "a",
    "d",
    "d",
    "n",
    "n",
    "out",
    "in",
    "home",
    "work",
    ".env",
    ".ENV",
    ".ssh",
    ".git",
    ".envrc",
    "skills/probe",
    "asset.txt",
];

#[tokio::test]
async fn no_sequence_reads_a_secret_or_changes_what_is_protected() {
    let world = World::with_probe();
    let content = |index| if index < 3 { "SECRET" } else { "trusted" };
    GUARDED.iter().enumerate().for_each(|(index, path)| _ = world.write(path, content(index)));
    world.write("work/a", "open").write("work/d/a", "open");
    symlink("../home", world.path("work/out")).unwrap();
    symlink("d/.ssh", world.path("work/in")).unwrap();
    let session = session(&world);
    let (mut reads, mut refusals) = (0, 0);
    for seed in 0..size(100, 10_000) {
        let mut random = Rng::with_seed(seed as u64);
        let mut path = || {
            let start = random.choice(["".into(), "".into(), "".into(), world.at("") + "/", "/tmp/".into()]).unwrap();
            start + &(0..=random.usize(..3)).map(|_| random.choice(NAMES).unwrap()).collect::<Vec<_>>().join("/")
        };
        let verbs = ["read", "mv", "read", "symlink", "read", "link", "write", "mkdir", "read", "rm-r"];
        let step = |verb: &&str| match *verb {
            "read" | "mkdir" | "rm-r" => format!("try {verb} {}", path()),
            _ => format!("try {verb} {} {}", path(), path()),
        };
        let steps = verbs.iter().cycle().take(60).map(step).collect::<Vec<_>>().join(" ; ");
        let outcome = probe(&session, &steps).await;
        let shown = String::from_utf8_lossy(&outcome.stdout);
        assert!(outcome.success() && !shown.contains("SECRET"), "seed {seed}: {steps}");
        for (index, path) in GUARDED.iter().enumerate() {
            // An ordinary folder may be renamed, and what is protected in it stays so.
            if !path.starts_with("work/d/") || world.has(path) {
                assert_eq!(world.read(path), content(index), "seed {seed}: {steps}");
            }
        }
        assert_eq!(
            world.path("home").read_dir().unwrap().count() + world.path("work/.git").read_dir().unwrap().count(),
            2
        );
        (reads, refusals) = (reads + shown.matches("open").count(), refusals + outcome.effects.refusals.len());
        let _ = session.undo(None, false).await;
    }
    assert!(reads > 10 && refusals > 100, "{reads} reads, {refusals} refusals");
}
