//! The guest SDK, through the guests in `tests/guests/sdk`.

use std::fs;
use std::sync::{Arc, Mutex};

use serde_json::json;
use wasm_skill::{Event, LogLevel};

use crate::support::{Output, World, guest};

fn world() -> World {
    let world = World::new();
    world.skill("tour", &[("references/terms.md", "own text")]).write("work/sub/note.txt", "a note");
    world.write("skills/tour/scripts/tour.wasm", fs::read(guest("guest_sdk_tour")).unwrap());
    world.write("skills/tour/scripts/command.wasm", fs::read(guest("sdk-command")).unwrap());
    world
}

fn exec(world: &World, line: &str) -> Output {
    world.run(&["exec", "tour"].into_iter().chain(line.split(' ')).collect::<Vec<_>>())
}

#[test]
fn relative_paths_start_in_the_working_directory() {
    let world = world();
    assert_eq!(exec(&world, "read --path sub/../sub/note.txt").ok().json(), "a note");
    exec(&world, "scripts/command.wasm sub/note.txt").ok().prints("a note, , ");
}

#[test]
fn an_error_carries_its_context_and_cause() {
    let world = world();
    exec(&world, "read --path none.txt").exits(1).says("cannot read none.txt: No such file");
    exec(&world, "scripts/command.wasm none.txt").exits(1).says("Error: cannot read none.txt: No such file");
}

#[test]
fn a_skill_reads_its_own_files() {
    let world = world();
    assert_eq!(exec(&world, "read-own --path references/terms.md").ok().json(), "own text");
    exec(&world, "read-own --path sub/note.txt").exits(1).says("cannot read the skill's sub/note.txt");
}

#[test]
fn a_child_runs_beside_the_skill() {
    assert_eq!(exec(&world(), "converse").ok().json(), "hello! None Killed");
}

#[test]
fn doc_comments_reach_the_host() {
    let shown = world().run(&["show", "tour"]).ok();
    assert!(shown.stdout.contains("Reads a file with the standard library."), "{shown}");
}

#[test]
fn a_panic_shows_its_message() {
    exec(&world(), "crash --message out-of-ink").exits(134).says("out-of-ink");
}

#[cfg(unix)]
#[test]
fn modes_take_relative_paths() {
    use std::os::unix::fs::PermissionsExt;

    let world = world();
    let path = world.path("work/sub/note.txt");
    fs::set_permissions(&path, fs::Permissions::from_mode(0o640)).unwrap();
    assert_eq!(exec(&world, "make-executable --path sub/note.txt").ok().json(), 0o740);
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o740);
}

#[test]
fn a_child_gets_its_arguments_folder_environment_and_stdin() {
    let world = world();
    let start = |folder| format!(r#"start --program scripts/command.wasm --args ["note.txt"] --folder {folder}"#);
    assert_eq!(exec(&world, &start("sub")).ok().json(), "a note, from env, from stdin");
    exec(&world, &start(".")).exits(1).says("the child exited with status 1: Error: cannot read note.txt");
}

#[test]
fn a_refused_request_is_the_functions_error() {
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/", server.local_addr().unwrap());
    exec(&world(), &format!("post --url {url} --body hello")).exits(1).says("error: refused");
}

#[tokio::test]
async fn logs_and_progress_become_events() {
    let world = world();
    let events = Arc::new(Mutex::new(Vec::new()));
    let seen = events.clone();
    let builder = world.host().session(world.policy());
    let session = builder.on_event(move |event: &Event| seen.lock().unwrap().push(event.clone())).build().unwrap();
    session.call(&session.skill("tour").unwrap(), "chatter", json!({})).await.unwrap();

    let events = events.lock().unwrap();
    let warning =
        |event| matches!(event, &Event::Log { level: LogLevel::Warn, ref message, .. } if message == "ink is low");
    assert!(events.iter().any(warning), "{events:?}");
    assert!(events.iter().any(|event| matches!(event, Event::Progress { done: 1, total: Some(2), .. })), "{events:?}");
}
