// The ends of the host's pipes as streams, and messages over a pair of them.

import { Readable, Writable } from "stream";

import { fromBytes } from "./bytes";
import { coded, systemError } from "./errors";
import { READABLE, WRITABLE, unwatch, watch } from "./loop";

export class PipeReader extends Readable {
  #isReferenced = true;
  #isWanted = false;

  constructor(public hostNumber: number) {
    super();
  }

  _read(): void {
    this.#isWanted = true;
    watch([READABLE, this.hostNumber], () => this.#take(), this.#isReferenced);
  }

  #take(): void {
    const bytes = native.take(this.hostNumber);
    if (!bytes) return this._read();
    this.#isWanted = false;
    this.push(bytes.length > 0 ? fromBytes(bytes) : null);
  }

  _destroy(error: Error | null, done: Callback): void {
    unwatch([READABLE, this.hostNumber]);
    native.release(this.hostNumber);
    done(error);
  }

  /** For another child, which reads it from now on. */
  handOver(): number {
    process.nextTick(() => this.destroy());
    return this.hostNumber;
  }

  ref(isReferenced = true): this {
    this.#isReferenced = isReferenced;
    if (this.#isWanted && !this.destroyed) this._read();
    return this;
  }

  unref(): this {
    return this.ref(false);
  }
}

export class PipeWriter extends Writable {
  constructor(public hostNumber: number) {
    super();
  }

  _write(chunk: Uint8Array, encoding: string, done: Callback): void {
    while (chunk.length > 0) {
      const count = native.give(this.hostNumber, chunk.subarray(0, 1 << 16));
      if (count === undefined) return done(systemError("pipe", "write"));
      if (count === 0) return watch([WRITABLE, this.hostNumber], () => this._write(chunk, encoding, done));
      chunk = chunk.subarray(count);
    }
    done();
  }

  _destroy(error: Error | null, done: Callback): void {
    unwatch([WRITABLE, this.hostNumber]);
    native.release(this.hostNumber);
    done(error);
  }

  handOver(): number {
    return this.hostNumber;
  }

  unref(): this {
    return this;
  }
}

/** Gives `owner` the `send` and the "message" events of a forked child or its parent. Each is a line of JSON. */
export function connect(owner: any, from: number, to: number): PipeReader {
  const [reader, writer] = [new PipeReader(from).setEncoding("utf8"), new PipeWriter(to)];
  const early: unknown[] = [];
  let rest = "";
  const deliver = () => {
    while (early.length > 0 && owner.listenerCount("message") > 0) owner.emit("message", early.shift());
  };
  const disconnect = () => {
    if (!owner.connected) return;
    owner.connected = false;
    writer.end();
    process.nextTick(() => owner.emit("disconnect"));
  };
  writer.on("error", () => {});
  reader.on("end", disconnect).on("data", (text: string) => {
    const lines = (rest + text).split("\n");
    rest = lines.pop()!;
    early.push(...lines.map((line) => JSON.parse(line)));
    deliver();
  });
  owner.on("newListener", (event: string) => event === "message" && process.nextTick(deliver));
  function send(message: unknown, ...more: unknown[]): boolean {
    const done = more.find((each) => typeof each === "function") as Callback | undefined;
    if (message === undefined) throw coded("ERR_MISSING_ARGS", 'The "message" argument must be specified', TypeError);
    if (owner.connected) return writer.write(`${JSON.stringify(message)}\n`, (error) => done?.(error ?? null));
    process.nextTick(
      done ?? ((error: Error) => owner.emit("error", error)),
      coded("ERR_IPC_CHANNEL_CLOSED", "Channel closed"),
    );
    return false;
  }
  Object.assign(owner, { connected: true, channel: reader, send, disconnect });
  return reader;
}

/** A forked child lives on only while it listens. */
export function connectToParent(numbers: string): void {
  const [from, to] = numbers.split(",").map(Number);
  const reader = connect(process, from, to);
  const update = () => reader.ref(process.listenerCount("message") + process.listenerCount("disconnect") > 0);
  for (const event of ["newListener", "removeListener"]) process.on(event, () => process.nextTick(update));
  update();
}
