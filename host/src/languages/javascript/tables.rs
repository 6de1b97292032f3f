//! What is known of modules and packages by their names.

/// Node's modules that the guest has, and those that it lacks. `lib/modules/builtins.ts` has the same two lists.
pub(super) const PRESENT: &str = "\
    assert assert/strict buffer child_process console constants crypto events fs fs/promises http https module os path \
    path/posix perf_hooks process punycode querystring readline readline/promises stream stream/consumers \
    stream/promises stream/web string_decoder timers timers/promises tty url util util/types zlib";
pub(super) const ABSENT: &str = "\
    async_hooks cluster dgram diagnostics_channel dns dns/promises domain http2 inspector net repl tls v8 vm wasi \
    worker_threads";

const NATIVE: &str = "\
    @napi-rs/canvas @resvg/resvg-js @swc/core bcrypt better-sqlite3 canvas duckdb esbuild keytar node-pty \
    onnxruntime-node robotjs serialport sharp sqlite3 vite vitest";
const BROWSERS: &str = "@playwright/test electron playwright playwright-core puppeteer puppeteer-core";
const SOCKETS: &str = "express fastify imap imapflow ioredis mongodb mongoose mysql mysql2 nodemailer pg redis ssh2 ws";

pub(super) fn lists(table: &str, name: &str) -> bool {
    table.split(' ').any(|entry| entry == name)
}

pub(super) fn native_cause(name: &str) -> String {
    format!("{name} needs a native add-on, which the sandbox never runs")
}

/// Why installing the package `name` would not help, if that is known.
pub(super) fn impossible(name: &str) -> Option<String> {
    if lists(NATIVE, name) {
        Some(native_cause(name))
    } else if lists(BROWSERS, name) {
        Some(format!("{name} drives a browser, which is a native program"))
    } else {
        lists(SOCKETS, name).then(|| format!("{name} needs sockets, and the sandbox has only HTTP requests"))
    }
}
