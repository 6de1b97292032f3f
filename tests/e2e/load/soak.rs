//! Many calls that end in every way leave nothing behind.

use std::process::Command;
use std::time::Duration;

use futures::{StreamExt, stream};
use serde_json::json;
use wasm_skill::{Io, Limits, Session};

use super::size;
use crate::library::probe;
use crate::support::{Output, World, guest};

const ALONE: &str = "WASM_SKILL_TEST_ALONE";

/// Private resident KiB, descriptors and threads.
fn usage() -> [usize; 3] {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let field = |name| status.split_once(name).unwrap().1.split_whitespace().next().unwrap().parse().unwrap();
    [field("RssAnon:"), std::fs::read_dir("/proc/self/fd").unwrap().count(), field("Threads:")]
}

async fn one_call(n: usize, session: Session, hasty: Session) {
    let shell = async |command| session.shell(None, command, Io::capture()).await.unwrap().exit_code();
    match n % 50 {
        0 => assert_eq!(probe(&session, &format!("write f{n} x ; trap")).await.exit_code(), 134),
        1 => assert_eq!(probe(&hasty, "spin").await.exit_code(), 124),
        2 => assert_eq!(probe(&hasty, "child sleep 600000").await.exit_code(), 124),
        3 => assert_eq!(probe(&session, "allocate 600").await.exit_code(), 137),
        4 | 5 => {
            let steps = format!("write f{n} x ; {}", ["child spin", "sleep 600000"][n % 2]);
            assert!(tokio::time::timeout(Duration::from_millis(10), probe(&session, &steps)).await.is_err());
        }
        6 => assert_eq!(shell("python3 -c 'open(\"/tmp/a\", \"w\").write(\"x\")'").await, 0),
        7 => assert_eq!(shell("node -e 'process.exit(3)'").await, 3),
        8 => assert_eq!(shell("cat .env").await, 1),
        _ => assert!(session.call(&session.skill("types").unwrap(), "count", json!({})).await.unwrap().success()),
    }
}

#[test]
fn memory_descriptors_and_threads_stay_flat() {
    // Other tests in this process would be counted too.
    if std::env::var_os(ALONE).is_none() {
        let mut alone = Command::new(std::env::current_exe().unwrap());
        alone.args(["--nocapture", "--exact", "load::soak::memory_descriptors_and_threads_stay_flat"]).env(ALONE, "1");
        return print!("{}", Output::from(alone.output().unwrap()).ok().shows("at the end").stdout);
    }
    let world = World::with_probe();
    world.skill("types", &[]).write("skills/types/types.wasm", std::fs::read(guest("guest_types")).unwrap());
    world.write("work/.env", "");
    let mut short = Limits::default();
    short.time = Duration::from_millis(10);
    let (host, tenth) = (world.host(), size(2_000, 100_000) / 10);
    // Idle threads for blocking work end at once, so that those which are left are stuck.
    let runtime =
        tokio::runtime::Builder::new_multi_thread().thread_keep_alive(Duration::from_millis(1)).enable_all().build();
    let samples = runtime.unwrap().block_on(async {
        let mut samples = Vec::new();
        for _ in 0..10 {
            let [session, hasty] =
                [Limits::default(), short].map(|it| host.session(world.policy().limits(it)).build().unwrap());
            let calls = stream::iter(0..tenth).map(|n| tokio::spawn(one_call(n, session.clone(), hasty.clone())));
            calls.buffer_unordered(8).for_each(async |ended| ended.unwrap()).await;
            tokio::time::sleep(Duration::from_millis(200)).await;
            samples.push(usage());
        }
        samples
    });
    println!("KiB, descriptors and threads after each {tenth} calls: {samples:?}");
    let lowest = |part: &[[usize; 3]], of: usize| part.iter().map(|sample| sample[of]).min().unwrap();
    let [early, late] = [&samples[2..5], &samples[7..]].map(|part| [0, 1, 2].map(|of| lowest(part, of)));
    println!("early {early:?}, at the end {late:?}");
    assert!(late[0] < early[0] + (32 << 10) && late[1] <= early[1] && late[2] <= early[2]);
    assert_eq!(world.path("work").read_dir().unwrap().count(), 1, "a stopped call's file was left");
}
