//! Load and faults. These run small here, and `tests/load` runs them at full size.

#[cfg(unix)]
mod crowd;
mod faults;
#[cfg(unix)]
mod kills;
mod paths;
#[cfg(target_os = "linux")]
mod soak;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use futures::future::try_join_all;
use serde_json::json;
use wasm_skill::{Ending, Io, Session};

use crate::library::probe;
use crate::support::{World, guest};

/// `quick`, or `full` under `tests/load`.
pub fn size(quick: usize, full: usize) -> usize {
    if std::env::var_os("WASM_SKILL_TEST_SCALE").is_some() { full } else { quick }
}

/// With the default number of calls at once.
fn session(world: &World) -> Session {
    world.host_builder().build().unwrap().session(world.policy()).build().unwrap()
}

#[tokio::test(flavor = "multi_thread")]
async fn calls_submitted_at_once_all_finish_with_their_children() {
    let world = World::with_probe();
    let session = session(&world);
    let skill = session.skill("probe").unwrap();
    let calls = (0..size(200, 1000)).map(|n| {
        let command = match n % 5 {
            0 => format!("sdk.wasm nest 12 ';' sleep 20 ';' echo {n}"),
            1 => format!("python3 -c 'import os; os.system(\"echo {n}\")'"),
            2 => format!("node -p 'require(\"child_process\").execSync(\"python3 -\", {{input: \"print({n})\"}}) - 0'"),
            3 => format!("echo {n} > file{n}; cat file{n}"),
            _ => format!("seq {n} | tail -1"),
        };
        let (session, skill) = (session.clone(), skill.clone());
        tokio::spawn(async move { session.shell(Some(&skill), &command, Io::capture()).await.unwrap() })
    });
    for (n, outcome) in try_join_all(calls).await.unwrap().into_iter().enumerate() {
        assert!(outcome.success() && outcome.stdout == format!("{n}\n").as_bytes(), "call {n}: {outcome:?}");
    }
}

/// One thread is the hardest case: a guest that kept it would stop all others.
#[tokio::test]
async fn spinning_and_sleeping_guests_do_not_starve_the_others() {
    let world = World::with_probe();
    let session = session(&world);
    let idlers: Vec<_> = (0..16)
        .map(|n| {
            let (session, idle) = (session.clone(), ["spin", "sleep 600000"][n % 2]);
            tokio::spawn(async move { probe(&session, &format!("write started{n} x ; {idle}")).await })
        })
        .collect();
    while !(0..16).all(|n| world.has(&format!("work/started{n}"))) {
        tokio::task::yield_now().await;
    }
    for n in 0..size(5, 50) {
        assert_eq!(probe(&session, &format!("child echo {n}")).await.stdout, format!("{n}\n").as_bytes());
    }
    assert!(idlers.iter().all(|idler| !idler.is_finished()));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_skill_that_is_rewritten_under_load_gives_one_of_its_versions_or_a_clear_error() {
    let world = Arc::new(crate::functions::world());
    let (host, stop) = (world.host(), Arc::new(AtomicBool::new(false)));
    let versions = ["guest_types", "guest_sdk_tour"].map(|name| std::fs::read(guest(name)).unwrap());
    let writer = std::thread::spawn({
        let (world, stop) = (world.clone(), stop.clone());
        move || {
            for version in versions.iter().cycle().take_while(|_| !stop.load(Relaxed)) {
                world.write("skills/types/types.wasm", &version[..version.len() / 2]).skill("types", &[]);
                world.write("skills/types/types.wasm", version);
                std::thread::sleep(std::time::Duration::from_millis(10));
            }
        }
    });
    let users = (0..8).map(|_| {
        let (host, world) = (host.clone(), world.clone());
        tokio::spawn(async move {
            let mut counted = 0;
            while counted < size(5, 200) {
                let session = host.session(world.policy()).build().unwrap();
                let call = async { session.call(&session.skill("types")?, "count", json!({})).await };
                match call.await {
                    Ok(outcome) => {
                        assert_eq!(outcome.ending, Ending::Returned(json!(1)));
                        counted += 1;
                    }
                    Err(error) => assert!(error.exit_code() != 125 && error.to_string().contains("types"), "{error}"),
                }
            }
        })
    });
    let finished = try_join_all(users).await;
    stop.store(true, Relaxed);
    writer.join().unwrap();
    finished.unwrap();
}
