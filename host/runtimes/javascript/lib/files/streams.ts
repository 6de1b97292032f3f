// `fs.ReadStream` and `fs.WriteStream`.

import { Readable, Writable } from "stream";

import { fromBytes } from "../internal/bytes";
import { defer } from "../internal/loop";

import descriptors = require("./descriptors");

const { optionsOf, read, write } = descriptors.helpers;

/** Does `work` in a later turn, and tells `done` how it went. */
function later(work: Callback, done: Callback): void {
  defer(() => {
    let result;
    try {
      result = work();
    } catch (error) {
      return done(error);
    }
    done(null, result);
  });
}

/** Opening and closing, which both kinds share. */
function lifecycle(
  path: unknown,
  { fd, flags, mode, autoClose = true }: Options,
  usualFlags: string,
): ThisType<any> & Options {
  return {
    construct(done: Callback) {
      if (fd != null) return ((this.fd = fd.fd ?? fd), done());
      later(
        () => descriptors.openSync(path, flags ?? usualFlags, mode),
        (error, opened) => {
          this.fd = opened;
          // First, or a listener's write could be overtaken by a later one.
          if (!error) ["open", "ready"].forEach((event) => this.emit(event, opened));
          done(error);
        },
      );
    },
    destroy(error: Error | null, done: Callback) {
      later(
        () => autoClose && this.fd > 2 && (fd?.close ? fd.close() : descriptors.closeSync(this.fd)),
        (failure) => done(error ?? failure),
      );
    },
  };
}

export class ReadStream extends Readable {
  declare fd: number;
  bytesRead = 0;
  #start?: number;
  #length: number;

  constructor(
    public path: unknown,
    given?: unknown,
  ) {
    const options = optionsOf(given);
    super({ highWaterMark: 1 << 16, ...options, ...lifecycle(path, options, "r") });
    this.#start = options.start;
    this.#length = (options.end ?? Infinity) + 1 - (options.start ?? 0);
  }

  _read(size: number): void {
    const position = this.#start === undefined ? undefined : this.#start + this.bytesRead;
    later(
      () => read(this.fd, Math.min(size, this.#length - this.bytesRead), position),
      (error, bytes) => {
        if (error) return this.destroy(error);
        this.bytesRead += bytes.length;
        this.push(bytes.length > 0 ? fromBytes(bytes) : null);
      },
    );
  }

  close(done?: Callback): void {
    if (done) this.once("close", done);
    this.destroy();
  }
}

export class WriteStream extends Writable {
  declare fd: number;
  bytesWritten = 0;
  #start?: number;

  constructor(
    public path: unknown,
    given?: unknown,
  ) {
    const options = optionsOf(given);
    super({ defaultEncoding: options.encoding, ...options, ...lifecycle(path, options, "w") });
    this.#start = options.start;
  }

  _writev(writes: { chunk: Buffer }[], done: Callback): void {
    const position = this.#start === undefined ? undefined : this.#start + this.bytesWritten;
    later(() => (this.bytesWritten += write(this.fd, Buffer.concat(writes.map(({ chunk }) => chunk)), position)), done);
  }

  close(done?: Callback): void {
    if (done && this.closed) process.nextTick(done);
    else if (done) this.once("close", done);
    if (!this.writableEnded) this.end();
  }
}
