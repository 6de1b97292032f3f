// Stdout and stderr. Writes block, as Node's do for files and terminals, so they need none of the `stream` module.

import { toBytes } from "./bytes";
import { systemError } from "./errors";
import { exit, nextTick } from "./loop";

import EventEmitter = require("events");

/** That of a program which SIGPIPE ended. */
const BROKEN_PIPE = 141;
/** Node's console ignores a reader that has gone. A script that only prints would then run into the time limit. */
const MAX_LOST_LINES = 100_000;

export const consoleWrites = { isUnderWay: false, lost: 0 };

export function print(fd: number, text: string): void {
  try {
    native.print(fd, native.encode(text.toWellFormed()));
  } catch (thrown) {
    if (thrown !== "pipe") throw systemError(thrown, "write");
    native.exit(BROKEN_PIPE);
  }
}

export class WriteStream extends EventEmitter {
  writable = true;
  writableLength = 0;
  declare isTTY?: boolean;

  constructor(public fd: number) {
    super();
    if (native.isTerminal(fd)) Object.assign(this, { isTTY: true, columns: 80, rows: 24 }, terminal);
  }

  write(data: unknown, encoding?: string | Callback, done?: Callback): boolean {
    if (typeof encoding === "function") [encoding, done] = [undefined, encoding];
    const bytes = toBytes(data, encoding, "chunk");
    let error: Error | null = null;
    try {
      native.print(this.fd, bytes);
    } catch (thrown) {
      if (thrown === "pipe" && this.listenerCount("error") === 0) {
        if (consoleWrites.isUnderWay && ++consoleWrites.lost < MAX_LOST_LINES) return false;
        exit(BROKEN_PIPE);
      }
      error = systemError(thrown, "write");
      nextTick(() => this.emit("error", error));
    }
    if (done) nextTick(done, error);
    return !error;
  }

  end(...args: any[]): this {
    if (typeof args.at(-1) === "function") this.once("finish", args.pop());
    if (args[0] != null) this.write(args[0], args[1]);
    nextTick(() => ["finish", "close"].forEach((event) => this.emit(event)));
    return this;
  }

  cork(): void {}
  uncork(): void {}
  destroy(): this {
    return this;
  }
  setDefaultEncoding(): this {
    return this;
  }
  setEncoding(): this {
    return this;
  }
}

const terminal: Options = { hasColors: () => true, getColorDepth: () => 4, getWindowSize: () => [80, 24] };
for (const name of ["clearLine", "clearScreenDown", "cursorTo", "moveCursor"]) {
  terminal[name] = function (...args: unknown[]) {
    return require("readline")[name](this, ...args);
  };
}
