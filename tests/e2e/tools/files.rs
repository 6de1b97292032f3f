use serde_json::json;
use wasm_skill::{Grants, Limits, Tools};

use super::{fails, ok, tools_with};
use crate::support::World;

#[tokio::test]
async fn a_file_is_written_edited_read_and_listed() {
    let world = World::new();
    let tools = Tools::new(world.session());
    let output = tools.call("write", json!({"path": "a/b.txt", "content": "one\r\ntwo\r\n"})).await;
    assert_eq!(output.text, "Wrote 10 bytes.\n[created a]\n[created a/b.txt]");
    assert_eq!(output.changed, [world.path("work/a"), world.path("work/a/b.txt")]);

    let edit = |old: &str| json!({"path": "a/b.txt", "old_string": old, "new_string": "1\n2"});
    fails(&tools, "edit", edit("o"), "lines 1 and 2").await;
    assert_eq!(ok(&tools, "edit", edit("one\ntwo")).await, "Replaced 1 match.\n[modified a/b.txt]");
    assert_eq!(world.read("work/a/b.txt"), "1\r\n2\r\n");
    assert_eq!(ok(&tools, "read", json!({"path": "a/b.txt", "offset": 2})).await, "2\r\n");
    assert_eq!(ok(&tools, "read", json!({"path": "."})).await, "a/\n");
    fails(&tools, "read", json!({"path": "nope"}), "no such file").await;

    assert!(ok(&tools, "write", json!({"path": "~/note", "content": ""})).await.contains("private space"));
    assert!(!world.has("work/~"));
}

#[tokio::test]
async fn other_encodings_are_read_or_named_and_never_damaged() {
    let world = World::new();
    let utf16: Vec<u8> = "\u{feff}café".encode_utf16().flat_map(u16::to_le_bytes).collect();
    world.write("work/utf16", &utf16).write("work/latin1", b"caf\xe9").write("work/image", b"\x89PNG\0");
    let tools = Tools::new(world.session());
    assert_eq!(ok(&tools, "read", json!({"path": "utf16"})).await, "café");
    assert!(ok(&tools, "read", json!({"path": "latin1"})).await.contains("not valid UTF-8"));
    fails(&tools, "read", json!({"path": "image"}), "binary file").await;
    fails(&tools, "edit", json!({"path": "latin1", "old_string": "c", "new_string": "C"}), "not UTF-8").await;
    assert_eq!(std::fs::read(world.path("work/latin1")).unwrap(), b"caf\xe9");

    std::fs::File::create(world.path("work/huge")).unwrap().set_len(1 << 30).unwrap();
    fails(&tools, "read", json!({"path": "huge"}), "the limit is 64").await;
}

#[cfg(unix)]
#[tokio::test]
async fn the_sandbox_s_rules_hold_until_the_user_grants_more() {
    let world = World::new();
    world.write("home/key", "hush").write("work/.env", "hush").write("work/.git/config", "old");
    std::os::unix::fs::symlink(world.path("home/key"), world.path("work/link")).unwrap();
    let grants = Grants::new().allow_read(world.path("home")).allow_read(world.path("work/.env"));
    let granted = tools_with(&world, world.policy().grant(grants.allow_write(world.path("work/.git"))));
    let tools = Tools::new(world.session());

    for path in ["../home/key", &world.at("home/key"), "link", ".env"] {
        fails(&tools, "read", json!({"path": path}), "--allow-read").await;
        fails(&tools, "grep", json!({"pattern": "hush", "path": path}), "--allow-read").await;
        assert_eq!(ok(&granted, "read", json!({"path": path})).await, "hush");
    }
    assert!(!ok(&tools, "grep", json!({"pattern": "hush"})).await.contains("hush"));
    assert!(ok(&granted, "grep", json!({"pattern": "hush"})).await.starts_with(".env:1:hush\nlink:1:hush"));

    let edit = json!({"path": ".git/config", "old_string": "old", "new_string": "new"});
    fails(&tools, "edit", edit.clone(), "--allow-write").await;
    ok(&granted, "edit", edit).await;
    assert_eq!(world.read("work/.git/config"), "new");
    let read_only = tools_with(&world, world.policy().read_only(true));
    fails(&read_only, "write", json!({"path": "a", "content": ""}), "refused").await;
}

#[tokio::test]
async fn a_write_past_the_limit_leaves_the_file_as_it_was() {
    let world = World::new();
    let mut limits = Limits::default();
    limits.written = 10_000;
    let tools = tools_with(world.write("work/a", "kept"), world.policy().limits(limits));
    fails(&tools, "write", json!({"path": "a", "content": "x".repeat(20_000)}), "--max-write").await;
    assert_eq!(world.read("work/a"), "kept");
}

#[tokio::test]
async fn edits_sent_together_all_land() {
    let world = World::new();
    let tools = Tools::new(world.write("work/a", (0..40).map(|n| format!("<{n}>")).collect::<String>()).session());
    let edit = |n| ok(&tools, "edit", json!({"path": "a", "old_string": format!("<{n}>"), "new_string": "."}));
    futures::future::join_all((0..40).map(edit)).await;
    assert_eq!(world.read("work/a"), ".".repeat(40));
}
