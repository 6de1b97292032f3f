//! The library, as an embedder uses it.

use std::time::Duration;

use wasm_skill::{Ending, Grants, Host, Io, Outcome, Session, Stop};

use crate::support::World;

pub async fn probe(session: &Session, steps: &str) -> Outcome {
    let args: Vec<_> = steps.split(' ').map(String::from).collect();
    session.exec(&session.skill("probe").unwrap(), "sdk.wasm", &args, Io::capture()).await.unwrap()
}

#[tokio::test(flavor = "multi_thread")]
async fn a_trap_leaves_the_host_fit_for_calls_from_any_thread() {
    let world = World::with_probe();
    let session = world.session();
    let calls = (0..24).map(|n| {
        let session = session.clone();
        let steps = if n % 2 == 0 { format!("child echo {n}") } else { "recurse".into() };
        tokio::spawn(async move { (n, probe(&session, &steps).await) })
    });
    for (n, outcome) in futures::future::try_join_all(calls).await.unwrap() {
        match outcome.ending {
            Ending::Stopped(Stop::Trap(_)) => assert_eq!(n % 2, 1),
            _ => assert_eq!(outcome.stdout, format!("{n}\n").as_bytes()),
        }
    }
}

#[tokio::test]
async fn dropping_a_call_cancels_it_and_frees_its_place() {
    let world = World::with_probe();
    let host: Host = world.host_builder().concurrent_calls(1).build().unwrap();
    let session = host.session(world.policy()).build().unwrap();
    let started = async {
        while !world.has("work/started") {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    };
    tokio::select! {
        outcome = probe(&session, "write started x ; spin") => panic!("{outcome:?}"),
        () = started => {}
    }
    assert_eq!(probe(&session, "echo next").await.stdout, b"next\n");
}

#[tokio::test]
async fn scratch_space_lasts_for_one_session() {
    let world = World::with_probe();
    let host = world.host();
    let [first, second] = [(); 2].map(|()| host.session(world.policy()).build().unwrap());
    assert_eq!(probe(&first, "write /tmp/note kept").await.effects.leftovers[0].path, "/tmp/note");
    assert_eq!(probe(&first, "read /tmp/note").await.stdout, b"kept");
    assert_eq!(probe(&second, "read /tmp/note").await.ending, Ending::Exited(1));
}

#[tokio::test]
async fn folders_can_be_shown_elsewhere() {
    let world = World::with_probe();
    world.write("shared/a", "data");
    let grants = Grants::new().allow_read_at(world.path("shared"), "/data");
    let session = world.host().session(world.policy().workspace_at("/workspace").grant(grants)).build().unwrap();
    let outcome = probe(&session, "read /data/a ; write /workspace/b x ; write /data/a x").await;
    assert_eq!((&outcome.stdout[..], outcome.exit_code()), (&b"data"[..], 1));
    assert_eq!(outcome.effects.changes[0].path, world.path("work/b"));
    assert_eq!(outcome.effects.refusals[0].action, "write /data/a");
}
