//! What one client does must not stop another.

use std::net::TcpStream;

use serde_json::json;
use wasm_skill::{Ending, Error, Io, Shares, Stop};

use super::tenants::{ONE, TWO, list};
use super::web::Site;
use super::{NEW, OLD, PATIENCE, Peer, wait_until};
use crate::support::World;

const UNTIL_TOLD: &str = "until [ -e go ]; do sleep 0.1; done";

fn serve(world: &World, flags: &[&str]) -> Site {
    list(world, &[(ONE, "users/one"), (TWO, "users/two")]);
    Site::start(world, &[&["--clients", &world.at("clients.json"), "--metrics", "0"], flags].concat())
}

#[test]
fn sleeping_calls_and_silent_connections_keep_no_other_client_out() {
    let world = World::new();
    let site = serve(&world, &["--total-calls", "8", "--max-requests", "20", "--timeout", "5m"]);
    let mut greedy = site.client(ONE, NEW);
    let calls: Vec<_> = (0..20).map(|_| greedy.start(UNTIL_TOLD)).collect();
    wait_until(|| (site.metric("calls_running"), site.metric("calls_waiting")) == (4.0, 16.0));
    let refused = greedy.send("tools/list", json!({}));
    assert_eq!((refused.status, refused.headers["retry-after"].as_str()), (429, "1"));

    let _silent: Vec<_> = (0..600).map(|_| TcpStream::connect(&site.address).unwrap()).collect();
    assert_eq!(site.client(TWO, NEW).ok("bash", json!({"command": "echo served"})), "served");
    assert!(site.metric("connections") <= 256.0 + 21.0);
    world.write("users/one/go", "");
    assert!(calls.into_iter().all(|call| call.join().unwrap().unwrap().contains(r#""isError":false"#)));
}

#[test]
fn a_server_that_stays_full_turns_requests_away() {
    let world = World::new();
    let site = serve(&world, &["--total-calls", "1", "--timeout", "5m"]);
    let (mut one, mut two) = (site.client(ONE, NEW), site.client(TWO, NEW));
    let _running = one.start(UNTIL_TOLD);
    wait_until(|| site.metric("calls_running") == 1.0);
    let waiting = two.start("echo served");
    wait_until(|| two.status() == 503);
    world.write("users/one/go", "");
    assert!(waiting.join().unwrap().unwrap().contains("served"));
    assert_eq!(two.status(), 200);
}

#[test]
fn kept_results_and_the_disk_are_bounded_for_each_client() {
    let world = World::new();
    let site = serve(&world, &["--client-results", "100KB", "--client-disk", "1MB"]);
    let mut sessions = [TWO, ONE, ONE, ONE].map(|token| site.client(token, OLD));
    for session in &mut sessions {
        assert!(session.ok("bash", json!({"command": "seq 10000"})).contains("output:1"));
    }
    let [two, oldest, _, newest] = &mut sessions;
    assert!(oldest.fails("read", json!({"path": "output:1"})).contains("no longer kept"));
    newest.ok("read", json!({"path": "output:1"}));
    two.ok("read", json!({"path": "output:1"}));

    let fill = |file: &str| json!({"command": format!("head -c 600000 /dev/zero > {file}")});
    oldest.ok("bash", fill("/tmp/a"));
    assert!(newest.fails("bash", fill("b")).contains("--client-disk"));
    two.ok("bash", fill("b"));
    oldest.ok("bash", json!({"command": "rm /tmp/a b"}));
    newest.ok("bash", fill("b"));

    let full = serve(&world, &["--keep-free", "1000PB"]);
    assert!(full.client(TWO, NEW).fails("write", json!({"path": "c", "content": "c"})).contains("nearly full"));
}

#[tokio::test]
async fn in_the_library_a_client_s_sessions_share_its_calls_and_its_memory() {
    let (world, mut shares, mut limits) = (World::new(), Shares::default(), wasm_skill::Limits::default());
    (shares.calls, shares.waiting, shares.memory) = (2, 0, 0);
    (limits.memory, limits.output) = (150 << 20, 1 << 20);
    let host = world.host_builder().concurrent_calls(8).shares(shares).build().unwrap();
    let shell = async |client: &str, command: &str| {
        let session = host.session(world.policy().client(client).limits(limits)).build().unwrap();
        session.shell(None, command, Io::capture()).await
    };
    let hold = |then: &str| format!("python3 -c 'import os; held = bytearray(50 << 20); os.system(\"{then}\")'");
    let until = async |file: &str| {
        let began = std::time::Instant::now();
        while !world.has(file) {
            assert!(began.elapsed() < PATIENCE, "{file} never came");
            tokio::time::sleep(std::time::Duration::from_millis(20)).await;
        }
    };
    let others = async {
        until("work/first").await;
        assert!(matches!(shell("a", &hold("true")).await.unwrap().ending, Ending::Stopped(Stop::Crowded(_))));
        assert!(shell("b", &hold("true")).await.unwrap().success());
        let third = async {
            until("work/second").await;
            assert!(matches!(shell("a", "true").await, Err(Error::Busy(_))));
            assert!(shell("b", "touch go").await.unwrap().success());
        };
        tokio::join!(async { shell("a", &format!("touch second; {UNTIL_TOLD}")).await }, third).0
    };
    let (first, second) =
        tokio::join!(async { shell("a", &hold(&format!("touch first; {UNTIL_TOLD}"))).await }, others);
    assert!(first.unwrap().success() && second.unwrap().success());
    assert_eq!((host.load().running, host.load().memory), (0, 0));
}
