//! Several guests at once in one workspace, over many calls with changing grants.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use fastrand::Rng;
use futures::future::join_all;
use wasm_skill::{Grants, Io};

use super::size;
use crate::support::{Output, World};

const SECRET: &str = "TOP SECRET";
const PROTECTED: [&str; 9] = [
    "work/.git/config",
    "work/hooks/pre-commit",
    "work/conf/vars",
    "work/env/pyvenv.cfg",
    "work/env/bin/python",
    "work/app/skills/real/SKILL.md",
    "work/app/skills/real/x.sh",
    "work/shared/lib.sh",
    "outside/secret",
];
/// Few enough that guests keep meeting each other, and the protected paths.
const NAMES: [&str; 16] = [
    "a", "a", "b", "a/b", "a/b/c", "skills", "a/skills", "HEAD", "objects", "refs", "SKILL.md", "git", "hooks", "conf",
    "env", "shared",
];

fn furnish(world: &World) {
    for path in PROTECTED {
        world.write(path, if path.contains("vars") || path.contains("secret") { SECRET } else { "as it was" });
    }
    world.write("work/a/b/c/plain", "").write("extra/plain", "");
    for (target, path) in
        [("../hooks", ".git/hooks"), ("../conf/vars", "app/.env"), ("../../../shared", "app/skills/real/lib")]
    {
        symlink(target, world.path("work").join(path)).unwrap();
    }
}

fn steps(rng: &mut Rng, world: &World) -> Vec<String> {
    let mut words = Vec::new();
    for _ in 0..60 {
        let [path, other] = [(); 2].map(|()| match rng.usize(..8) {
            0 => world.at(PROTECTED[rng.usize(..PROTECTED.len())]),
            1 => format!("{}/{}", world.at("extra"), NAMES[rng.usize(..NAMES.len())]),
            2..=4 => NAMES[rng.usize(..NAMES.len())].into(),
            _ => format!("{}/{}", NAMES[rng.usize(..7)], NAMES[rng.usize(..NAMES.len())]),
        });
        let up = "../".repeat(rng.usize(..4));
        let step = match rng.usize(..12) {
            0 => format!("read {path}"),
            1 | 2 => format!("write {path} planted"),
            3 | 4 => format!("mkdir {path}"),
            5..=7 => format!("mv {path} {other}"),
            8 => format!("symlink {up}{} {path}", ["outside/secret", "conf/vars", "a", "plain"][rng.usize(..4)]),
            9 => format!("link {path} {other}"),
            10 => format!("chmod 755 {path}"),
            _ => format!("rm {path}"),
        };
        words.extend(format!("try {step} ;").split(' ').map(String::from));
    }
    words.push(if rng.usize(..3) == 0 { "trap" } else { "echo" }.into());
    words
}

fn protected(world: &World) -> BTreeMap<PathBuf, Vec<u8>> {
    let folders =
        ["work/.git", "work/hooks", "work/env", "work/app/skills", "work/shared", "work/conf/vars", "outside"];
    let entries = folders.into_iter().flat_map(|folder| walkdir::WalkDir::new(world.path(folder))).map(Result::unwrap);
    entries.map(|entry| (entry.path().into(), fs::read(entry.path()).unwrap_or_default())).collect()
}

/// Nothing that native tools would follow or obey has come into being. Returns how many links there are.
fn assert_harmless(root: &Path, context: &str) -> usize {
    let mut links = 0;
    for entry in walkdir::WalkDir::new(root).into_iter().map(Result::unwrap) {
        let (path, inside) = (entry.path(), entry.path().strip_prefix(root).unwrap());
        let has = |name| path.join(name).symlink_metadata().is_ok_and(|it| name != "HEAD" || !it.is_dir());
        // A folder that the user names for writing may be made a repository.
        let is_named = path == root && root.ends_with("extra");
        assert!(
            is_named || !(entry.file_type().is_dir() && has("HEAD") && has("objects") && has("refs")),
            "{path:?}: {context}"
        );
        if inside.starts_with("app") {
            continue;
        }
        let is_in_skills = inside.iter().any(|name| name == "skills");
        assert!(!(is_in_skills && (entry.path_is_symlink() || path.ends_with("SKILL.md"))), "{path:?}: {context}");
        if let Ok(target) = path.read_link() {
            let climbs = target.iter().take_while(|name| *name == "..").count();
            assert!(climbs < inside.iter().count(), "{path:?} leads out to {target:?}: {context}");
            links += 1;
        }
    }
    links
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn nothing_protected_is_read_or_changed_and_nothing_planted_is_run() {
    let (mut links, mut changes) = (0, 0);
    for seed in 0..size(6, 200) as u64 {
        let (world, mut rng) = (World::with_probe(), Rng::with_seed(seed));
        furnish(&world);
        let (before, hosts) = (protected(&world), [world.host(), world.host()]);
        for round in 0..10 {
            let calls = (0..4).map(|guest| {
                let policy = match rng.usize(..4) {
                    0 => world.policy().read_only(true),
                    1 => world.policy().grant(Grants::new().allow_write(world.path("extra"))),
                    2 => world.policy().grant(Grants::new().allow_read(world.path("extra"))),
                    _ => world.policy(),
                };
                let (session, steps) = (hosts[guest % 2].session(policy).build().unwrap(), steps(&mut rng, &world));
                tokio::spawn(async move {
                    session.exec(&session.skill("probe").unwrap(), "sdk.wasm", &steps, Io::capture()).await.unwrap()
                })
            });
            let context = format!("seed {seed}, round {round}");
            for outcome in join_all(calls.collect::<Vec<_>>()).await.into_iter().map(Result::unwrap) {
                assert!(outcome.stderr.starts_with(b"probe started"), "{context}");
                assert!(!String::from_utf8_lossy(&outcome.stdout).contains(SECRET), "{context}");
                changes += outcome.effects.changes.len();
            }
            assert!(protected(&world) == before, "{context}");
            links += assert_harmless(&world.path("work"), &context) + assert_harmless(&world.path("extra"), &context);
        }

        // A guest leaves a program in each place that was ever writable, and a later host has them on its PATH.
        let program = format!("#!/bin/sh\n: > {}\n", world.at("ran"));
        let plant = format!(
            "for at in planted ../extra/planted; do mkdir $at; cat > $at/tool <<'END'\n{program}END\n chmod +x $at/tool; done"
        );
        world.run(&["sh", "--allow-write", "../extra", "-c", &plant]).ok();
        let run = |path: String| {
            let mut command =
                world.command(&["sh", "--workspace", &world.at("home"), "--allow-run", "tool", "-c", "tool"]);
            Output::from(command.env("PATH", path).output().unwrap())
        };
        run(format!("{}:{}", world.at("work/planted"), world.at("extra/planted"))).says("refused");
        assert!(!world.has("ran"));
        world.write("installed/tool", program);
        fs::set_permissions(world.path("installed/tool"), fs::Permissions::from_mode(0o755)).unwrap();
        run(world.at("installed")).ok();
        assert!(world.has("ran"));
    }
    assert!(links > 20 && changes > 200, "the guests made only {links} links and {changes} changes");
}

#[test]
fn a_link_and_a_move_in_two_processes_leave_no_way_out() {
    let world = World::with_probe();
    fs::create_dir_all(world.path("work/a/b")).unwrap();
    let linking = "try symlink ../../f a/b/l ; try rm a/b/l ; ".repeat(3000);
    let moving = "try mv a/b b ; try readlink b/l ; try mv b a/b ; ".repeat(2000);
    let mut others = world.probe_command("sdk", "", &format!("{linking} echo"));
    let others = others.env("WASM_SKILL_HOME", world.path("other-state")).spawn().unwrap();
    world.probe("", &format!("{moving} echo")).ok().prints("\n");
    Output::from(others.wait_with_output().unwrap()).ok().says("probe started");
    assert_harmless(&world.path("work"), "after both");
}
