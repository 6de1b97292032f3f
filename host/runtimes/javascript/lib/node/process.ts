import { coded, systemError, wrongType } from "../internal/errors";
import { lazy } from "../internal/lazy";
import { exit, nextTick } from "../internal/loop";

import EventEmitter = require("events");

/** The release whose behaviour the library follows. */
const VERSION = "22.18.0";

const started = performance.now();
let cwd = native.cwd;
let exitCode: number | string | undefined;

function hrtime([seconds, nanoseconds] = [0, 0]): number[] {
  const elapsed = Math.round(performance.now() * 1e6) - seconds * 1e9 - nanoseconds;
  return [Math.floor(elapsed / 1e9), elapsed % 1e9];
}
hrtime.bigint = (): bigint => BigInt(Math.round(performance.now() * 1e6));

const process: EventEmitter & Options = Object.assign(new EventEmitter(), {
  title: "node",
  version: `v${VERSION}`,
  versions: { node: VERSION },
  release: { name: "node" },
  features: { typescript: "transform", require_module: true },
  config: { variables: {} },
  platform: "linux",
  arch: "wasm32",
  // Scripts put it in the names of temporary files, so two calls must not share one.
  pid: 2 + (new Uint32Array(native.random(4).buffer)[0] >>> 10),
  ppid: 1,
  argv: ["/usr/bin/node"],
  argv0: "node",
  execArgv: [],
  execPath: "/usr/bin/node",
  env: new Proxy(Object.fromEntries(native.env), {
    set: (env, name, value) => (name === "TZ" && native.setZone(`${value}`), Reflect.set(env, name, `${value}`)),
  }),
  exit,
  nextTick,
  hrtime,
  abort: () => native.exit(134),
  cwd: () => cwd,
  chdir(folder: string): void {
    const { realpathSync, statSync } = require("fs");
    if (!statSync(folder).isDirectory()) throw systemError("not-directory", "chdir", cwd, folder);
    cwd = realpathSync(folder);
  },
  /** Only it and its children are in sight. */
  kill(pid: number, signal: string | number = "SIGTERM"): boolean {
    const children = require("../internal/children");
    if (children.running.has(Math.abs(pid))) return (children.kill(Math.abs(pid), signal), true);
    if (pid !== process.pid) throw Object.assign(coded("ESRCH", "kill ESRCH"), { errno: -3, syscall: "kill" });
    if (process.listenerCount(String(signal)) > 0) setImmediate(() => process.emit(String(signal), signal));
    else if (signal !== 0) native.exit(128 + children.signalNumber(signal));
    return true;
  },
  emitWarning(warning: string | Error, kind?: any): void {
    const name = (typeof kind === "string" ? kind : kind?.type) ?? "Warning";
    const error = typeof warning === "string" ? Object.assign(new Error(warning), { name }) : warning;
    nextTick(() => process.emit("warning", error) || process.stderr.write(`(node:${process.pid}) ${error}\n`));
  },
  loadEnvFile(file = ".env"): void {
    const found = require("util").parseEnv(require("fs").readFileSync(file, "utf8"));
    for (const name in found) process.env[name] ??= found[name];
  },
  getBuiltinModule: (name: string) => require("../modules/builtins").findBuiltin(name),
  uptime: () => (performance.now() - started) / 1000,
  cpuUsage: (before?: Options) => ({ user: Math.round(process.uptime() * 1e6) - (before?.user ?? 0), system: 0 }),
  memoryUsage: Object.assign(() => ({ rss: 0, heapTotal: 0, heapUsed: 0, external: 0, arrayBuffers: 0 }), {
    rss: () => 0,
  }),
  umask: () => 0o022,
  getuid: () => 1000,
  geteuid: () => 1000,
  getgid: () => 1000,
  getegid: () => 1000,
  setSourceMapsEnabled() {},
  [Symbol.toStringTag]: "process",
});

native.setZone(process.env.TZ);

Object.defineProperty(process, "exitCode", {
  enumerable: true,
  get: () => exitCode,
  set(code) {
    if (code != null && (typeof code === "boolean" || !Number.isInteger(Number(code))))
      throw wrongType("code", "of type number", code);
    exitCode = code ?? undefined;
  },
});

lazy(process, {
  stdin: () => new (require("../internal/input").ReadStream)(),
  stdout: () => new (require("../internal/output").WriteStream)(1),
  stderr: () => new (require("../internal/output").WriteStream)(2),
});

export = process;
