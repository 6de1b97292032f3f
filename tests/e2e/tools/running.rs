use serde_json::json;
use wasm_skill::{Grants, Tools};

use super::{fails, ok, tools_with};
use crate::functions::world;

#[tokio::test]
async fn call_gives_a_result_a_failure_or_the_function_s_help() {
    let world = world();
    let tools = Tools::new(world.session());
    let divide = |arguments| json!({"skill": "types", "function": "divide", "arguments": arguments});
    assert_eq!(ok(&tools, "call", divide(json!(r#"{"a": "6", "b": 3}"#))).await, "2");
    fails(&tools, "call", divide(json!({"a": 1, "b": 0})), "cannot divide 1 by 0").await;
    fails(&tools, "call", divide(json!({"a": 1})), "\ndivide(a: s32, b: s32) -> s32").await;
    fails(&tools, "call", json!({"skill": "types", "function": "nope"}), "its functions are").await;
    for _ in 0..2 {
        assert_eq!(ok(&tools, "call", json!({"skill": "types", "function": "count"})).await, "1");
    }
}

#[tokio::test]
async fn the_model_hears_of_changes_leftovers_and_refusals() {
    let world = world();
    let save = |path: &str| json!({"skill": "types", "function": "save", "arguments": {"path": path, "text": "hi"}});
    let tools = Tools::new(world.session());
    let output = tools.call("call", save("a.txt")).await;
    assert_eq!(output.text, "null\n[stdout]\nsaving a.txt\n[created a.txt]");
    assert_eq!(output.changed, [world.path("work/a.txt")]);

    assert!(
        ok(&tools, "call", save("/tmp/left.txt")).await.contains("[/tmp/left.txt is in the sandbox's private space")
    );
    assert_eq!(ok(&tools, "read", json!({"path": "/tmp/left.txt"})).await, "hi");

    fails(&tools, "call", save(".envrc"), "--allow-write").await;
    assert!(!world.has("work/.envrc"));
    let granted = tools_with(&world, world.policy().grant(Grants::new().allow_write(world.path("work/.envrc"))));
    ok(&granted, "call", save(".envrc")).await;
    assert_eq!(world.read("work/.envrc"), "hi");
}
