//! Probes, draining, metrics, the log and traces.

use std::sync::Arc;

use axum::routing::post;
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::web::{Site, TOKEN, exchange};
use super::{NEW, Peer, wait_until};
use crate::support::World;

#[test]
fn probes_need_no_token_and_readiness_fails_while_draining() {
    let world = World::new();
    let mut site = Site::start(&world, &["--replica", "--drain", "1h"]);
    let probe = |path: &str| exchange(&site.address, &format!("GET {path}"), &[("host", "10.1.2.3".into())], "").status;
    wait_until(|| probe("/readyz") == 200);
    assert_eq!([probe("/healthz"), probe("/metrics"), probe("/mcp")], [200, 403, 403]);
    site.process.terminate();
    wait_until(|| probe("/readyz") == 503);
    assert_eq!(probe("/healthz"), 200);
    assert_eq!(site.client(TOKEN, NEW).ok("bash", json!({"command": "echo still"})), "still");
    site.process.0.kill().unwrap();
    site.process.exit_code();
}

#[tokio::test(flavor = "multi_thread")]
async fn metrics_the_log_and_traces_tell_of_calls_and_hold_none_of_a_user_s_data() {
    let (world, exported) = (World::new(), Arc::new(Mutex::new(Vec::<u8>::new())));
    let (listener, own) = (tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap(), exported.clone());
    let collector = format!("http://{}", listener.local_addr().unwrap());
    let collect = post(async move |body: bytes::Bytes| own.lock().extend(body));
    tokio::spawn(axum::serve(listener, axum::Router::new().route("/v1/traces", collect)).into_future());

    let mut command = world.command(&["mcp", "--listen", "0", "--metrics", "0", "--log-format", "json"]);
    command
        .env("WASM_SKILL_MCP_TOKEN", TOKEN)
        .env("OTEL_EXPORTER_OTLP_ENDPOINT", collector)
        .env("NO_PROXY", "127.0.0.1");
    let mut site = Site::from(&mut command);
    let trace = "0123456789abcdef0123456789abcdef";
    let mut client = site.client(TOKEN, NEW).with("traceparent", &format!("00-{trace}-0123456789abcdef-01"));
    client.ok("bash", json!({"command": "echo confidential > confidential"}));
    client.fails("bash", json!({"command": "echo > /etc/confidential"}));
    assert_eq!(site.client("a-token-that-is-wrong", NEW).status(), 401);

    let counted = [r#"calls_total{outcome="succeeded"}"#, r#"calls_total{outcome="failed"}"#, "refusals_total"];
    assert_eq!(counted.map(|name| site.metric(name)), [1.0; 3]);
    assert_eq!(site.metric(r#"http_responses_total{status="401"}"#), 1.0);
    assert!(site.metric("request_duration_seconds_count") == 2.0 && site.metric("resident_memory_bytes") > 0.0);
    let metrics = site.metrics();
    site.process.terminate();
    assert_eq!(site.process.exit_code(), Some(0));
    wait_until(|| site.log.lock().contains("draining"));

    let log = format!("{}{}", site.said, site.log.lock());
    let lines: Vec<Value> = log.lines().map(|line| line.parse().unwrap()).collect();
    assert_eq!(lines.iter().filter(|line| line["message"] == "call ended").count(), 2);
    let exported = exported.lock().clone();
    let count = |bytes: &[u8]| memchr::memmem::find_iter(&exported, bytes).count();
    assert!(count(b"exit_code") == 2 && count(&u128::from_str_radix(trace, 16).unwrap().to_be_bytes()) >= 4);
    for private in ["confidential", TOKEN, &world.at("work")] {
        assert!(count(private.as_bytes()) == 0 && !metrics.contains(private) && !log.contains(private), "{private}");
    }
}
