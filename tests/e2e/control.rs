//! What an application can do with a call under way: cancel it, feed it, group it and trace it.

use std::error::Error as _;
use std::sync::{Arc, Mutex};

use serde_json::json;
use tokio::io::AsyncWriteExt;
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};
use wasm_skill::project::{Project, Source};
use wasm_skill::{Cancel, Ending, Error, Grants, Io, Outcome, Session, Stop, Tools, Verdict};

use crate::library::probe;
use crate::support::World;

async fn probe_with(session: &Session, steps: &str, io: Io) -> Result<Outcome, Error> {
    let steps: Vec<_> = steps.split_whitespace().map(str::to_owned).collect();
    session.exec(&session.skill("probe").unwrap(), "sdk.wasm", &steps, io).await
}

async fn until(world: &World, path: &str) {
    while !world.has(path) {
        tokio::time::sleep(std::time::Duration::from_millis(5)).await;
    }
}

#[tokio::test]
async fn a_cancelled_call_gives_its_output_and_is_rolled_back() {
    for idle in ["spin", "sleep 600000"] {
        let (world, cancel) = (World::with_probe(), Cancel::new());
        let (session, steps) = (world.session(), format!("echo begun ; write made x ; {idle}"));
        let (outcome, ()) = tokio::join!(probe_with(&session, &steps, Io::capture().cancel_with(&cancel)), async {
            until(&world, "work/made").await;
            cancel.cancel();
        });
        let outcome = outcome.unwrap();
        assert_eq!((&outcome.ending, outcome.exit_code()), (&Ending::Stopped(Stop::Cancelled), 130));
        assert_eq!((outcome.stdout, outcome.effects.rolled_back), (b"begun\n".into(), vec![world.path("work/made")]));
        assert_eq!(world.host().log(1, |_| true).unwrap()[0].outcome, Verdict::Cancelled);
        let late = probe_with(&session, "write made x", Io::capture().cancel_with(&cancel)).await;
        assert!(matches!(late, Err(Error::Stopped(Stop::Cancelled))) && !world.has("work/made"));
    }
}

#[tokio::test]
async fn stdin_can_be_a_stream_that_answers_what_the_guest_has_done() {
    let world = World::with_probe();
    let session = world.host().session(world.policy().grant(Grants::new().allow_run("perl").unwrap())).build().unwrap();
    let (mut writer, reader) = tokio::io::duplex(16);
    let call = probe_with(&session, "line ; write seen x ; cat", Io::capture().stdin_stream(reader));
    let (outcome, ()) = tokio::join!(call, async {
        writer.write_all(b"first\n").await.unwrap();
        until(&world, "work/seen").await;
        writer.write_all(b"and then more than the pipe holds").await.unwrap();
        drop(writer);
    });
    assert_eq!(outcome.unwrap().stdout, b"got first\nand then more than the pipe holds");

    let endless = Io::capture().stdin_stream(tokio::io::repeat(b'y'));
    let outcome = session.shell(None, "perl -e 'read STDIN, $_, 3; print'", endless).await.unwrap();
    assert_eq!(outcome.stdout, b"yyy", "{outcome:?}");
}

#[tokio::test(flavor = "multi_thread")]
async fn runs_that_overlap_in_one_session_do_not_mix() {
    let world = World::with_probe();
    let session = world.session();
    let (first, second) = (session.begin_run("a"), session.begin_run("b"));
    tokio::join!(first.scope(probe(&session, "write a x")), second.scope(probe(&session, "write b x")));
    drop(second);
    probe(&session, "write a2 x").await;
    drop(first);

    let both_begun = Arc::new(tokio::sync::Barrier::new(2));
    let tasks = ["c", "d"].map(|name| {
        let (session, both_begun) = (session.clone(), both_begun.clone());
        tokio::spawn(async move {
            let _run = session.begin_run(name);
            both_begun.wait().await;
            Tools::new(session).call("write", json!({ "path": name, "content": "x" })).await;
            both_begun.wait().await;
        })
    });
    futures::future::try_join_all(tasks).await.unwrap();
    let checkpoints = session.checkpoints().await.unwrap();
    assert_eq!(checkpoints.len(), 4);
    for checkpoint in checkpoints {
        let start = world.at(&format!("work/{}", checkpoint.action));
        assert!(checkpoint.changes.iter().all(|it| it.path.to_str().unwrap().starts_with(&start)), "{checkpoint:?}");
    }
}

#[tokio::test]
async fn an_error_tells_its_kind_and_its_source() {
    let world = World::new();
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let project = Project::new(&world.host(), world.path("work")).unwrap();
    let Err(error) = project.add(Source::new(format!("git://{closed}/skills.git"))).await else { panic!("fetched") };
    assert!(matches!(error, Error::Network { .. }) && error.source().is_some(), "{error:?}");

    let error = wasm_skill::Policy::implied(world.path("absent")).unwrap_err();
    assert_eq!(error.source().unwrap().downcast_ref::<std::io::Error>().unwrap().kind(), std::io::ErrorKind::NotFound);
}

/// Each span as text, with its fields.
struct Spans(Arc<Mutex<Vec<String>>>);

impl<S: tracing::Subscriber> Layer<S> for Spans {
    fn on_new_span(&self, span: &tracing::span::Attributes, _: &tracing::Id, _: Context<S>) {
        self.0.lock().unwrap().push(format!("{} {}", span.metadata().name(), span.values()));
    }
}

#[tokio::test]
async fn activation_compilation_calls_and_requests_have_spans() {
    let spans = Arc::default();
    let ours = tracing_subscriber::filter::Targets::new().with_target("wasm_skill", tracing::Level::INFO);
    let layer = Spans(Arc::clone(&spans)).with_filter(ours);
    tracing::subscriber::set_global_default(tracing_subscriber::registry().with(layer)).unwrap();
    let mut world = World::new();
    world.cache = world.path("cache");
    let command = wat::parse_str(r#"(module (memory (export "memory") 1) (func (export "_start")))"#).unwrap();
    world.skill("traced", &[]).write("skills/traced/traced.wasm", command);
    let session = world.session();
    let skill = session.skill("traced").unwrap();
    session.activate(&skill).await.unwrap();
    assert!(session.exec(&skill, "traced.wasm", &[], Io::capture()).await.unwrap().success());
    Tools::new(session).call("fetch", json!({ "url": "http://traced.localhost/?key=hidden" })).await;
    let spans = spans.lock().unwrap();
    for name in ["activate", "compile", "call", "request"] {
        assert!(spans.iter().any(|span| span.starts_with(name) && span.contains("traced")), "{name}");
    }
    assert!(!spans.iter().any(|span| span.contains("key=hidden")));
}

#[tokio::test]
async fn a_stream_that_breaks_is_not_taken_for_a_short_one() {
    let world = World::new();
    let chunks = futures::stream::iter([Ok(&b"half"[..]), Err(std::io::Error::other("the upload broke"))]);
    let io = Io::capture().stdin_stream(tokio_util::io::StreamReader::new(chunks));
    let outcome = world.session().shell(None, "echo begun > mark; cat > upload", io).await.unwrap();
    assert!(matches!(&outcome.ending, Ending::Stopped(Stop::Trap(cause)) if cause.contains("broke")), "{outcome:?}");
    assert!(outcome.effects.rolled_back.contains(&world.path("work/mark")) && !world.has("work/upload"));
}
