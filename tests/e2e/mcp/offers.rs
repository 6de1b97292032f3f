//! Tools, prompts and resources, and how they follow the skills on disk.

use serde_json::{Value, json};

use super::pipe::Pipe;
use super::{NEW, OLD, Peer, probe, text, wait_until, with_tour};
use crate::support::World;

const HIDDEN: &str = "---\nname: deploy\ndescription: Ships.\ndisable-model-invocation: true\n---\nShip it.\n";

fn fields(list: &Value, field: &str) -> Vec<String> {
    list.as_array().unwrap().iter().map(|entry| entry[field].as_str().unwrap().into()).collect()
}

#[test]
fn every_protocol_version_gets_the_catalog_first_and_the_body_on_activation() {
    let world = World::new();
    world.skill("notes", &[]).write("skills/deploy/SKILL.md", HIDDEN);
    let definitions = wasm_skill::Tools::new(world.session()).definitions();
    for version in ["2024-11-05", "2025-03-26", "2025-06-18", OLD, NEW] {
        let mut client = Pipe::open(world.command(&["mcp"]), version);
        let tools = client.result("tools/list", json!({}))["tools"].clone();
        assert_eq!(fields(&tools, "name"), definitions.iter().map(|tool| &*tool.name).collect::<Vec<_>>());
        assert!(client.catalog().contains("- notes: A test.\n"));
        assert!(!tools.to_string().contains("Run it.") && !tools.to_string().contains("deploy"));
        for _ in 0..2 {
            assert!(client.ok("activate_skill", json!({"name": "notes"})).contains("Run it."));
        }
        client.fails("activate_skill", json!({"name": "deploy"}));

        let written =
            client.result("tools/call", json!({"name": "write", "arguments": {"path": version, "content": ""}}));
        let expected = if version < "2025-06-18" { &["text"][..] } else { &["text", "resource_link"] };
        assert_eq!(fields(&written["content"], "type"), expected);
        assert_eq!(client.leave(), Some(0));
    }
}

#[test]
fn bad_requests_get_errors_and_the_server_goes_on() {
    let world = World::new();
    let mut client = Pipe::open(world.command(&["mcp"]), OLD);
    client.write("{not json");
    assert_eq!(client.request("tools/call", json!({"name": "shell"}))["error"]["code"], -32602);
    assert_eq!(client.request("tools/call", json!({"name": "read", "arguments": 1}))["error"]["code"], -32602);
    assert_eq!(client.request("no/such", json!({}))["error"]["code"], -32601);
    assert!(client.fails("write", json!({"path": "a"})).contains("`content` is missing"));
    assert!(client.catalog().contains("wasm-skill add"));

    world.run(&["mcp"]).ok().prints("");
    world.run(&["mcp", "--workspace", "absent"]).exits(2).says("not a folder");
}

#[test]
fn a_catalog_that_a_client_may_cut_can_be_searched() {
    let world = World::new();
    for number in 0..20 {
        let skill = format!("---\nname: s{number}\ndescription: Topic{number}. {}\n---\n", "Words. ".repeat(20));
        world.write(&format!("skills/s{number}/SKILL.md"), skill);
    }
    let mut client = Pipe::open(world.command(&["mcp"]), OLD);
    let catalog = client.catalog();
    assert!(catalog[..300].contains("`search_skills`") && catalog.contains("- s9: Topic9."));
    assert!(client.ok("search_skills", json!({"query": "topic9"})).starts_with("- s9: "));
}

#[test]
fn a_prompt_activates_a_skill_of_the_catalog_for_the_user() {
    let world = World::new();
    world.skill("notes", &[]).write("skills/deploy/SKILL.md", HIDDEN).write("work/stray/SKILL.md", HIDDEN);
    let mut client = Pipe::open(world.command(&["mcp"]), OLD);
    assert_eq!(fields(&client.result("prompts/list", json!({}))["prompts"], "name"), ["deploy", "notes"]);
    let skill_file = json!({"path": world.at("skills/deploy/SKILL.md")});
    client.fails("read", skill_file.clone());

    let prompt = client.result("prompts/get", json!({"name": "deploy", "arguments": {"request": "To staging"}}));
    let message = prompt["messages"][0]["content"]["text"].as_str().unwrap();
    assert!(message.contains("Ship it.") && message.ends_with("\n\nTo staging"), "{message}");
    client.ok("read", skill_file);
    assert_eq!(client.request("prompts/get", json!({"name": world.at("work/stray")}))["error"]["code"], -32602);
}

#[test]
fn the_skills_extension_serves_a_skill_s_files_and_nothing_else() {
    let world = World::new();
    let front_matter = |name, more| format!("---\nname: {name}\ndescription: A test.\n{more}\n---\n");
    world.skill("notes", &[("a b.txt", "abc"), (".env", "KEY=1")]).write("skills/deploy/SKILL.md", HIDDEN);
    world.write("skills/notes/SKILL.md", front_matter("notes", "metadata: {tags: [R&D, 2]}"));
    world.write("skills/aliased/SKILL.md", front_matter("aliased", "a: &x [1]\nb: *x")).write("secret", "private");
    std::os::unix::fs::symlink(world.path("secret"), world.path("skills/notes/link")).unwrap();
    for version in [OLD, NEW] {
        let mut client = Pipe::open(world.command(&["mcp"]), version);
        let skills = client.result("skills/list", json!({}))["skills"].clone();
        assert_eq!(fields(&skills, "uri"), ["skill://notes/SKILL.md"]);
        assert_eq!(skills[0]["frontmatter"]["metadata"], json!({"tags": ["R&D", 2]}));
        let digest = "sha256:ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
        let file = json!({"uri": "skill://notes/a%20b.txt", "digest": digest, "size": 3});
        assert_eq!(skills[0]["resources"].as_array().unwrap()[1..], *std::slice::from_ref(&file));
        assert_eq!(client.result("skills/get", json!({"uri": skills[0]["uri"]}))["skill"], skills[0]);
        assert_eq!(client.result("resources/read", json!({"uri": file["uri"]}))["contents"][0]["text"], "abc");
        for path in
            ["notes/.env", "notes/link", "notes/../../secret", "notes/%2e%2e/deploy/SKILL.md", "deploy/SKILL.md"]
        {
            assert!(client.request("resources/read", json!({"uri": format!("skill://{path}")}))["error"].is_object());
        }
    }
}

#[test]
fn many_skills_come_in_pages() {
    let world = World::new();
    (0..60).for_each(|number| _ = world.skill(&format!("s{number:02}"), &[]));
    let mut client = Pipe::open(world.command(&["mcp"]), OLD);
    let first = client.result("skills/list", json!({}));
    let second = client.result("skills/list", json!({"cursor": first["nextCursor"]}));
    let expected: Vec<_> = (0..60).map(|number| format!("skill://s{number:02}/SKILL.md")).collect();
    assert_eq!([fields(&first["skills"], "uri"), fields(&second["skills"], "uri")].concat(), expected);
    assert!(second["nextCursor"].is_null());
}

#[test]
fn a_file_is_a_resource_only_if_the_read_tool_may_read_it() {
    let world = World::new();
    world.write("work/a #1.bin", [0, 255]).write("work/.env", "KEY=1").write("secret", "private");
    let mut client = Pipe::open(world.command(&["mcp"]), OLD);
    let mut read = |path| client.request("resources/read", json!({"uri": format!("file://{}", world.at(path))}));
    assert_eq!(read("work/a%20%231.bin")["result"]["contents"][0]["blob"], "AP8=");
    for path in ["work/.env", "secret", "work/../secret", "work"] {
        assert_eq!(read(path)["error"]["code"], -32002);
    }
}

#[test]
fn changed_skills_are_announced_and_the_conversation_goes_on() {
    for version in [OLD, NEW] {
        let world = with_tour();
        let mut client = Pipe::open(world.command(&["mcp"]), version);
        if version == NEW {
            let lists = json!({"toolsListChanged": true, "promptsListChanged": true, "resourcesListChanged": true});
            client.send("subscriptions/listen", json!({"notifications": lists}));
        }
        client.ok("activate_skill", json!({"name": "tour"}));
        text(&client.result("tools/call", probe("write /tmp/kept here")), false);

        world.skill("later", &[]);
        for list in ["tools", "prompts", "resources"] {
            client.wait_for(|message| message["method"] == format!("notifications/{list}/list_changed"));
        }
        wait_until(|| client.catalog().contains("- later: "));
        client.ok("read", json!({"path": world.at("skills/tour/SKILL.md")}));
        assert!(client.ok("read", json!({"path": "/tmp/kept"})).contains("here"));
        assert!(!client.ok("activate_skill", json!({"name": "later"})).contains("<skill_functions>"));

        std::fs::rename(world.path("skills/tour/tour.wasm"), world.path("skills/later/tour.wasm")).unwrap();
        wait_until(|| client.ok("activate_skill", json!({"name": "later"})).contains("<skill_functions>"));
        std::fs::remove_dir_all(world.path("skills/tour")).unwrap();
        wait_until(|| !client.catalog().contains("- tour: "));
        client.fails("activate_skill", json!({"name": "tour"}));
    }
}
