//! `wasi:config`, `wasi:logging` and `wasi:keyvalue`.

use serde_json::{Value, json};
use wasm_skill::{Ending, Limits};

use crate::support::{Output, World, guest};

fn world() -> World {
    let world = World::new();
    for name in ["one", "two"] {
        let component = std::fs::read(guest("guest_standard")).unwrap();
        world.skill(name, &[]).write(&format!("skills/{name}/standard.wasm"), component);
    }
    world
}

fn call(world: &World, skill: &str, function: &str, input: Value) -> Output {
    world.run(&["exec", skill, function, "--input", &input.to_string()])
}

#[test]
fn settings_are_granted_variables_and_placeholders() {
    let world = world();
    let run = |line: &str| {
        let mut command = world.command(&line.split(' ').collect::<Vec<_>>());
        Output::from(command.env("REGION", "north").env("KEY", "very-private").output().unwrap())
    };
    let refused = run("exec one setting --key REGION").exits(1).says("[one] setting: REGION");
    refused.says("--allow-env REGION").never_shows("north");
    assert_eq!(run("exec --allow-env REGION one setting --key REGION").ok().json(), "north");
    let all = run("exec --env MODE=fast --secret KEY@example.com one settings").ok().never_shows("very-private").json();
    assert_eq!((&all[0][0], &all[1], &all[2]), (&json!("KEY"), &json!(["MODE", "fast"]), &Value::Null));
}

#[test]
fn values_last_and_belong_to_one_bucket_of_one_skill() {
    let world = world();
    let key = format!("../{}\0é", "k".repeat(1000));
    let get = |skill, bucket| call(&world, skill, "get", json!({"bucket": bucket, "key": key})).ok().json();
    call(&world, "one", "put", json!({"bucket": "../a", "key": key, "value": "kept"})).ok();
    world.run(&["exec", "--dry-run", "one", "put", "--input", &json!({"bucket": "../a", "key": key}).to_string()]).ok();
    assert_eq!([get("one", "../a"), get("one", "a"), get("two", "../a")], [json!("kept"), Value::Null, Value::Null]);
    call(&world, "one", "put", json!({"bucket": "../a", "key": key})).ok();
    assert_eq!(get("one", "../a"), Value::Null);
    call(&world, "one", "put", json!({"bucket": "", "key": "k".repeat(5000), "value": ""})).exits(1).says("4 KiB");
    assert_eq!(call(&world, "one", "fill", json!({"count": 2100, "size": 1})).ok().json(), json!([2100, 2100]));
}

#[test]
fn no_increment_or_swap_is_lost_between_processes() {
    let world = world();
    let adders = [(); 4].map(|()| world.command(&["exec", "one", "add", "--times", "50"]).spawn().unwrap());
    for adder in adders {
        Output::from(adder.wait_with_output().unwrap()).ok();
    }
    assert_eq!(call(&world, "one", "get", json!({"bucket": "", "key": "n"})).ok().json(), "600");
}

#[tokio::test]
async fn a_full_store_fails_the_write_and_keeps_what_it_had() {
    let (world, mut limits) = (world(), Limits::default());
    limits.data = 1 << 20;
    let session = world.host().session(world.policy().limits(limits)).build().unwrap();
    let skill = session.skill("one").unwrap();
    let call = async |function, input| session.call(&skill, function, input).await.unwrap().ending;
    assert_eq!(call("fill", json!({"count": 2, "size": 1})).await, Ending::Returned(json!([2, 2])));
    assert!(matches!(call("fill", json!({"count": 2, "size": 600_000})).await, Ending::Failed(_)));
    assert_eq!(call("get", json!({"bucket": "", "key": "1"})).await, Ending::Returned(json!("\u{7}")));
}
