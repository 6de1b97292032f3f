// Node's own modules, by the names that scripts use. `host/src/languages/javascript/tables.rs` has the same two lists.

import { unavailable } from "../internal/errors";

const PRESENT = `assert assert/strict buffer child_process console constants crypto events fs fs/promises http https
  module os path path/posix perf_hooks process punycode querystring readline readline/promises stream stream/consumers
  stream/promises stream/web string_decoder test timers timers/promises tty url util util/types zlib`.split(/\s+/);

/** Packages often import these and never use them, so they load, with members that fail when they are called. */
const ABSENT: Record<string, string> = {
  async_hooks: "AsyncLocalStorage AsyncResource createHook executionAsyncId",
  cluster: "fork",
  dgram: "Socket createSocket",
  diagnostics_channel: "channel subscribe tracingChannel",
  dns: "Resolver lookup resolve resolve4 resolve6",
  "dns/promises": "Resolver lookup resolve resolve4 resolve6",
  domain: "create",
  http2: "connect createSecureServer createServer",
  inspector: "Session open",
  net: "BlockList Server Socket connect createConnection createServer",
  repl: "start",
  sqlite: "DatabaseSync",
  tls: "TLSSocket connect createSecureContext createServer",
  v8: "deserialize getHeapStatistics serialize",
  vm: "Script createContext runInContext runInNewContext runInThisContext",
  wasi: "WASI",
  worker_threads: "MessageChannel MessagePort Worker",
};
const NEED_PREFIX = ["sqlite", "test"];

const standIns = new Map<string, unknown>();

export const builtinNames = (): string[] =>
  [...PRESENT, ...Object.keys(ABSENT)].filter((name) => !NEED_PREFIX.includes(name)).sort();

export function isBuiltin(specifier: string): boolean {
  const name = specifier.startsWith("node:") ? specifier.slice(5) : specifier;
  return (PRESENT.includes(name) || Object.hasOwn(ABSENT, name)) && !NEED_PREFIX.includes(specifier);
}

export function findBuiltin(specifier: string): any {
  if (!isBuiltin(specifier)) return undefined;
  const name = specifier.startsWith("node:") ? specifier.slice(5) : specifier;
  if (PRESENT.includes(name)) return native.load(`node.${name.replace("/", ".")}`);
  if (!standIns.has(name)) {
    const members = Object.fromEntries(
      ABSENT[name].split(" ").map((member) => [member, unavailable(`${name}.${member}`)]),
    );
    const facts = {
      net: () => require("../internal/addresses"),
      worker_threads: () => ({ isMainThread: true, parentPort: null, workerData: null, threadId: 0 }),
    }[name];
    standIns.set(name, Object.assign(members[name] ?? {}, members, facts?.()));
  }
  return standIns.get(name);
}
