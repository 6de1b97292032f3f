//! Skills as they are written and kept for other agents.

use crate::support::{Output, World};

fn skill(world: &World, folder: &str, more: &str, body: &str) {
    let name = folder.rsplit('/').next().unwrap();
    world.write(&format!("{folder}/SKILL.md"), format!("---\nname: {name}\ndescription: A test.\n{more}---\n{body}\n"));
}

fn run_in(world: &World, folder: &str, args: &[&str]) -> Output {
    let mut command = world.bare_command();
    command.env("HOME", world.path("home")).current_dir(world.path(folder)).args(args).output().unwrap().into()
}

#[test]
fn discovery_walks_up_to_the_repository_s_root_and_each_root_is_protected() {
    let world = World::new();
    world.write("work/a/b/keep", "");
    let folders =
        ["work/.github/skills/top", "work/a/.cursor/skills/middle", "home/.codex/skills/users", "skills/above"];
    folders.iter().for_each(|folder| skill(&world, folder, "", ""));
    run_in(&world, "work/a/b", &["list"]).shows("users").never_shows("top").never_shows("middle");
    world.write("work/.git/HEAD", "");
    run_in(&world, "work/a/b", &["list"]).shows("top").shows("middle").never_shows("above");
    run_in(&world, "home", &["sh", "--workspace", &world.at("work"), "top", "-c", "echo ran"]).prints("ran\n");

    for root in [".github/skills", ".gemini/skills", ".opencode/skill", "a/.github/skills"] {
        let plant = format!("echo ran; mkdir -p {root}/new && echo x > {root}/new/SKILL.md");
        run_in(&world, "work", &["sh", "-c", &plant]).exits(1).shows("ran");
    }
    run_in(&world, "work", &["sh", "-c", "echo x > .github/README.md"]).ok();
}

#[tokio::test]
async fn placeholders_are_filled_once() {
    let world = World::new();
    let body = "[$ARGUMENTS] [$ARGUMENTS[1]] $1 ${CLAUDE_PROJECT_DIR}/x ${CLAUDE_PLUGIN_ROOT}/skills/demo/a.sh";
    skill(&world, "skills/demo", "", body);
    let session = world.session();
    let activation = session.activate_with(&session.skill("demo").unwrap(), "{baseDir} 'b c'").await.unwrap();
    let expected = format!("[{{baseDir}} 'b c'] [b c] $1 {} {}", world.at("work/x"), world.at("skills/demo/a.sh"));
    assert!(activation.text().contains(&expected), "{}", activation.text());
}

#[test]
fn what_a_skill_requires_is_asked_for_and_not_given() {
    let world = World::new();
    skill(&world, "skills/demo", "metadata: {openclaw: {requires: {bins: [git, jq], env: [API_KEY]}}}\n", "");
    world.run(&["doctor", "demo"]).ok().shows("git").shows("API_KEY").never_shows("jq");
    let show =
        || Output::from(world.command(&["sh", "demo", "-c", "echo [$API_KEY]"]).env("API_KEY", "k").output().unwrap());
    show().prints("[]\n");
    world.run(&["grant", "demo", "--allow-env", "API_KEY"]).ok();
    show().prints("[k]\n");
}

#[test]
fn a_skill_that_forbids_implicit_use_is_hidden_from_the_model() {
    let world = World::new();
    world.skill("shy", &[("agents/openai.yaml", "policy:\n  allow_implicit_invocation: false\n")]);
    world.skill("open", &[("agents/openai.yaml", "policy:\n  allow_implicit_invocation: true\n")]);
    world.run(&["prompt"]).shows("open").never_shows("shy");
    world.run(&["list"]).shows("shy");
}

#[test]
fn a_script_s_relative_path_can_be_tested_and_read_unless_the_workspace_has_it() {
    let world = World::new();
    world.skill("demo", &[("scripts/a.sh", "echo own\n")]);
    world.run(&["sh", "demo", "-c", "chmod +x scripts/a.sh && ./scripts/a.sh && cp scripts/a.sh b"]).prints("own\n");
    let look = "test -f scripts/a.sh && cat scripts/a.sh";
    world.run(&["sh", "demo", "-c", look]).prints("echo own\n");
    world.run(&["sh", "-c", look]).exits(1);
    world.write("work/scripts/a.sh", "mine\n");
    world.run(&["sh", "demo", "-c", look]).prints("mine\n");
}

#[test]
fn doctor_gives_a_line_to_each_cause_and_none_to_a_library() {
    let world = World::new();
    world
        .skill("demo", &[("scripts/main.py", "import helper\nhelper.f()\n"), ("scripts/helper.py", "def f(): pass\n")]);
    world.run(&["doctor", "demo"]).prints("demo\n  scripts/main.py: runs\n");
    (0..40).for_each(|number| _ = world.write(&format!("skills/demo/scripts/{number}.sh"), "git status\n"));
    assert_eq!(world.run(&["doctor", "demo"]).shows("host:git (40 of them)").stdout.lines().count(), 4);
    assert_eq!(world.run(&["doctor", "demo", "--verbose"]).stdout.lines().count(), 82);
}
