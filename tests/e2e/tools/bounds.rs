//! The file tools count against the limits of their call.

use std::time::Duration;

use serde_json::json;
use wasm_skill::{Limits, Tools};

use super::{fails, ok, tools_with};
use crate::support::World;

fn with_memory(world: &World, memory: u64) -> Tools {
    let mut limits = Limits::default();
    limits.memory = memory;
    tools_with(world, world.policy().limits(limits))
}

#[tokio::test]
async fn a_file_far_larger_than_the_memory_limit_is_read_and_searched() {
    let world = World::new();
    let line = format!("{}\r\n", "汉".repeat(333));
    world.write("work/big", format!("{}needle\r\n", line.repeat(8_000)));
    world.write("work/late-nul", format!("needle\n{}\0", line.repeat(100)));
    let tools = with_memory(&world, 1 << 20);
    let first = ok(&tools, "read", json!({"path": "big", "limit": 1})).await;
    assert_eq!(first, format!("{line}\n[Cut here, of 8001 lines. Read on with offset=2.]"));
    assert_eq!(ok(&tools, "read", json!({"path": "big", "offset": 8001})).await, "needle\r\n");
    let found = ok(&tools, "grep", json!({"pattern": "^needle$|\u{fffd}"})).await;
    assert_eq!(found, "big:8001:needle\n[Not searched, binary: late-nul]");
}

#[tokio::test]
async fn what_a_tool_must_hold_counts_as_memory() {
    let world = World::new();
    let text = format!("needle{}", "a".repeat(2 << 20));
    world.write("work/a", &text).write("work/many", format!("{}\n", "b".repeat(300)).repeat(4_000));
    let (small, large) = (with_memory(&world, 1 << 20), with_memory(&world, 16 << 20));

    let search = json!({"pattern": "needle", "path": "a"});
    assert!(ok(&small, "grep", search.clone()).await.contains("a line too long for --max-memory: a]"));
    assert!(ok(&large, "grep", search).await.starts_with("a:1:needle"));
    for (tool, arguments) in [
        ("grep", json!({"pattern": "b", "path": "many"})),
        ("grep", json!({"pattern": r"\w{40}", "path": "a"})),
        ("write", json!({"path": "b", "content": text})),
        ("edit", json!({"path": "a", "old_string": "needle", "new_string": "pin"})),
    ] {
        fails(&small, tool, arguments.clone(), "--max-memory").await;
        assert!(world.read("work/a") == text);
        ok(&large, tool, arguments).await;
    }
}

#[tokio::test]
async fn grep_stops_at_the_time_limit_inside_one_line() {
    let world = World::new();
    let mut random = fastrand::Rng::with_seed(1);
    let line: String = (0..1 << 16).map(|_| if random.bool() { 'a' } else { 'b' }).collect();
    world.write("work/plain", line.repeat(64)).write("work/accented", format!("aé{}", line.repeat(64)));
    let mut limits = Limits::default();
    limits.time = Duration::from_secs(1);
    let tools = tools_with(&world, world.policy().limits(limits));
    fails(&tools, "grep", json!({"pattern": "a[ab]{5000}[^ab]", "path": "plain"}), "time limit").await;
    fails(&tools, "grep", json!({"pattern": r"a[ab]{5000}\b-", "path": "accented"}), "time limit").await;
}

#[tokio::test]
async fn a_pattern_that_is_slow_to_compile_is_refused() {
    let world = World::new();
    let tools = Tools::new(world.session());
    for (pattern, message) in [
        ("a".repeat(20_000), "longer than"),
        (format!("(?i){}", r"[\s\S]".repeat(101)), "more than 100 classes"),
        ("((a{1000}){1000}){1000}".into(), "size limit"),
    ] {
        fails(&tools, "grep", json!({"pattern": pattern}), message).await;
    }
}
