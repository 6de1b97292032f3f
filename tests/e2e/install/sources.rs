//! The sources and places that other installers know.

use std::fs;

use axum::Router;
use axum::routing::get;
use serde_json::json;
use sha2::{Digest, Sha256};

use super::{NOTES, commit, git, hello, published, run, url};
use crate::support::World;

#[test]
fn a_name_after_the_at_sign_is_a_ref_or_else_a_skill() {
    let world = published();
    git(&world, &["branch", "fix/one"]);
    world.write("skills/notes/hello.sh", "echo two\n");
    commit(&world);
    git(&world, &["clone", "--bare", ".", "../owner/repo.git"]);
    for (source, expected) in [
        ("owner/repo@notes", "two\n"),
        ("owner/repo#fix/one@notes", "one\n"),
        ("owner/repo@fix/one/notes", "one\n"),
        ("https://github.com/owner/repo/tree/fix/one/notes", "one\n"),
        ("https://github.com/owner/repo/-/tree/fix/one/notes", "one\n"),
    ] {
        run(&world, &["add", source]).ok().says("installed 1 skill ");
        assert_eq!(hello(&world), expected, "{source}");
        run(&world, &["remove", "notes"]).ok();
    }
    run(&world, &["add", "owner/repo@nothing"]).exits(127).says("nothing");
}

#[test]
fn a_site_s_skills_are_checked_against_its_index() {
    const TEXT: &str = "---\nname: notes\ndescription: A test.\n---\n";
    let index = |digest: String| {
        let skills =
            json!([{"name": "notes", "type": "skill-md", "url": "/notes.md", "digest": format!("sha256:{digest}")}]);
        get(async move || json!({"skills": skills}).to_string())
    };
    let early = json!({"skills": [{"name": "notes", "files": ["SKILL.md", "hello.sh"]}]});
    let site = Router::new()
        .route(
            "/.well-known/agent-skills/index.json",
            index(Sha256::digest(TEXT).iter().map(|it| format!("{it:02x}")).collect()),
        )
        .route("/wrong/.well-known/agent-skills/index.json", index("0".repeat(64)))
        .route("/notes.md", get(TEXT))
        .route("/early/.well-known/skills/index.json", get(async move || early.to_string()))
        .route("/early/.well-known/skills/notes/SKILL.md", get(TEXT))
        .route("/early/.well-known/skills/notes/hello.sh", get("echo one"));
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    runtime.spawn(axum::serve(listener, site).into_future());

    let world = World::new();
    run(&world, &["add", &format!("{address}/wrong")]).exits(126).says("digest");
    run(&world, &["add", &address]).ok().says("installed 1 skill ");
    run(&world, &["add", "--force", &format!("{address}/early")]).ok();
    fs::remove_dir_all(world.path("work/.agents")).unwrap();
    run(&world, &["add"]).ok();
    assert_eq!(hello(&world), "one\n");
    assert!(world.read("work/wasm-skill.lock").contains("version = 2"));
}

#[test]
fn claude_code_gets_a_link_that_goes_with_the_skill() {
    let world = published();
    run(&world, &["add", &url(&world), "--agent", "claude-code"]).ok();
    assert_eq!(world.read("work/.claude/skills/notes/hello.sh"), "echo one\n");
    run(&world, &["list"]).ok().never_shows("warning");
    run(&world, &["remove", "notes"]).ok();
    assert!(!world.has("work/.claude/skills/notes") && world.has("work/.claude/skills/other"));
}

#[test]
fn what_stays_behind_is_named_and_a_moved_skill_is_followed() {
    let world = published();
    world.write("skills/shared/lib.sh", "").write("skills/notes/uses.sh", ". ../shared/lib.sh\n");
    commit(&world);
    run(&world, &["add", &url(&world)]).ok().shows("which are not installed: shared/lib.sh");
    world.write("skills/notes/hello.sh", "echo two\n");
    fs::rename(world.path("skills/notes"), world.path("skills/shared/notes")).unwrap();
    commit(&world);
    run(&world, &["update"]).ok();
    assert_eq!(hello(&world), "two\n");
    assert!(world.read("work/wasm-skill.lock").contains("shared/notes"));
}

#[test]
fn verify_names_the_files_that_drifted() {
    let world = published();
    run(&world, &["add", &url(&world)]).ok();
    assert_eq!(run(&world, &["verify", "--json"]).ok().json()["drift"], json!([]));
    world.write(&format!("{NOTES}/hello.sh"), "").write(&format!("{NOTES}/new"), "");
    fs::remove_file(world.path(&format!("{NOTES}/skill.toml"))).unwrap();
    run(&world, &["verify"]).exits(1).shows("  modified hello.sh\n  created new\n  deleted skill.toml\n");
    let drift = &run(&world, &["verify", "--json"]).exits(1).json()["drift"][0];
    assert_eq!((&drift["name"], &drift["files"][1]), (&json!("notes"), &json!({"path": "new", "kind": "created"})));
}
