// A child that seems to run beside its parent. It really runs in one turn, once its input is complete.

import { Readable, Writable } from "stream";

import { concat, fromBytes } from "./bytes";
import { type Plan, run } from "./children";
import { aborted } from "./errors";
import { defer, whenIdle } from "./loop";

import EventEmitter = require("events");

export class ChildProcess extends EventEmitter {
  pid = process.pid + 1;
  exitCode: number | null = null;
  signalCode: string | null = null;
  killed = false;
  connected = false;
  spawnfile: string;
  spawnargs: string[];
  stdin: Writable | null = null;
  stdout: Readable | null;
  stderr: Readable | null;
  stdio: unknown[];
  #plan: Plan;
  #input: Uint8Array[] = [];
  #hasRun = false;

  constructor(plan: Plan) {
    super();
    this.#plan = plan;
    this.spawnfile = plan.file;
    this.spawnargs = [plan.file, ...plan.args];
    [this.stdout, this.stderr] = [1, 2].map((fd) => (plan.stdio[fd] === "pipe" ? new Readable({ read() {} }) : null));
    let isFed = false;
    if (plan.stdio[0] === "pipe") {
      this.stdin = new Writable({ write: (chunk, _, done) => this.#feed(chunk, done) });
      this.stdin.on("pipe", () => (isFed = true)).on("finish", () => defer(() => this.#run()));
    }
    this.stdio = [this.stdin, this.stdout, this.stderr];
    // A child that has been given nothing by the next turn is taken to need nothing.
    setImmediate(() => (isFed || this.#input.length > 0 ? whenIdle(() => this.#run()) : this.#run()));
    const { signal } = plan.options;
    signal?.addEventListener("abort", () => this.kill() && this.emit("error", aborted(signal)));
  }

  #feed(chunk: Uint8Array, done: Callback): void {
    if (this.#hasRun)
      return done(new Error("the child has already run: in the sandbox it gets all its input before it starts"));
    this.#input.push(chunk);
    done();
  }

  #run(): void {
    if (this.#hasRun) return;
    this.#hasRun = true;
    const { status, outputs, error } = this.killed
      ? { status: null, outputs: [], error: undefined }
      : run(this.#plan, "spawn", this.stdin ? concat(this.#input) : undefined);
    if (error) this.emit("error", error);
    else this.emit("spawn");
    const streams = [this.stdout, this.stderr];
    streams.forEach((stream, index) => {
      if (outputs[index]?.length) stream?.push(fromBytes(outputs[index]));
      stream?.push(null);
    });
    defer(() => {
      this.exitCode = error ? error.errno : status;
      if (!error) this.emit("exit", status, this.signalCode);
      const open = streams.filter((stream) => stream && !stream.destroyed) as Readable[];
      const closed = open.map((stream) => new Promise((resolve) => stream.once("close", resolve)));
      for (const stream of open) if (stream.readableFlowing === null) stream.resume();
      Promise.all(closed).then(() => defer(() => this.emit("close", this.exitCode, this.signalCode)));
    });
  }

  kill(signal = "SIGTERM"): boolean {
    if (this.#hasRun) return false;
    this.signalCode = signal;
    defer(() => this.#run());
    return (this.killed = true);
  }

  ref(): void {}
  unref(): void {}
}
