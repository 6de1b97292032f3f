//! Large changes, and changes at once.

use super::*;
use crate::load::size;

fn journal_bytes(world: &World) -> u64 {
    let entries = walkdir::WalkDir::new(world.path("state/journal")).into_iter();
    entries.map(|entry| entry.unwrap().metadata().unwrap().len()).sum()
}

#[test]
fn a_line_is_appended_to_5_gb_and_taken_back_without_a_copy() {
    let world = furnished();
    fs::File::create(world.path("work/huge")).unwrap().set_len(5 << 30).unwrap();
    let length = || world.path("work/huge").metadata().unwrap().len();
    world.probe("", "append huge line").ok();
    for (command, added) in [("undo", 0), ("redo", 4)] {
        world.run(&[command]).ok();
        assert_eq!(length(), (5 << 30) + added);
        assert!(journal_bytes(&world) < 50_000);
    }
}

#[test]
fn many_files_move_without_a_copy() {
    let (world, count) = (World::with_probe(), size(2000, 50_000));
    for number in 0..count {
        world.write(&format!("work/in/{number}"), [b'x'; 4096]);
    }
    fs::create_dir(world.path("work/out")).unwrap();
    let script = "import os\nfor name in os.listdir('in'): os.rename('in/' + name, 'out/' + name)";
    world.run(&["sh", "-c", &format!("python3 -c \"{script}\"; mv out all")]).ok();
    assert!(journal_bytes(&world) < 1000 * count as u64);
    world.run(&["undo"]).ok();
    assert_eq!(world.path("work/in").read_dir().unwrap().count(), count);
}

#[tokio::test(flavor = "multi_thread")]
async fn calls_that_are_rolled_back_at_once_each_restore_their_own_files() {
    let world = World::with_probe();
    let names = |call: usize| (0..100).map(move |number| format!("{call}-{number}"));
    (0..4).flat_map(names).for_each(|name| _ = world.write(&format!("work/{name}"), &name));
    let (session, before) = (world.session(), tree(&world));
    let calls = (0..4).map(|call| {
        let (session, writes) = (session.clone(), names(call).map(|name| format!("write {name} changed ; ")));
        let all_done = (0..4).map(|other| format!("wait-for /tmp/{other} ; "));
        let steps: String = writes.chain([format!("write /tmp/{call} x ; ")]).chain(all_done).collect();
        tokio::spawn(async move { probe(&session, &format!("{steps} trap")).await })
    });
    for outcome in futures::future::try_join_all(calls).await.unwrap() {
        assert_eq!((outcome.effects.rolled_back.len(), outcome.effects.conflicts), (100, vec![]));
    }
    assert_eq!(tree(&world), before);
}

/// On one thread, so that work on the executor would stop the other call. The lock stands in for slow work: it lasts
/// for exactly as long as the test needs.
#[tokio::test]
async fn a_call_that_waits_for_file_work_holds_up_no_other() {
    let world = furnished();
    let (session, lock) = (world.session(), fs::File::open(world.path("work")).unwrap());
    lock.lock().unwrap();
    let slow = probe(&session, "write begun x ; mv a z");
    let quick = async {
        while !world.has("work/begun") {
            tokio::task::yield_now().await;
        }
        assert_eq!(probe(&session, "echo quick").await.stdout, b"quick\n");
        assert!(!world.has("work/z"));
        drop(lock);
    };
    assert!(tokio::join!(slow, quick).0.success() && world.has("work/z"));
}

#[test]
fn a_guest_cannot_take_the_names_that_a_restore_uses() {
    let world = furnished();
    world.probe("", "mkdir .wasm-skill-restoring-0").exits(1).says("refused");
    world.probe("", "mkdir .wasm-skill-restoring").ok();
    world.probe("", "write a junk ; trap").exits(134).says("rolled back");
    assert_eq!(world.read("work/a"), "first\n");
}
