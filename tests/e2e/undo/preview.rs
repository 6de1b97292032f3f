//! Dry runs.

use super::*;

#[test]
fn a_dry_run_changes_nothing_until_it_is_applied() {
    let (world, real) = (furnished(), furnished());
    let before = tree(&world);
    let steps = format!("{UPHEAVAL} ; read a ; list moved");
    let shown = real.probe("", &steps).ok().stdout;
    world.probe("--dry-run", &steps).ok().prints(&shown).says("would have modified a").says("wasm-skill apply");
    assert_eq!(tree(&world), before);
    assert!(world.run(&["log", "--json"]).json()[0]["dry_run"].is_string());
    world.run(&["changes"]).ok().shows("in a dry run").shows("-first\n+changed").shows("moved from d/a");
    assert_eq!(world.run(&["changes", "--list", "--json"]).json()[0]["dry_run"], true);

    world.run(&["apply"]).ok().shows("modified a\n");
    assert!(tree(&world).into_values().eq(tree(&real).into_values()));
    world.run(&["apply"]).exits(127).says("applied already");
    world.run(&["undo"]).ok();
    assert_eq!(tree(&world), before);
}

#[test]
fn nothing_is_applied_once_a_path_has_changed() {
    let world = furnished();
    world.run(&["apply"]).exits(127).says("--dry-run");
    world.probe("--dry-run", "write new x ; write b changed").ok();
    let edited = tree(world.write("work/b", "the user's"));
    world.run(&["changes"]).ok().shows("modified b (and edited since)");
    world.run(&["apply"]).exits(1).says("b has changed since the dry run");
    assert_eq!(tree(&world), edited);
}

#[test]
fn a_move_is_shown_with_its_mode_and_takes_nothing_along_that_was_added_since() {
    let world = furnished();
    world.probe("--dry-run", "chmod 777 d/a ; mv d moved").ok();
    let id = world.run(&["log", "--json"]).json()[0]["id"].as_str().unwrap().to_owned();
    world.run(&["changes", &id]).ok().shows("moved from d/a\nmode 600 -> 777");
    world.write("work/d/e/mine", "").run(&["apply", &id]).exits(1).says("d has changed since the dry run");
}

#[test]
fn apply_takes_the_last_dry_run_or_the_one_that_is_named() {
    let world = furnished();
    world.probe("--dry-run --allow-write @/home", "write @/home/note x").ok();
    let id = world.run(&["changes", "--json"]).json()["id"].as_str().unwrap().to_owned();
    world.probe("--dry-run", "write a stopped ; trap").exits(134).says("would change nothing");
    world.run(&["apply"]).ok().says("it changes nothing");
    assert!(!world.has("home/note"));
    world.run(&["apply", &id]).ok();
    assert_eq!([world.read("home/note"), world.read("work/a")], ["x", "first\n"]);
}

#[test]
fn a_dry_run_keeps_the_rules_and_the_limits() {
    let world = furnished();
    world.probe("--dry-run", "mkdir .git").exits(1).says("other tools trust");
    world.probe("--dry-run --max-write 50KB", "fill big 100").exits(126).says("--max-write");
}

#[test]
fn requests_and_host_programs_are_refused_in_a_dry_run() {
    let world = World::new();
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    listener.set_nonblocking(true).unwrap();
    let script = format!("echo ran; curl -sS -m 1 http://{address}/; git init -q made");
    let run = |flags: &[&str]| {
        world.run(&[&["sh", "--allow-run", "git", "--allow-net", &address, "-c", &script], flags].concat())
    };
    run(&["--dry-run"]).prints("ran\n").says(&format!("connect to {address}: a dry run")).says("sandbox: a dry run");
    assert!(listener.accept().is_err() && !world.has("work/made"));
    run(&[]).ok();
    assert!(listener.accept().is_ok() && world.has("work/made"));
}

#[tokio::test]
async fn the_calls_and_tools_of_a_session_share_a_dry_run_until_it_is_applied() {
    let world = furnished();
    let session = world.host().session(world.policy().dry_run(true)).build().unwrap();
    for text in ["one", "two"] {
        Tools::new(session.clone()).call("write", json!({ "path": "new/note", "content": text })).await;
        let outcome = probe(&session, "append new/note ! ; read new/note").await;
        assert_eq!(outcome.stdout, format!("{text}!").as_bytes());
        assert_eq!(session.dry_runs().await.unwrap()[0].id, outcome.effects.dry_run.unwrap());
        assert_ne!(fs::read(world.path("work/new/note")).ok(), Some(outcome.stdout.clone()));
        session.apply(None).await.unwrap();
        assert_eq!(world.read("work/new/note").as_bytes(), outcome.stdout);
    }
    assert_eq!(session.checkpoints().await.unwrap().len(), 2);
}

#[test]
fn a_word_file_is_compared_by_its_text() {
    let world = World::new();
    let assets = crate::support::repository().join("skills/contract-generator/assets");
    for (name, template) in [("contract", "sales-contract"), ("other", "service-agreement")] {
        fs::copy(assets.join(format!("{template}.en.docx")), world.path(&format!("work/{name}.docx"))).unwrap();
    }
    for flags in [&["--dry-run"][..], &[]] {
        world.run(&[&["sh", "-c", "cp other.docx contract.docx"], flags].concat()).ok();
        let shown = world.run(&["changes"]).ok().never_shows("binary").stdout.to_lowercase();
        assert!(shown.contains("\n-sales contract\n") && shown.contains("\n+service agreement\n"), "{shown}");
    }
}
