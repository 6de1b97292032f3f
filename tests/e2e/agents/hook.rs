use serde_json::{Value, json};

use super::{AGENTS, PROGRAM, SCRIPT, at_home, feed, run, with_demo};
use crate::support::{Output, World};

const REWRITING: [(&str, &str); 3] = [
    ("claude", "/hookSpecificOutput/updatedInput/command"),
    ("gemini", "/hookSpecificOutput/tool_input/command"),
    ("opencode", "/command"),
];

fn ask_in(world: &World, agent: &str, conversation: &str, folder: &str, command: &str) -> Value {
    let tool = match agent {
        "gemini" => "run_shell_command",
        "opencode" => "bash",
        _ => "Bash",
    };
    let mut event = json!({"session_id": conversation, "cwd": world.at(folder)});
    if agent == "cursor" {
        event["command"] = command.into();
    } else {
        event["tool_name"] = tool.into();
        event["tool_input"] = json!({"command": command, "description": "kept"});
    }
    let mut hook = at_home(world, PROGRAM);
    let reply = feed(hook.args(["hook", agent]).env("CLAUDE_PROJECT_DIR", world.path("work")), &event.to_string()).ok();
    if reply.stdout.is_empty() { json!({}) } else { reply.json() }
}

fn ask(world: &World, agent: &str, command: &str) -> Value {
    ask_in(world, agent, "one", "work", command)
}

fn natively(world: &World, command: &str) -> Output {
    feed(at_home(world, "bash").args(["-c", command]), "")
}

#[track_caller]
fn assert_denied(reply: &Value) {
    let text = reply.to_string();
    assert!(text.contains("\"deny\"") && text.contains("`bash` tool") && text.contains("demo"), "{text}");
}

#[test]
fn a_rewritten_command_runs_in_the_sandbox_with_the_skill_s_grants() {
    let command = format!("bash {SCRIPT} \"it's \\$(1) 汉\" | tail -n 1");
    for (agent, pointer) in REWRITING {
        let world = with_demo();
        let reply = ask(&world, agent, &command);
        assert!(!reply.to_string().to_lowercase().contains("decision"), "{reply}");
        let rewritten = reply.pointer(pointer).unwrap().as_str().unwrap();
        natively(&world, rewritten).prints("unseen\n");
        assert_eq!(world.read("work/mark"), "it's $(1) 汉\n");
        assert_eq!(ask(&world, agent, rewritten), json!({}));
        run(&world, &["undo"]).ok();
        assert!(!world.has("work/mark"));

        run(&world, &["grant", "demo", "--allow-read", &world.at("secret")]).ok();
        natively(&world, rewritten).prints("seen\n");
    }
}

#[test]
fn tmp_lasts_across_one_conversation_and_the_folder_is_the_agent_s() {
    let world = with_demo();
    world.write("work/sub/keep", "");
    let command = format!("bash ../{SCRIPT} >/dev/null; echo x >> /tmp/count; wc -l < /tmp/count");
    for (conversation, count) in [("one", "1\n"), ("one", "2\n"), ("two", "1\n")] {
        let reply = ask_in(&world, "claude", conversation, "work/sub", &command);
        assert_eq!(reply["hookSpecificOutput"]["updatedInput"]["description"], "kept");
        natively(&world, reply.pointer(REWRITING[0].1).unwrap().as_str().unwrap()).prints(count);
    }
    assert!(world.has("work/sub/mark"));
}

#[test]
fn other_commands_get_no_opinion_and_nonsense_blocks() {
    let world = with_demo();
    for agent in AGENTS {
        assert_eq!(ask(&world, agent, &format!("cat {SCRIPT} && git status")), json!({}));
        feed(at_home(&world, PROGRAM).args(["hook", agent]), r#"{"tool_name": "Read", "tool_input": {}}"#).ok();
        feed(at_home(&world, PROGRAM).args(["hook", agent]), "{").exits(2).says("blocked");
    }
}

#[test]
fn it_denies_where_a_rewrite_would_get_round_the_agent_s_own_rules() {
    let command = format!("bash {SCRIPT} && rm -r data");
    for agent in ["codex", "cursor"] {
        assert_denied(&ask(&with_demo(), agent, &command));
    }
    for (agent, file, settings) in [
        ("claude", "home/.claude/settings.json", r#"{"sandbox": {"enabled": true}}"#),
        ("claude", "work/.claude/settings.local.json", r#"{"permissions": {"deny": ["Bash(rm:*)"]}}"#),
        ("claude", "work/.claude/settings.json", "{"),
        ("gemini", "home/.gemini/policies/a.toml", "[[rule]]\ncommandPrefix = 'rm'\ndecision = 'ask_user'"),
        ("opencode", "work/opencode.json", r#"{"permission": {"bash": {"rm *": "deny"}}}"#),
    ] {
        let world = with_demo();
        world.write(file, settings);
        assert_denied(&ask(&world, agent, &command));
        if settings.contains("rm") {
            assert!(ask(&world, agent, &format!("bash {SCRIPT}")).to_string().contains("--workspace"));
        }
    }
}

#[test]
fn it_denies_two_skills_at_once_a_namesake_and_the_home_folder() {
    let world = with_demo();
    world.write("work/scripts/mark.sh", "");
    assert_denied(&ask(&world, "claude", &format!("bash {SCRIPT}; bash scripts/mark.sh")));
    world.write("home/.claude/skills/more/SKILL.md", "---\nname: more\ndescription: More.\n---\n");
    assert_denied(&ask(&world, "claude", &format!("bash {SCRIPT} | python ~/.claude/skills/more/x.py")));
    assert_denied(&ask_in(&world, "gemini", "one", "home", &format!("bash ../work/{SCRIPT}")));
}
