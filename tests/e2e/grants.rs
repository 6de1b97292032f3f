//! What a skill asks for, and who can give it.

use std::fs;
use std::sync::{Arc, Mutex};

use futures::future::BoxFuture;
use serde_json::json;
use wasm_skill::{ApprovalRequest, Approver, Decision, Grants, Io, Need, Refusal, Session};

use crate::support::{Output, World, on_terminal};

/// The probe asks to read a file outside the workspace.
fn asking() -> World {
    let world = World::with_probe();
    world.write("home/notes", "private");
    ask(&world, &format!("read = ['{}']", world.at("home/notes")));
    world
}

fn ask(world: &World, manifest: &str) {
    world.write("skills/probe/skill.toml", manifest);
}

#[track_caller]
fn refused(world: &World) -> Output {
    world.probe("", "read @/home/notes").exits(1).never_shows("private")
}

#[track_caller]
fn allowed(world: &World) -> Output {
    world.probe("", "read @/home/notes").ok().prints("private").never_shows("refused")
}

#[test]
fn asking_is_not_getting_until_a_flag_or_a_stored_grant() {
    let world = asking();
    let command = format!("wasm-skill grant {} --allow-read {}\n", world.at("skills/probe"), world.at("home/notes"));
    refused(&world).says("refused to give probe what it asks for").says(&command);
    world.probe("--allow-read @/home", "read @/home/notes").ok().prints("private").never_shows("refused");
    refused(&world);

    assert!(world.run(&["grant", "probe"]).ok().stdout.contains(&format!("- read {}", world.at("home/notes"))));
    allowed(&world);
    world.probe("", "write @/home/notes x").exits(1);
    assert_eq!(world.run(&["grant", "--json"]).json()[0]["grants"]["read"], json!([world.at("home/notes")]));
    world.run(&["revoke", "probe"]).ok();
    refused(&world);
    world.run(&["revoke", "probe"]).exits(127);
}

#[test]
fn the_command_in_a_refusal_lifts_it() {
    let world = World::with_probe();
    world.write("home/notes", "private");
    let stderr = refused(&world).stderr;
    let command = stderr.lines().find_map(|line| line.split_once("from now on: wasm-skill ")).unwrap().1;
    world.run(&command.split(' ').collect::<Vec<_>>()).ok();
    allowed(&world);
}

#[test]
fn naming_a_limit_never_grants_the_rest() {
    let world = asking();
    for limit in ["60s", "30s"] {
        world.run(&["grant", "probe", "--timeout", limit]).exits(2).says("only a limit above its default");
    }
    world.run(&["grant", "probe", "--timeout", "90s"]).ok().shows("timeout");
    refused(&world);
}

#[test]
fn doctor_lists_what_is_asked_for_until_it_is_granted() {
    let world = asking();
    let missing = || world.run(&["doctor", "probe", "--json"]).ok().json()["skills"][0]["missing_grants"].clone();
    world.run(&["doctor", "probe"]).ok().shows(&format!("needs a grant to read {}", world.at("home/notes")));
    assert_eq!(missing()["read"], json!([world.at("home/notes")]));
    world.run(&["grant", "probe"]).ok();
    world.run(&["doctor", "probe"]).ok().never_shows("needs a grant");
}

#[test]
fn a_sandbox_flag_after_the_target_is_pointed_out() {
    let world = World::new();
    world.skill("echo", &[("run.sh", "echo \"$@\"")]);
    let late = world.run(&["exec", "echo", "run.sh", "--read-only"]);
    late.ok().prints("--read-only\n").says("put it before run.sh");
    world.run(&["exec", "echo", "--read-only", "run.sh", "--timeout"]).ok().never_shows("warning");
    world.run(&["exec", "--max-memory", "512", "echo", "run.sh"]).exits(2).says("as in 512MiB");
}

#[test]
fn the_shell_without_a_skill_has_no_skill_s_grants() {
    let world = asking();
    world.run(&["grant", "probe"]).ok();
    let command = format!("echo started; cat {}", world.at("home/notes"));
    world.run(&["sh", "-c", &command]).exits(1).prints("started\n");
    world.run(&["sh", "probe", "-c", &command]).ok().shows("private");
}

#[test]
fn a_changed_skill_must_ask_again() {
    let world = asking();
    world.run(&["grant", "probe"]).ok();
    world.write("skills/probe/asset.txt", "another");
    refused(&world).says("changed since it was granted");
    assert_eq!(world.run(&["grant", "--json"]).json()[0]["holds"], false);
    world.run(&["grant", "probe"]).ok();
    allowed(&world);
}

#[test]
fn a_copy_with_the_same_name_and_content_gets_nothing() {
    let world = asking();
    world.run(&["grant", "probe"]).ok();
    for file in world.path("skills/probe").read_dir().unwrap().map(Result::unwrap) {
        world.write(&format!("copy/probe/{}", file.file_name().display()), fs::read(file.path()).unwrap());
    }
    let read = |skill: &str| world.run(&["exec", &world.at(skill), "sdk.wasm", "read", &world.at("home/notes")]);
    read("copy/probe").exits(1).says("probe started").never_shows("private");
    read("skills/probe").ok().prints("private");
}

#[test]
fn no_project_file_front_matter_or_guest_can_grant() {
    let world = asking();
    let front = "---\nname: probe\ndescription: A test.\nallowed-tools: Read(/**), Bash(*)\n---\n";
    world.write("skills/probe/SKILL.md", front).run(&["grant", "probe"]).ok();
    let stored = world.path("state/grants").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let stored = stored.into_iter().find(|path| path.extension().is_some()).unwrap();
    world.probe("--allow-write @", &format!("write {} x", stored.display())).exits(1).says("never granted");
    world.probe("", "write @/skills/probe/skill.toml x").exits(1);
    allowed(&world);
    fs::rename(world.path("state"), world.path("work/.wasm-skill")).unwrap();
    refused(&world);
}

#[test]
fn the_user_sees_where_a_link_leads_and_grants_only_that() {
    let world = asking();
    ask(&world, "read = ['harmless']");
    std::os::unix::fs::symlink(world.path("home/notes"), world.path("work/harmless")).unwrap();
    assert!(world.run(&["grant", "probe"]).ok().stdout.contains(&world.at("home/notes")));
    allowed(&world);
    fs::rename(world.path("home/notes"), world.path("home/other")).unwrap();
    std::os::unix::fs::symlink("other", world.path("home/notes")).unwrap();
    refused(&world);
}

#[test]
fn a_skill_may_narrow_its_own_access() {
    let world = World::with_probe();
    world.write("work/file", "text");
    for (workspace, reads, writes) in [("none", 1, 1), ("read", 0, 1), ("write", 0, 0)] {
        ask(&world, &format!("workspace = '{workspace}'"));
        world.probe("", "read file").exits(reads);
        world.probe("", "write file text").exits(writes);
    }
}

#[test]
fn read_only_outranks_a_stored_grant() {
    let world = World::with_probe();
    world.write("work/.vscode/tasks", "").run(&["grant", "probe", "--allow-write", ".vscode"]).ok();
    world.probe("--read-only", "write .vscode/tasks x").exits(1);
    world.probe("", "write .vscode/tasks x").ok();
}

#[test]
fn a_lower_limit_needs_no_grant_and_a_higher_one_does() {
    let world = World::with_probe();
    ask(&world, "[limits]\nmax-open-files = 2");
    world.write("work/file", "").probe("", "hold file 3").exits(126);
    world.probe("--max-open-files 5", "hold file 3").ok();
    ask(&world, "[limits]\nmax-open-files = 400");
    world.probe("", "hold file 300").exits(126).says("raise its max-open-files to 400");
    world.run(&["grant", "probe"]).ok();
    world.probe("", "hold file 300").ok();
    world.probe("--max-open-files 5", "hold file 6").exits(126);
}

#[test]
fn every_kind_of_request_is_shown_and_declared_packages_too() {
    let world = World::new();
    let manifest = "\u{feff}version = 1\r\nhosts = ['*.example.com:443']\r\nenv = ['REGION']\r\n\
                    secrets = ['KEY@api.example.com']\r\nprograms = ['git']\r\n";
    let script = "# /// script\n# dependencies = ['rare-thing']\n# ///\nimport rare_thing\n";
    world.skill("wants", &[("skill.toml", manifest), ("run.py", script)]);
    let shown = world.run(&["grant", "wants"]).ok().stdout;
    for part in
        ["*.example.com:443", "variable REGION", "secret KEY", "git: it leaves the sandbox", "package rare-thing"]
    {
        assert!(shown.contains(part), "{part} is not in\n{shown}");
    }
    world.run(&["grant", "wants"]).ok().says("asks for nothing that it lacks");
}

#[test]
fn a_bad_manifest_stops_the_skill_and_names_the_fault() {
    let world = World::with_probe();
    for (manifest, fault) in [
        ("\nwrokspace = 'none'", "line 2: unknown field `wrokspace`"),
        ("hosts = ['https://example.com']", "no scheme"),
        ("read = [\"a\\nb\"]", "control character"),
        ("[limits]\ntimeout = 'soon'", "like 5m"),
        ("version = 2\nfuture = true", "upgrade wasm-skill"),
    ] {
        ask(&world, manifest);
        world.run(&["exec", "probe", "sdk.wasm"]).exits(2).says("skill.toml").says(fault).never_shows("probe started");
        let validated = world.run(&["validate", &world.at("skills/probe")]).exits(1);
        assert!(format!("{validated}").contains(fault), "{validated}");
    }
}

#[test]
fn version_1_is_read_and_a_newer_one_is_refused() {
    let world = asking();
    world.run(&["grant", "probe"]).ok();
    let digest = world.run(&["grant", "--json"]).json()[0]["digest"].clone();
    let stored = world.path("state/grants").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let stored = stored.into_iter().find(|path| path.extension().is_some()).unwrap();
    let store = |version: u32| {
        let (folder, grants) =
            (world.at("skills/probe"), json!({ "read": [world.at("home")], "limits": { "depth": 20 } }));
        let file =
            json!({ "version": version, "skill": "probe", "folder": folder, "digest": digest, "grants": grants });
        fs::write(&stored, file.to_string()).unwrap();
    };
    store(1);
    allowed(&world);
    store(3);
    world.run(&["exec", "probe", "sdk.wasm"]).exits(125).says("upgrade wasm-skill");
}

/// Gives one answer, and keeps the questions.
#[derive(Clone)]
struct Answering(Decision, Arc<Mutex<Vec<ApprovalRequest>>>);

impl Approver for Answering {
    fn approve(&self, request: ApprovalRequest) -> BoxFuture<'_, Decision> {
        self.1.lock().unwrap().push(request);
        Box::pin(async { self.0 })
    }
}

async fn can_read(world: &World, session: &Session, skill: &str) -> bool {
    let (skill, steps) = (session.skill(skill).unwrap(), ["read".into(), world.at("home/notes")]);
    let outcome = session.exec(&skill, "sdk.wasm", &steps, Io::capture()).await.unwrap();
    assert!(outcome.stderr.starts_with(b"probe started"));
    outcome.stdout == b"private"
}

#[tokio::test]
async fn an_approver_is_asked_once_for_exactly_what_is_missing() {
    for (decision, now, later) in
        [(Decision::Deny, false, false), (Decision::Allow, true, false), (Decision::Remember, true, true)]
    {
        let world = asking();
        let (host, approver) = (world.host(), Answering(decision, Arc::default()));
        let session = host.session(world.policy()).approver(approver.clone()).build().unwrap();
        for _ in 0..2 {
            assert_eq!(can_read(&world, &session, "probe").await, now);
        }
        assert_eq!(can_read(&world, &host.session(world.policy()).build().unwrap(), "probe").await, later);
        let [question] = &approver.1.lock().unwrap()[..] else { panic!("not one question") };
        assert_eq!(question.folder, Some(world.path("skills/probe")));
        assert_eq!(question.grants.needs(), [Need::Read(world.path("home/notes"))]);
        assert_eq!(question.grants.describe(), [format!("read {}", world.at("home/notes"))]);
    }
}

#[tokio::test]
async fn granting_the_needs_of_a_refusal_lifts_it() {
    let world = World::with_probe();
    world.write("home/notes", "private");
    let session = world.session();
    let (probe, steps) = (session.skill("probe").unwrap(), ["read".into(), world.at("home/notes")]);
    let outcome = session.exec(&probe, "sdk.wasm", &steps, Io::capture()).await.unwrap();
    let [refusal] = &outcome.effects.refusals[..] else { panic!("not one refusal") };
    assert_eq!(refusal.needs, [Need::Read(world.path("home/notes"))]);

    let logged = json!({ "action": refusal.action, "reason": refusal.reason, "flag": refusal.needs[0].flag() });
    assert_eq!(json!(refusal), logged);
    assert_eq!(&serde_json::from_value::<Refusal>(logged).unwrap(), refusal);

    session.grant(&probe, Grants::new().allow(refusal.needs[0].clone()).unwrap()).await.unwrap();
    assert!(can_read(&world, &session, "probe").await);
}

#[test]
fn a_path_that_looks_like_a_flag_is_still_a_path() {
    let world = World::with_probe();
    world.write("home/--allow-write", "private");
    let output = world.probe("--read-only", "read @/home/--allow-write").exits(1).never_shows("private");
    output.says(&format!("wasm-skill grant {} --allow-read", world.at("skills/probe")));
}

#[test]
fn needs_hold_no_value_of_a_secret() {
    let needs = Grants::new().secret_value("KEY", "example.com", "hunter2").unwrap().needs();
    assert_eq!(needs, [Need::Secret("KEY@example.com".parse().unwrap())]);
    assert!(!format!("{needs:?}").contains("hunter2"));
}

#[tokio::test]
async fn activation_names_what_is_asked_for_until_it_is_granted() {
    let world = asking();
    let (session, flag) = (world.session(), format!("--allow-read {}", world.at("home/notes")));
    let probe = session.skill("probe").unwrap();
    assert!(session.activate(&probe).await.unwrap().text().contains(&flag));
    session.grant(&probe, session.diagnose(&probe).await.unwrap().missing_grants).await.unwrap();
    assert!(!session.activate(&probe).await.unwrap().text().contains(&flag));
}

#[tokio::test]
async fn a_session_pools_no_grants_and_notices_a_change_or_a_revocation() {
    let world = asking();
    world.skill("other", &[]).write("skills/other/sdk.wasm", fs::read(world.path("skills/probe/sdk.wasm")).unwrap());
    let session = world.session();
    let (probe, other) = (session.skill("probe").unwrap(), session.skill("other").unwrap());
    for skill in [&probe, &other] {
        session.activate(skill).await.unwrap();
    }
    let grant = async || session.grant(&probe, session.missing_grants(&probe).await.unwrap()).await.unwrap();
    grant().await;
    assert!(can_read(&world, &session, "probe").await && !can_read(&world, &session, "other").await);
    world.write("skills/probe/added", "");
    assert!(!can_read(&world, &session, "probe").await);
    grant().await;
    assert!(can_read(&world, &session, "probe").await);
    world.run(&["revoke", "--all"]).ok();
    assert!(!can_read(&world, &session, "probe").await);
}

#[test]
fn the_prompt_shows_what_is_asked_and_takes_no_for_now_and_always() {
    let world = asking();
    let answer = |answer| on_terminal(answer, &world.probe_command("sdk", "", "read @/home/notes"));
    answer("").exits(1).shows(&format!("- read {}", world.at("home/notes"))).never_shows("private");
    answer("y").ok().shows("private");
    refused(&world);
    answer("always").ok().shows("private");
    allowed(&world);
}
