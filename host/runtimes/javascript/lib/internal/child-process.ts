// A child that runs beside its parent.

import { type Plan, failureOf, kill, reap, start } from "./children";
import { aborted } from "./errors";
import { ENDED, defer, watch } from "./loop";
import { PipeReader, PipeWriter, connect } from "./pipes";

import EventEmitter = require("events");

export class ChildProcess extends EventEmitter {
  pid?: number;
  exitCode: number | null = null;
  signalCode: string | null = null;
  killed = false;
  connected = false;
  spawnfile: string;
  spawnargs: string[];
  stdin: PipeWriter | null;
  stdout: PipeReader | null;
  stderr: PipeReader | null;
  stdio: any[];
  #plan: Plan;
  #isRunning: boolean;
  /** Its own end and that of each stream, after all of which comes "close". */
  #endsToCome = 1;

  constructor(plan: Plan) {
    super();
    const { pid, pipes, messages, error } = start(plan, "spawn");
    [this.#plan, this.pid, this.#isRunning] = [plan, pid, !error];
    [this.spawnfile, this.spawnargs] = [plan.file, [plan.file, ...plan.args]];
    this.stdio = plan.stdio.map((_, fd) =>
      pipes[fd] === undefined ? null : new (fd ? PipeReader : PipeWriter)(pipes[fd]),
    );
    [this.stdin, this.stdout, this.stderr] = this.stdio;
    for (const reader of [...this.stdio.slice(1), messages && connect(this, ...messages)].filter(Boolean)) {
      this.#endsToCome++;
      reader.once("close", () => this.#noteEnd()).read(0);
    }
    process.nextTick(() => (error ? this.#fail(error) : this.emit("spawn")));
    this.ref();

    const { signal, timeout, killSignal } = plan.options;
    const abort = () => this.kill(killSignal) && this.emit("error", aborted(signal));
    if (signal?.aborted) process.nextTick(abort);
    signal?.addEventListener("abort", abort);
    const timer = timeout && !error ? setTimeout(() => this.kill(killSignal), timeout) : undefined;
    this.once("exit", () => (clearTimeout(timer), signal?.removeEventListener("abort", abort)));
  }

  #fail(error: Error & Options): void {
    this.exitCode = error.errno;
    this.#finish();
    this.emit("error", error);
  }

  #end(): void {
    this.#isRunning = false;
    try {
      [this.exitCode, this.signalCode] = reap(this.pid!, this.#plan);
    } catch (thrown) {
      return this.#fail(failureOf(this.#plan, "spawn", thrown));
    }
    this.#finish();
    this.emit("exit", this.exitCode, this.signalCode);
  }

  /** Output that nobody has asked for by the next turn is dropped, so that the streams can end. */
  #finish(): void {
    this.stdin?.destroy();
    defer(() => {
      for (const reader of this.stdio.slice(1)) if (reader?.readableFlowing === null) reader.resume();
      this.#noteEnd();
    });
  }

  #noteEnd(): void {
    if (--this.#endsToCome === 0) this.emit("close", this.exitCode, this.signalCode);
  }

  kill(signal?: string | number): boolean {
    if (!this.#isRunning) return false;
    kill(this.pid!, signal ?? undefined);
    return (this.killed = true);
  }

  ref(isReferenced = true): void {
    if (this.#isRunning) watch([ENDED, this.pid!], () => this.#end(), isReferenced);
  }

  unref(): void {
    this.ref(false);
  }
}
