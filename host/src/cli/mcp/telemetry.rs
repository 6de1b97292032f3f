//! A server's log, and its traces.

use std::io;

use anyhow::Context;
use opentelemetry::propagation::{Extractor, TextMapPropagator};
use opentelemetry::trace::TracerProvider;
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::propagation::TraceContextPropagator;
use opentelemetry_sdk::trace::SdkTracerProvider;
use tracing::Level;
use tracing_opentelemetry::OpenTelemetrySpanExt;
use tracing_subscriber::filter::{Targets, filter_fn};
use tracing_subscriber::prelude::*;

use crate::terminal;

const ENDPOINTS: [&str; 2] = ["OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"];

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum LogFormat {
    /// Warnings, for a person
    Text,
    /// One object on each line, also for each call
    Json,
}

/// Sends the last spans when it is dropped.
pub struct Telemetry(Option<SdkTracerProvider>);

impl Telemetry {
    pub fn start(format: LogFormat) -> anyhow::Result<Self> {
        let has_endpoint = ENDPOINTS.iter().any(|name| std::env::var_os(name).is_some_and(|value| !value.is_empty()));
        let provider = has_endpoint.then(provider).transpose()?;
        // An event's text may name a user's file. No span does.
        let our_spans = filter_fn(|it| it.is_span() && it.target().starts_with("wasm_skill"));
        let traces = provider.as_ref().map(|provider| {
            let layer = tracing_opentelemetry::layer().with_tracer(provider.tracer("wasm-skill"));
            layer.with_location(false).with_threads(false).with_filter(our_spans)
        });

        let shown = |level| Targets::new().with_target("wasm_skill", level).with_target("opentelemetry", Level::WARN);
        let log = tracing_subscriber::fmt::layer().with_target(false).with_writer(io::stderr);
        let log = match format {
            LogFormat::Text => log.without_time().with_filter(shown(Level::WARN)).boxed(),
            LogFormat::Json => {
                terminal::log_notes();
                log.json()
                    .flatten_event(true)
                    .with_current_span(false)
                    .with_span_list(false)
                    .with_filter(shown(Level::INFO))
                    .boxed()
            }
        };
        tracing_subscriber::registry().with(log).with(traces).init();
        Ok(Self(provider))
    }
}

impl Drop for Telemetry {
    fn drop(&mut self) {
        // A failure is in the log by now.
        self.0.take().map(|provider| provider.shutdown());
    }
}

fn provider() -> anyhow::Result<SdkTracerProvider> {
    wasm_skill::mcp::prepare_tls();
    let exporter = opentelemetry_otlp::SpanExporter::builder().with_http().build();
    let exporter = exporter.context("cannot export traces; check the OTEL_EXPORTER_OTLP_* variables")?;
    let name = std::env::var("OTEL_SERVICE_NAME").unwrap_or_else(|_| "wasm-skill".into());
    let resource = Resource::builder().with_service_name(name).build();
    Ok(SdkTracerProvider::builder().with_resource(resource).with_batch_exporter(exporter).build())
}

/// Makes a request's span part of the trace that its `traceparent` header names.
pub fn join_trace(span: &tracing::Span, traceparent: &str) {
    struct Header<'a>(&'a str);
    impl Extractor for Header<'_> {
        fn get(&self, key: &str) -> Option<&str> {
            (key == "traceparent").then_some(self.0)
        }

        fn keys(&self) -> Vec<&str> {
            vec!["traceparent"]
        }
    }
    let _ = span.set_parent(TraceContextPropagator::new().extract(&Header(traceparent)));
}
