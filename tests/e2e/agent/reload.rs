//! Skills that change under a running host.

use std::fs;
use std::time::Duration;

use serde_json::json;
use wasm_skill::Tools;

use super::Bench;
use super::context::activate;
use super::turns::Protocol::Chat;
use crate::library::probe;
use crate::support::{World, guest};

#[tokio::test]
async fn changed_skills_take_effect_in_the_next_conversation() {
    let calls = [activate("notes"), activate("added"), activate("removed")];
    let mut bench = Bench::new(Chat, [Chat.say("one"), Chat.say("two"), Chat.call(&calls), Chat.say("three")]);
    bench.place.write_skill("removed", "", "");
    bench.restart();
    bench.send("go").await.unwrap();

    bench.place.write_skill("notes", "", "EDITED");
    bench.place.write_skill("added", "", "ADDED");
    bench.place.write_skill("half-saved", "", "");
    fs::write(bench.place.world.path("skills/half-saved/SKILL.md"), "---\nname: half-sa").unwrap();
    fs::remove_dir_all(bench.place.world.path("skills/removed")).unwrap();
    bench.send("go on").await.unwrap();
    let system = |bench: &Bench, number| bench.server.body(number)["messages"][0].to_string();
    assert_eq!(system(&bench, 0), system(&bench, 1));

    bench.restart();
    bench.send("go").await.unwrap();
    assert!(system(&bench, 2).contains("added") && !system(&bench, 2).contains("removed"));
    assert!(bench.results(3)[0].contains("EDITED") && bench.results(3)[1].contains("ADDED"));
    assert_eq!(bench.field("tool_result", "is_error"), [false, false, true]);
}

#[tokio::test]
async fn a_rebuilt_component_reaches_only_later_conversations_and_half_of_one_breaks_nothing() {
    let world = crate::functions::world();
    let host = world.host();
    let conversation = || Tools::new(host.session(world.policy()).build().unwrap());
    let call =
        async |tools: &Tools, function: &str| tools.call("call", json!({"skill": "types", "function": function})).await;
    let old = conversation();
    assert_eq!(call(&old, "count").await.text, "1");

    let rebuilt = fs::read(guest("guest_sdk_tour")).unwrap();
    world.write("skills/types/types.wasm", &rebuilt[..rebuilt.len() / 2]);
    let half = conversation().activate("types").await;
    assert!(half.text.contains("Run it.") && half.text.contains("types.wasm"), "{half:?}");
    assert_eq!(call(&old, "count").await.text, "1");

    world.write("skills/types/types.wasm", rebuilt);
    let new = conversation();
    assert!(!call(&new, "chatter").await.is_error && call(&new, "count").await.is_error);
    assert!(call(&old, "chatter").await.is_error && !call(&old, "count").await.is_error);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_call_in_flight_finishes_on_the_old_code() {
    let world = World::with_probe();
    let steps = "write started x ; wait-for replaced ; echo old";
    let replace = async {
        while !world.has("work/started") {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
        world.write("skills/probe/sdk.wasm", "half saved").write("work/replaced", "");
    };
    let session = world.session();
    let (outcome, ()) = tokio::join!(probe(&session, steps), replace);
    assert_eq!((outcome.exit_code(), &outcome.stdout[..]), (0, &b"old\n"[..]));
}

#[tokio::test]
async fn a_skill_caught_half_saved_at_activation_works_once_it_is_whole() {
    let mut bench = Bench::new(Chat, []);
    bench.place.world.write("skills/notes/SKILL.md", "---\nname: no");
    let error = bench.conversation.activate("notes").await.unwrap_err();
    assert!(error.to_string().contains("SKILL.md"), "{error}");
    bench.place.write_skill("notes", "", "WHOLE");
    bench.conversation.activate("notes").await.unwrap();
    assert!(bench.conversation.tools().active()[0].text.contains("WHOLE"));
}
