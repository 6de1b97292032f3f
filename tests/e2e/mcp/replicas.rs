//! Two servers with one state folder. `tests/replicas` has the crowd.

use serde_json::json;

use super::tenants::{ONE, TWO, list};
use super::web::Site;
use super::{NEW, OLD, Peer, notification, wait_until};
use crate::support::World;

const SLOW: &str = "echo half > kept; touch started; sleep 50";

fn replicas() -> (World, [Site; 2]) {
    let world = World::new();
    list(&world, &[(ONE, "users/one"), (TWO, "users/two")]);
    world.skill("first", &[]).skill("second", &[]).write("users/one/kept", "whole");
    let flags = ["--clients", &world.at("clients.json"), "--replica", "--drain", "0s"];
    let sites = [(); 2].map(|()| Site::start(&world, &flags));
    (world, sites)
}

#[test]
fn a_conversation_goes_on_at_any_replica() {
    let (_world, [here, there]) = replicas();
    for version in [OLD, NEW] {
        let mut a = here.client(ONE, version);
        let mut b = a.at(&there);
        let skill = json!({"command": "basename $CLAUDE_SKILL_DIR; cat /tmp/note"});
        a.ok("bash", json!({"command": "echo mine > /tmp/note"}));
        a.ok("activate_skill", json!({"name": "first"}));
        assert_eq!(b.ok("bash", skill.clone()), "first\nmine");
        b.result("prompts/get", json!({"name": "second"}));
        assert_eq!(a.ok("bash", skill), "second\nmine");

        assert!(a.ok("bash", json!({"command": "echo a; seq 10000"})).contains("output:1"));
        assert!(b.ok("bash", json!({"command": "echo b; seq 10000"})).contains("output:2"));
        assert!(b.ok("read", json!({"path": "output:1"})).starts_with('a'));
        assert!(a.ok("read", json!({"path": "output:2"})).starts_with('b'));
        for mut stranger in [there.client(TWO, version), there.client(ONE, OLD)] {
            stranger.fails("read", json!({"path": "output:1"}));
            stranger.fails("read", json!({"path": "/tmp/note"}));
        }
    }
}

#[test]
fn a_session_is_cancelled_and_ended_at_any_replica_by_its_own_client() {
    let (world, [here, there]) = replicas();
    let mut a = here.client(ONE, OLD);
    let call = a.start(SLOW);
    wait_until(|| world.has("users/one/started"));
    let cancel = notification("cancelled", json!({"requestId": a.last_id}));
    let stranger = there.client(TWO, OLD);
    for id in [&a.headers["mcp-session-id"], "../x", "without-session"] {
        assert_eq!(stranger.with("mcp-session-id", id).post(&cancel).status, 404);
    }
    assert_eq!(a.at(&there).post(&cancel).status, 202);
    assert!(call.join().unwrap().unwrap().contains("cancelled"));
    assert_eq!(world.read("users/one/kept"), "whole");

    assert_eq!(a.at(&there).http("DELETE /mcp", "").status, 204);
    assert_eq!(a.status(), 404);
}

#[test]
fn a_killed_replica_s_call_is_rolled_back_and_a_living_one_s_is_not() {
    let (world, [mut here, there]) = replicas();
    let mut a = here.client(ONE, OLD);
    let mut b = a.at(&there);
    a.ok("write", json!({"path": "acknowledged", "content": "stays"}));
    let _call = a.start(SLOW);
    wait_until(|| world.has("users/one/started"));
    assert_eq!(b.ok("read", json!({"path": "kept"})), "half\n");
    here.process.0.kill().unwrap();
    here.process.0.wait().unwrap();
    assert_eq!(b.ok("bash", json!({"command": "ls; cat kept"})), "acknowledged\nkeep\nkept\nwhole");
    wait_until(|| there.log.lock().contains("rolled back a call"));
}
