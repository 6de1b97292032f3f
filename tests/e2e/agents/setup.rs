use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use super::{AGENTS, PROGRAM, at_home, run};
use crate::support::{Output, World, on_terminal};

const JSON: &str = r#"{
  // Mine.
  "mcpServers": {
    "other": { "command": "other", "env": { "KEY": "hunter2" } } // also mine
  },
  "hooks": {
    "PreToolUse": [
      { "matcher": "Bash", "hooks": [{ "type": "command", "command": "lint" }] }
    ]
  },
  "version": 1,
  "$schema": "x"
}
"#;
const TOML: &str = "# Mine.\nmodel = 'm' # also mine\n\n[mcp_servers.other]\ncommand = 'other'\n";
const FILES: [&str; 8] = [
    ".claude.json",
    ".claude/settings.json",
    ".codex/config.toml",
    ".codex/hooks.json",
    ".config/opencode/opencode.jsonc",
    ".cursor/hooks.json",
    ".cursor/mcp.json",
    ".gemini/settings.json",
];

fn setup(world: &World, agent: &str, flags: &[&str]) -> Output {
    run(world, &[&["setup", agent, "--no-build"], flags].concat())
}

fn files(world: &World) -> BTreeMap<String, String> {
    let entries = ["home", "work"].into_iter().flat_map(|folder| walkdir::WalkDir::new(world.path(folder))).flatten();
    let files = entries.filter(|entry| entry.path().is_file());
    files.map(|file| (file.path().display().to_string(), fs::read_to_string(file.path()).unwrap())).collect()
}

#[test]
fn it_can_be_run_twice_and_taken_back_without_a_trace() {
    type Save = fn(&str) -> String;
    let saved_as: [Option<Save>; 3] =
        [None, Some(|text| text.into()), Some(|text| format!("\u{feff}{}", text.replace('\n', "\r\n")))];
    for (save, scope) in saved_as.into_iter().flat_map(|save| [(save, &[][..]), (save, &["--project"])]) {
        let world = World::new();
        for (file, save) in FILES.iter().filter_map(|file| Some((file, save?))) {
            world.write(&format!("home/{file}"), save(if file.ends_with("toml") { TOML } else { JSON }));
        }
        let before = files(&world);
        for agent in AGENTS {
            setup(&world, agent, &[scope, &["--dry-run"]].concat()).ok().shows(PROGRAM).never_shows("hunter2");
            assert_eq!(files(&world), before);
            setup(&world, agent, scope).ok().says("now connected");
            setup(&world, agent, scope).ok().prints(&format!("{agent} is already set up\n"));
            run(&world, &["doctor"]).ok().shows(&format!("agent {agent} (")).shows("): connected, with its hook");
            assert!(before.keys().all(|file| files(&world)[file].contains("also mine")));
            setup(&world, agent, &[scope, &["--remove"]].concat()).ok();
            setup(&world, agent, &[scope, &["--remove"]].concat()).ok().shows("is not set up");
            assert_eq!(files(&world), before, "{agent} {scope:?}");
        }
    }
}

#[test]
fn the_user_s_flags_link_and_mode_stay_when_the_program_has_moved() {
    let world = World::new();
    let old = r#"{"mcpServers": {"wasm-skill": {"command": "/old/wasm-skill", "args": ["mcp", "--offline"]}},
        "hooks": {"BeforeTool": [{"hooks": [{"type": "command", "command": "/old/wasm-skill hook gemini"}]}]}}"#;
    world.write("home/dotfiles/gemini.json", old).write("home/.gemini/other", "");
    fs::set_permissions(world.path("home/dotfiles/gemini.json"), PermissionsExt::from_mode(0o640)).unwrap();
    symlink("../dotfiles/gemini.json", world.path("home/.gemini/settings.json")).unwrap();
    run(&world, &["doctor"]).ok().shows("not connected: it starts /old/wasm-skill");
    setup(&world, "gemini", &[]).ok();
    let new = world.read("home/dotfiles/gemini.json");
    assert!(new.contains("--offline") && !new.contains("/old/") && new.matches("hook gemini").count() == 1, "{new}");
    assert_eq!(world.path("home/.gemini/settings.json").metadata().unwrap().permissions().mode() & 0o777, 0o640);

    world.write("home/dotfiles/gemini.json", new.replace("--offline", "--no-such-flag"));
    assert!(run(&world, &["doctor", "--json"]).json()["agents"][0]["problem"].as_str().unwrap().contains("MCP server"));
}

#[test]
fn nothing_is_written_if_one_file_cannot_be_used_or_the_user_says_no() {
    for (content, cause) in
        [(&b"{\"a\": "[..], "mend the file"), (b"[]", "not a JSON object"), (b"\xff\xfe{\0", "UTF-8")]
    {
        let world = World::new();
        world.write("home/.claude/settings.json", content);
        assert!(!setup(&world, "claude", &[]).says(cause).says("settings.json").stderr.contains("now connected"));
        assert!(!world.has("home/.claude.json"));
    }
    let world = World::new();
    let mut asked = at_home(&world, PROGRAM);
    on_terminal("n", asked.args(["setup", "cursor", "--project", "--no-build"])).exits(1);
    assert!(files(&world).is_empty());
}

#[test]
fn codex_keeps_its_read_only_sandbox_and_its_trust_in_other_hooks() {
    let world = World::new();
    world.write("home/.codex/config.toml", "sandbox_mode = 'read-only'\n");
    setup(&world, "codex", &[]).ok().shows("\"--read-only\"").shows("approve").shows(":pre_tool_use:0:0");
    let mut hooks: serde_json::Value = world.read("home/.codex/hooks.json").parse().unwrap();
    hooks["hooks"]["PreToolUse"].as_array_mut().unwrap().push(serde_json::json!({"hooks": [{"command": "lint"}]}));
    let key = |group: u8| format!("[hooks.state.\"{}:pre_tool_use:{group}:0\"]", world.at("home/.codex/hooks.json"));
    let config = format!("{}\n{}\ntrusted_hash = 'theirs'\n", world.read("home/.codex/config.toml"), key(1));
    world.write("home/.codex/hooks.json", hooks.to_string()).write("home/.codex/config.toml", config);
    setup(&world, "codex", &["--remove"]).ok();
    let expected = format!("sandbox_mode = 'read-only'\n\n{}\ntrusted_hash = 'theirs'\n", key(0));
    assert_eq!(world.read("home/.codex/config.toml"), expected);
}

#[test]
fn afterwards_no_interpreter_is_left_to_build() {
    let world = World::new();
    Output::from(world.bare_command().args(["setup", "cursor", "--project"]).output().unwrap()).ok().says("are ready");
    world.run(&["sh", "--offline", "-c", "python3 -c 'print(1)'; node -p 2"]).prints("1\n2\n").never_shows("once");
}
