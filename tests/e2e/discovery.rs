//! `list`, `prompt` and `validate`.

use serde_json::json;

use crate::support::{Output, World, repository};

fn skill_file(name: &str, description: &str) -> String {
    format!("---\nname: {name}\ndescription: {description}\n---\nThe body.\n")
}

#[test]
fn list_gives_skills_on_stdout_and_skips_on_stderr() {
    let world = World::new();
    world.skill("clean", &[]).write("skills/mail/SKILL.md", skill_file("mail", "Sorts mail: inbox first"));
    world.write("skills/broken/SKILL.md", "# No front matter\n");

    let listed = world.run(&["list", "--json"]).ok().says("broken/SKILL.md: has no front matter").json();
    let clean = json!({"name": "clean", "description": "A test.", "path": world.at("skills/clean"), "warnings": []});
    assert_eq!(listed[0], clean);
    assert!(listed[1]["warnings"][0].as_str().unwrap().contains("line 3"), "{listed}");

    let table = world.run(&["list"]).ok().prints("clean  A test.\nmail   Sorts mail: inbox first\n");
    table.says("skills/mail: the front matter is not valid YAML").says("skipped");
}

#[test]
fn with_no_skills_list_says_where_to_put_one() {
    let world = World::new();
    world.run(&["list", "--json"]).ok().prints("[]\n").says("--skills DIR");
    world.run(&["prompt"]).ok().prints("");
}

#[cfg(unix)]
#[test]
fn the_project_comes_before_the_home_folder_and_the_flag_replaces_both() {
    let world = World::new();
    world.skill("flagged", &[]);
    let roots =
        ["work/skills", "work/.agents/skills", "work/.claude/skills", "home/.agents/skills", "home/.claude/skills"];
    for (index, root) in roots.iter().enumerate() {
        for number in 0..=index {
            world.write(&format!("{root}/s{number}/SKILL.md"), skill_file(&format!("s{number}"), root));
        }
    }
    let list = |args: &[&str]| {
        Output::from(world.bare_command().env("HOME", world.path("home")).args(args).output().unwrap()).ok()
    };
    let winners: String = roots.iter().enumerate().map(|(number, root)| format!("s{number}  {root}\n")).collect();
    list(&["list"]).prints(&winners).says("the name `s0` is taken by");
    list(&["list", "--skills", "../skills"]).prints("flagged  A test.\n");
}

#[cfg(unix)]
#[test]
fn a_skill_cannot_drive_the_terminal_or_forge_a_line() {
    let world = World::new();
    world.write("skills/a/SKILL.md", skill_file("a", r#""One\e]0;title\a\x9b2J\nforged  Two""#));
    world.write("skills/b\u{1b}[2J\nforged/SKILL.md", "no front matter");
    for args in [&["list"][..], &["list", "--json"], &["prompt"], &["validate", "../skills"]] {
        world.run(args).never_shows("\u{1b}").never_shows("\u{9b}").never_shows("\nforged");
    }
    assert_eq!(world.run(&["list", "--json"]).json()[0]["description"], "One\u{1b}]0;title\u{7}\u{9b}2J\nforged  Two");
}

#[test]
fn the_prompt_has_no_body_and_stats_say_what_that_saves() {
    let world = World::new();
    world.write("skills/mail/SKILL.md", format!("---\nname: mail\ndescription: 整理邮件\n---\n{}", "x".repeat(3980)));
    world.run(&["prompt"]).ok().prints("<available_skills>\n- mail: 整理邮件\n</available_skills>\n");
    let stats = world.run(&["prompt", "--stats"]).ok();
    for part in [" 16 tokens", " 1000 tokens", " 1.6%", "estimated"] {
        assert!(stats.stdout.contains(part), "{stats}");
    }
}

#[test]
fn validate_fails_on_what_loading_forgives() {
    let world = World::new();
    world.skill("clean", &[]);
    world.write("skills/mail/SKILL.md", skill_file("Mail", "One") + "Run `scripts/sort.py`.\n");
    world.run(&["validate", "../skills/clean"]).ok().prints("../skills/clean: valid\n");

    let report = world.run(&["validate", "../skills/mail", "../skills/clean/SKILL.md"]).exits(1);
    for part in ["lower-case", "SKILL.md:6: error: `scripts/sort.py`", "mail: not valid", "clean/SKILL.md: valid"] {
        assert!(report.stdout.contains(part), "{report}");
    }
    world.run(&["validate", "missing"]).exits(1);
}

#[test]
fn warnings_fail_only_when_strict() {
    let world = World::new();
    world.write("skills/mail/SKILL.md", skill_file("mail", "One") + "For example `assets/logo.png`.\n");
    world.run(&["validate", "../skills"]).ok();
    world.run(&["validate", "--strict", "../skills"]).exits(1);
}

#[test]
fn the_bundled_skills_are_valid() {
    World::new().run(&["validate", "--strict", repository().join("skills").to_str().unwrap()]).ok();
}
