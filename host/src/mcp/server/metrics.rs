//! What a server counts. Every label comes from a fixed list, so none holds a user's data.

use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::{Metric, Registry};

use crate::{CallRecord, Load};

type Counters = Family<[(&'static str, String); 1], Counter>;

pub(in crate::mcp) struct Metrics {
    registry: Registry,
    calls: Counters,
    call_seconds: Histogram,
    request_seconds: Histogram,
    refusals: Counter,
    responses: Counters,
    running: Gauge,
    waiting: Gauge,
    guest_memory: Gauge,
    process_memory: Gauge,
    connections: Gauge,
}

impl Default for Metrics {
    fn default() -> Self {
        fn add<M: Metric + Clone>(registry: &mut Registry, name: &str, help: &str, metric: M) -> M {
            registry.register(name, help, metric.clone());
            metric
        }
        let seconds = || Histogram::new(exponential_buckets(0.0005, 2.0, 18));
        let mut registry = Registry::with_prefix("wasm_skill");
        let all = &mut registry;
        Self {
            calls: add(all, "calls", "Calls that have ended, by outcome", Family::default()),
            call_seconds: add(all, "call_duration_seconds", "The time that counted against a call's limit", seconds()),
            request_seconds: add(all, "request_duration_seconds", "A tool's time, with any wait", seconds()),
            refusals: add(all, "refusals", "Things that the sandbox did not allow", Counter::default()),
            responses: add(all, "http_responses", "Responses at /mcp, by status", Family::default()),
            running: add(all, "calls_running", "Calls that have a place", Gauge::default()),
            waiting: add(all, "calls_waiting", "Calls that wait for a place", Gauge::default()),
            guest_memory: add(all, "guest_memory_bytes", "Memory and output that calls hold", Gauge::default()),
            process_memory: add(all, "resident_memory_bytes", "The process's own memory, on Linux", Gauge::default()),
            connections: add(all, "connections", "Open connections", Gauge::default()),
            registry,
        }
    }
}

impl Metrics {
    pub fn count_call(&self, record: &CallRecord) {
        let outcome = format!("{:?}", record.outcome).to_lowercase();
        let (id, duration_us, refusals) = (&record.id, record.duration_us, record.refusals.len());
        tracing::info!(id, skill = record.skill, outcome, duration_us, memory = record.memory, refusals, "call ended");
        self.calls.get_or_create(&[("outcome", outcome)]).inc();
        self.call_seconds.observe(Duration::from_micros(duration_us).as_secs_f64());
        self.refusals.inc_by(refusals as u64);
    }

    pub fn count_request(&self, time: Duration) {
        self.request_seconds.observe(time.as_secs_f64());
    }

    pub fn count_response(&self, status: http::StatusCode) {
        self.responses.get_or_create(&[("status", status.as_str().into())]).inc();
    }

    /// In the OpenMetrics format.
    pub fn text(&self, load: Load, connections: usize) -> String {
        self.running.set(load.running.into());
        self.waiting.set(load.waiting.into());
        self.guest_memory.set(load.memory as i64);
        self.process_memory.set(resident_bytes().unwrap_or(0));
        self.connections.set(connections as i64);
        let mut text = String::new();
        // Writing to a string cannot fail.
        let _ = prometheus_client::encoding::text::encode(&mut text, &self.registry);
        text
    }
}

/// Without compiled code, which is mapped from the cache.
fn resident_bytes() -> Option<i64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    Some(status.split_once("RssAnon:")?.1.split_whitespace().next()?.parse::<i64>().ok()? * 1024)
}
