//! `add`, `update`, `remove` and `verify`, with git repositories on disk.

#[cfg(unix)]
mod leftovers;
mod library;
mod limits;
mod refusals;
mod sources;

use std::fs;
use std::process::Command;

use crate::support::{Output, World, on_terminal};

const NOTES: &str = "work/.agents/skills/notes";

/// `skills` is a repository, with the skills `notes` and `other`.
fn published() -> World {
    let world = World::new();
    world.skill("notes", &[("hello.sh", "echo one\n"), ("skill.toml", "workspace = 'read'\nenv = ['OLD']\n")]);
    world.skill("other", &[("tool.rb", "puts 1\n")]);
    git(&world, &["init", "--initial-branch=main"]);
    commit(&world);
    world
}

fn git(world: &World, args: &[&str]) -> String {
    let mut git = Command::new("git");
    git.current_dir(world.path("skills")).args(["-c", "user.name=test", "-c", "user.email=test@example.invalid"]);
    Output::from(git.args(args).output().unwrap()).ok().stdout.trim().into()
}

fn commit(world: &World) -> String {
    git(world, &["add", "--all"]);
    git(world, &["commit", "--message=Change"]);
    git(world, &["rev-parse", "HEAD"])
}

fn url(world: &World) -> String {
    format!("file://{}", world.at("skills"))
}

/// With the usual skill roots, and a git that takes GitHub to be the test's folder.
fn command(world: &World, args: &[&str]) -> Command {
    let mut command = world.bare_command();
    let mirror = format!("url.file://{}/.insteadOf", world.at(""));
    command.env("HOME", world.path("home")).env("GIT_CONFIG_COUNT", "1").env("GIT_CONFIG_KEY_0", mirror);
    command.env("GIT_CONFIG_VALUE_0", "https://github.com/").args(args);
    command
}

fn run(world: &World, args: &[&str]) -> Output {
    command(world, args).output().unwrap().into()
}

fn hello(world: &World) -> String {
    run(world, &["exec", "notes", "hello.sh"]).ok().stdout
}

#[test]
fn a_team_gets_the_pinned_commit_until_someone_updates() {
    let world = published();
    let first = git(&world, &["rev-parse", "HEAD"]);
    let added = run(&world, &["add", &url(&world)]).ok().says("installed 2 skills");
    added.shows("it asks to see your environment variable OLD").shows("hello.sh: runs").shows("tool.rb: cannot run");
    let lock = world.read("work/wasm-skill.lock");
    assert!(lock.contains(&format!("commit = \"{first}\"")) && lock.contains("version = 1"), "{lock}");

    world.write("skills/notes/hello.sh", "echo two\n").write("skills/notes/skill.toml", "hosts = ['example.com']");
    commit(&world);
    fs::remove_dir_all(world.path("work/.agents")).unwrap();
    run(&world, &["verify"]).exits(1).shows("notes is missing");
    run(&world, &["add"]).ok();
    run(&world, &["verify"]).ok();
    assert_eq!((hello(&world), world.read("work/wasm-skill.lock")), ("one\n".into(), lock.clone()));

    run(&world, &["grant", "notes"]).ok();
    run(&world, &["update", "--dry-run"]).ok().shows("NEW: it asks to send requests");
    assert_eq!(hello(&world), "one\n");
    let updated = run(&world, &["update"]).ok().says("stored grant no longer holds").shows("other is up to date");
    updated.shows("NEW: it asks to read and change the workspace").shows("no longer asks to see your environment");
    assert_eq!(hello(&world), "two\n");
    assert_eq!(world.read("work/wasm-skill.lock").matches(&first).count(), 1);

    // As after pulling a teammate's lock file: what is installed is outdated, and not edited.
    world.write("work/wasm-skill.lock", format!("\u{feff}{}", lock.replace('\n', "\r\n")));
    run(&world, &["verify"]).exits(1).shows("notes differs");
    run(&world, &["add"]).ok();
    assert_eq!(hello(&world), "one\n");
}

#[test]
fn a_ref_and_a_subfolder_can_be_given_in_each_usual_way() {
    let world = published();
    let first = git(&world, &["rev-parse", "HEAD"]);
    git(&world, &["tag", "--annotate", "--message=One", "v1"]);
    world.write("skills/notes/hello.sh", "echo two\n");
    commit(&world);
    git(&world, &["clone", "--bare", ".", "../owner/repo.git"]);
    let (url, tagged) = (url(&world), format!("{}#v1", url(&world)));
    for (source, expected) in [
        (vec![&*url, "--subfolder", "notes"], "two\n"),
        (vec![&tagged, "--skill", "notes"], "one\n"),
        (vec![&url, "--ref", &first[..8], "--subfolder", "./notes/"], "one\n"),
        (vec!["../skills", "--ref", "v1", "--skill", "notes"], "one\n"),
        (vec!["../skills/notes"], "two\n"),
        (vec!["owner/repo/notes"], "two\n"),
        (vec!["owner/repo@v1/notes"], "one\n"),
        (vec!["https://github.com/owner/repo/blob/v1/notes/SKILL.md"], "one\n"),
    ] {
        run(&world, &[&["add"], &source[..]].concat()).ok().says("installed 1 skill ");
        assert_eq!(hello(&world), expected, "{source:?}");
        run(&world, &["remove", "notes"]).ok();
        assert_eq!(fs::read_dir(world.path("work")).unwrap().count(), 0);
    }
}

#[test]
fn any_drift_fails_and_no_edit_is_lost_without_force() {
    let world = published();
    run(&world, &["add", &url(&world)]).ok();
    world.write("work/.agents/skills/mine/SKILL.md", "---\nname: mine\ndescription: Mine.\n---\n");
    run(&world, &["verify"]).exits(1).shows("mine is not in the lock file");
    run(&world, &["verify", "--allow-unlocked"]).ok();
    run(&world, &["remove", "mine"]).exits(127);

    world.write(&format!("{NOTES}/more.sh"), "");
    run(&world, &["verify", "--allow-unlocked"]).exits(1).shows("notes differs");
    for args in [&["add"][..], &["update"], &["add", &url(&world)], &["remove", "other", "notes"]] {
        run(&world, args).exits(2).says("has been edited");
    }
    assert!(world.has(&format!("{NOTES}/more.sh")) && world.has("work/.agents/skills/other"));
    run(&world, &["add", "--force"]).ok();
    run(&world, &["verify", "--allow-unlocked"]).ok();

    run(&world, &["add", "../skills/notes"]).exits(2).says("notes came from file://");
    run(&world, &["grant", "notes"]).ok();
    run(&world, &["remove", "notes"]).ok().shows("and its stored grant");
    assert!(!world.has(NOTES) && !world.read("work/wasm-skill.lock").contains("notes"));
}

#[test]
fn a_skill_that_its_source_has_dropped_does_not_hold_the_others_back() {
    let world = published();
    run(&world, &["add", &url(&world)]).ok();
    fs::remove_dir_all(world.path("skills/other")).unwrap();
    world.write("skills/notes/hello.sh", "echo two\n");
    commit(&world);
    run(&world, &["update"]).exits(1).says("wasm-skill remove other");
    assert_eq!(hello(&world), "two\n");
    run(&world, &["verify"]).ok();
}

#[test]
fn the_user_s_skills_have_a_lock_file_of_their_own() {
    let world = published();
    run(&world, &["add", "--global", &url(&world)]).ok();
    assert_eq!(hello(&world), "one\n");
    assert!(world.has("home/.agents/wasm-skill.lock") && !world.has("work/.agents"));
    run(&world, &["verify", "--global"]).ok();
    run(&world, &["verify"]).exits(127).says("--global");
}

#[test]
fn at_a_terminal_nothing_is_installed_without_a_yes() {
    let world = published();
    on_terminal("n", &command(&world, &["add", "../skills"])).exits(1).shows("it asks to read the workspace");
    assert_eq!(fs::read_dir(world.path("work")).unwrap().count(), 0);
    on_terminal("y", &command(&world, &["add", "../skills"])).ok();
    assert_eq!(hello(&world), "one\n");
}

#[cfg(unix)]
#[test]
fn links_become_copies_and_modes_and_nested_skills_stay() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let world = published();
    world.write("skills/shared/lib.sh", "shared").write("skills/notes/in/SKILL.md", "---\ndescription: In.\n---\n");
    symlink("../shared", world.path("skills/notes/lib")).unwrap();
    symlink("absent", world.path("skills/notes/dangling")).unwrap();
    fs::set_permissions(world.path("skills/notes/hello.sh"), PermissionsExt::from_mode(0o755)).unwrap();
    commit(&world);
    for source in [url(&world), world.at("skills")] {
        run(&world, &["add", &source]).ok().says("installed 2 skills").says("leads nowhere");
        assert!(!world.path(&format!("{NOTES}/lib")).is_symlink() && world.has(&format!("{NOTES}/in/SKILL.md")));
        assert_eq!(world.read(&format!("{NOTES}/lib/lib.sh")), "shared");
        assert_ne!(world.path(&format!("{NOTES}/hello.sh")).metadata().unwrap().permissions().mode() & 0o100, 0);
        run(&world, &["remove", "notes", "other"]).ok();
    }
}

#[test]
fn completions_know_the_subcommands() {
    let world = World::new();
    world.write("work/completions", world.run(&["completions", "bash"]).ok().stdout);
    let complete = "source completions; COMP_WORDS=(wasm-skill ver); COMP_CWORD=1
        $(complete -p wasm-skill | grep -o '_wasm[^ ]*') wasm-skill ver wasm-skill; echo \"${COMPREPLY[*]}\"";
    let output = Command::new("bash").args(["-c", complete]).current_dir(world.path("work")).output().unwrap();
    Output::from(output).prints("verify\n");
}
