// Stdin as a stream. It is read only while a script asks for it, so that an idle pipe holds nothing up.

import { Readable } from "stream";

import { fromBytes } from "./bytes";
import { systemError } from "./errors";
import { READABLE, unwatch, watch } from "./loop";

const STDIN: HostEvent = [READABLE, 0];

export class ReadStream extends Readable {
  fd = 0;
  declare isTTY?: boolean;
  #isWanted = false;

  constructor() {
    super({ highWaterMark: 0 });
    if (native.isTerminal(0)) Object.assign(this, { isTTY: true, setRawMode: () => this });
    this.on("pause", () => unwatch(STDIN));
    this.on("resume", () => this.ref());
  }

  _read(): void {
    this.#isWanted = true;
    if (this.readableFlowing !== false || this.listenerCount("readable") > 0) this.ref();
  }

  _destroy(error: Error | null, done: Callback): void {
    unwatch(STDIN);
    done(error);
  }

  ref(): this {
    if (this.#isWanted && !this.destroyed) watch(STDIN, () => this.#take());
    return this;
  }

  unref(): this {
    unwatch(STDIN);
    return this;
  }

  #take(): void {
    this.#isWanted = false;
    let bytes;
    try {
      bytes = native.readStdin(1 << 16);
    } catch (thrown) {
      return void this.destroy(systemError(thrown, "read"));
    }
    this.push(bytes.length > 0 ? fromBytes(bytes) : null);
  }
}
