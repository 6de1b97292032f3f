//! Saved conversations.

use std::fs;

use serde_json::json;
use wasm_skill::agent::Store;

use super::reasoning::thinking;
use super::server::{Response, Server};
use super::turns::Protocol::{Anthropic, Chat};
use super::turns::delta;
use super::{BODY, Bench, agent_for};

impl Bench {
    fn store(&self) -> Store {
        Store::new(self.place.world.path("conversations"))
    }

    fn saved(mut self) -> Self {
        self.conversation = self.agent.start_saved(self.place.tools(), &self.store());
        self
    }

    async fn resume(&mut self) {
        let id = self.conversation.id().unwrap().to_owned();
        self.restart();
        self.conversation = self.agent.resume(self.place.tools(), &self.store(), &id).await.unwrap();
    }

    fn sent(&self, request: usize, text: &str) -> bool {
        self.server.body(request).to_string().contains(text)
    }
}

fn thoughtful_activation() -> Response {
    let call = Anthropic.content("", &[("activate_skill", json!({"name": "notes"}))]);
    Response::events(thinking(7, "PONDER")).then(call).then(Anthropic.finish(false))
}

#[tokio::test]
async fn a_resumed_conversation_has_its_history_thinking_and_skills() {
    let mut bench =
        Bench::new(Anthropic, [thoughtful_activation(), Anthropic.say("one"), Anthropic.say("two")]).saved();
    bench.send("go").await.unwrap();
    let before = bench.conversation.messages().to_vec();
    bench.resume().await;
    assert_eq!(bench.conversation.messages(), before);
    assert_eq!(bench.conversation.tools().active()[0].skill.name(), "notes");
    bench.send("more").await.unwrap();
    assert!(bench.sent(2, "PONDER"));
    assert_eq!(bench.server.body(2).to_string().matches(BODY).count(), 1);
}

#[tokio::test]
async fn after_the_skills_changed_the_model_is_told_and_signed_thinking_is_left_out() {
    let mut bench =
        Bench::new(Anthropic, [thoughtful_activation(), Anthropic.say("one"), Anthropic.say("two")]).saved();
    bench.send("go").await.unwrap();
    bench.place.write_skill("notes", "", "EDITED");
    bench.place.write_skill("added", "", "");
    bench.resume().await;
    bench.send("more").await.unwrap();
    assert!(bench.sent(2, "EDITED") && !bench.sent(2, "PONDER") && bench.results(2).len() == 1);
}

#[tokio::test]
async fn another_server_gets_the_history_without_the_reasoning() {
    let turn = Response::events([delta(json!({"reasoning_content": "PONDER"}))])
        .then(Chat.content("", &[("echo", json!({}))]))
        .then(Chat.finish(false));
    let mut bench = Bench::new(Chat, [turn, Chat.say("one")]).saved();
    bench.send("go").await.unwrap();
    assert!(bench.sent(1, "PONDER"));
    for protocol in super::turns::PROTOCOLS {
        bench.server = Server::play([protocol.say("two")]);
        (bench.agent, bench.protocol) = (agent_for(protocol, &bench.server, |_| {}), protocol);
        bench.resume().await;
        bench.send("more").await.unwrap();
        assert!(!bench.sent(0, "PONDER") && bench.results(0) == ["{}"]);
    }
}

#[tokio::test]
async fn a_conversation_that_cannot_be_saved_goes_on_with_a_warning() {
    let mut bench = Bench::new(Chat, [Chat.say("one")]).saved();
    fs::write(bench.place.world.path("conversations"), "not a folder").unwrap();
    assert_eq!(bench.send("go").await.unwrap(), "one");
    assert!(bench.field("warning", "message")[0].as_str().unwrap().contains("no longer being saved"));
    assert_eq!(bench.conversation.id(), None);
}
