//! Pictures, from a script or the user to the model.

use std::io::Write;
use std::process::Stdio;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};
use wasm_skill::agent::Store;

use super::server::{Response, Server};
use super::turns::PROTOCOLS;
use super::turns::Protocol::{self, Anthropic, Chat, Responses};
use super::{Bench, with_model};
use crate::support::{Output, World, png};

/// Three bars, as a PNG.
const DRAW: &str = r#"python3 - <<'END'
import struct, zlib
rows = b"".join(b"\0" + bytes(0 if 60 - y < (20, 50, 35)[x // 30] else 255 for x in range(90)) for y in range(60))
chunk = lambda kind, data: struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
head = chunk(b"IHDR", struct.pack(">IIBBBBB", 90, 60, 8, 0, 0, 0, 0))
open("chart.png", "wb").write(b"\x89PNG\r\n\x1a\n" + head + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b""))
END"#;

fn read(protocol: Protocol) -> Response {
    protocol.call(&[("read", json!({"path": "chart.png"})), ("echo", json!({}))])
}

fn part(protocol: Protocol, file: &[u8]) -> Value {
    let data = BASE64_STANDARD.encode(file);
    let url = format!("data:image/png;base64,{data}");
    match protocol {
        Chat => json!({"type": "image_url", "image_url": {"url": url}}),
        Responses => json!({"type": "input_image", "image_url": url, "detail": "auto"}),
        Anthropic => json!({"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": data}}),
    }
}

fn count(body: &Value) -> usize {
    body.to_string().matches("iVBORw0KGgo").count()
}

#[tokio::test]
async fn a_model_draws_a_chart_and_sees_it_in_its_protocol_s_form() {
    for (protocol, place) in [
        (Chat, "/messages/7/content/1"),
        (Responses, "/input/5/output/1"),
        (Anthropic, "/messages/4/content/0/content/1"),
    ] {
        let script =
            [protocol.call(&[("bash", json!({"command": DRAW}))]), read(protocol), protocol.say("Three bars.")];
        let mut bench = Bench::new(protocol, script);
        bench.send("Draw").await.unwrap();
        let (body, file) = (bench.server.body(2), std::fs::read(bench.place.world.path("work/chart.png")).unwrap());
        assert_eq!(body.pointer(place), Some(&part(protocol, &file)), "{body}");
        assert_eq!(bench.results(2)[1], "chart.png is a picture of 90 by 60 pixels.");
    }
}

#[tokio::test]
async fn a_model_without_vision_gets_a_line_of_text() {
    for (status, words) in
        [(400, "content must be a string"), (404, "No endpoints support image input"), (500, "no mmproj")]
    {
        let mut turns = vec![Chat.say("again"), Chat.say("done"), read(Chat)];
        let blind = Server::answer(move |body| match count(body) {
            0 => turns.pop().unwrap(),
            _ => Response::status(status, json!({"error": {"message": words}})),
        });
        let mut bench = Bench::on(Chat, blind, |_| {});
        bench.place.world.write("work/chart.png", png(4, 3));
        assert_eq!(bench.send("Look").await.unwrap(), "done");
        bench.send("Again").await.unwrap();
        assert!(bench.results(3)[0].contains("cannot be shown"));
        assert_eq!((bench.server.requests().len(), bench.field("warning", "message").len()), (4, 1));
    }
    let mut bench = Bench::with(Chat, [read(Chat), Chat.say("done")], |settings| settings.vision = Some(false));
    bench.place.world.write("work/chart.png", png(4, 3));
    bench.send("Look").await.unwrap();
    assert_eq!(count(&bench.server.body(1)), 0);
}

#[tokio::test]
async fn pictures_outlast_compaction_and_a_restart() {
    let full = Response::status(400, json!({"error": {"message": "prompt is too long"}}));
    let mut bench = Bench::new(Chat, [read(Chat), full, Chat.say("A summary."), Chat.say("done"), Chat.say("more")]);
    let store = Store::new(bench.place.world.path("state/conversations"));
    bench.place.world.write("work/chart.png", png(4, 3));
    bench.conversation = bench.agent.start_saved(bench.place.tools(), &store);
    bench.conversation.attach(wasm_skill::Picture::new(&png(5, 5)).unwrap());
    bench.send("Compare").await.unwrap();
    let id = bench.conversation.id().unwrap().to_owned();
    bench.restart();
    bench.conversation = bench.agent.resume(bench.place.tools(), &store, &id).await.unwrap();
    bench.send("More").await.unwrap();
    assert_eq!(Vec::from_iter((0..5).map(|number| count(&bench.server.body(number)))), [1, 2, 0, 2, 2]);
    assert_eq!(bench.server.body(4)["messages"][1]["content"][2], part(Chat, &png(4, 3)));
}

#[test]
fn run_and_chat_attach_one() {
    let world = World::new();
    world.write("work/a b.png", png(4, 3)).write("work/notes.txt", "text");
    for protocol in PROTOCOLS {
        let server = Server::play([protocol.say("Seen.")]);
        let mut run =
            with_model(&world, &server, &["run", "--provider", protocol.provider(), "--image", "a b.png", "Look"]);
        Output::from(run.output().unwrap()).prints("Seen.\n");
        assert_eq!(protocol.history(&server.body(0)).last().unwrap()["content"][1], part(protocol, &png(4, 3)));
    }
    let server = Server::play([Chat.say("Seen.")]);
    let refused = with_model(&world, &server, &["run", "--image", "notes.txt", "Look"]).output().unwrap();
    Output::from(refused).exits(2).says("notes.txt: it is not a PNG");
    let mut chat = with_model(&world, &server, &["chat"]).stdin(Stdio::piped()).spawn().unwrap();
    chat.stdin.take().unwrap().write_all(b"/image none.png\n/image 'a b.png'\nLook\n").unwrap();
    Output::from(chat.wait_with_output().unwrap()).ok().says("cannot attach none.png");
    assert_eq!(count(&server.body(0)), 1);
}

#[tokio::test]
async fn read_scales_a_picture_down_refuses_a_bomb_and_finds_a_look_alike() {
    let world = World::new();
    let mut bomb = png(1, 1);
    bomb[16..24].copy_from_slice(&[30_000u32.to_be_bytes(); 2].concat());
    let mut checksum = flate2::Crc::new();
    checksum.update(&bomb[12..29]);
    bomb[29..33].copy_from_slice(&checksum.sum().to_be_bytes());
    world.write("work/bomb.png", bomb).write("work/cafe\u{301}/1.02\u{202f}PM.png", png(3136, 100));
    world.write("work/a\u{a0}b", "").write("work/a\u{2009}b", "");
    let tools = wasm_skill::Tools::new(world.session());
    let read = async |path: &str| tools.call("read", json!({"path": path})).await;

    let shown = read("café/1.02 PM.png").await;
    assert!(
        shown.text.contains("3136 by 100 pixels, shown at 1568 by 50") && shown.text.contains("\\u202f"),
        "{shown:?}"
    );
    assert_eq!(shown.pictures[0].size(), (1568, 50));
    let (bomb, unclear) = (read("bomb.png").await, read("a b").await);
    assert!(bomb.is_error && bomb.text.contains("50 megapixels"), "{bomb:?}");
    assert!(
        unclear.is_error && unclear.text.contains("a\\u00a0b") && unclear.text.contains("a\\u2009b"),
        "{unclear:?}"
    );
}
