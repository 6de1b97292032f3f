// Lines from a stream. A terminal does its own editing, as the sandbox cannot put it in raw mode.

import { aborted, coded } from "../internal/errors";

import EventEmitter = require("events");

class Interface extends EventEmitter {
  input: any;
  output: any;
  terminal = false;
  closed = false;
  paused = false;
  line = "";
  #prompt: string;
  #answer?: Callback;
  #afterReturn = false;

  constructor(first: any, second?: unknown) {
    super();
    const {
      input,
      output,
      prompt = "> ",
      signal,
    } = first.input ? first : ({ input: first, output: second } as Options);
    [this.input, this.output, this.#prompt] = [input, output, prompt];
    const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
    const listeners: Record<string, Callback> = {
      data: (chunk) => this.write(typeof chunk === "string" ? chunk : decoder.decode(chunk, { stream: true })),
      error: (error) => this.emit("error", error),
      end: () => {
        if ((this.line += decoder.decode())) this.emit("line", this.line);
        this.close();
      },
    };
    for (const event in listeners) input.on(event, listeners[event]);
    this.once("close", () => Object.entries(listeners).forEach((pair) => input.removeListener(...pair)));
    signal?.addEventListener("abort", () => this.close());
    input.resume();
  }

  write(given: string | Uint8Array): void {
    const text = String(given ?? "");
    const pieces = (this.#afterReturn ? text.replace(/^\n/, "") : text).split(/\r\n|\r|\n/);
    if (text) this.#afterReturn = text.endsWith("\r");
    pieces[0] = this.line + pieces[0];
    this.line = pieces.pop()!;
    for (const line of pieces) {
      const answer = this.#answer;
      this.#answer = undefined;
      if (answer) answer(line);
      else this.emit("line", line);
    }
  }

  question(query: string, ...rest: any[]): unknown {
    if (this.closed) throw coded("ERR_USE_AFTER_CLOSE", "readline was closed");
    const { signal } = rest.length > 1 ? rest[0] : ({} as Options);
    if (signal?.aborted) return undefined;
    signal?.addEventListener("abort", () => (this.#answer = undefined));
    this.#answer = rest.at(-1);
    this.resume();
    return void this.output?.write(query);
  }

  prompt(): void {
    this.resume().output?.write(this.#prompt);
  }

  getPrompt(): string {
    return this.#prompt;
  }

  setPrompt(prompt: string): void {
    this.#prompt = prompt;
  }

  pause(): this {
    this.input.pause();
    if (this.paused) return this;
    this.paused = true;
    this.emit("pause");
    return this;
  }

  resume(): this {
    if (this.closed) return this;
    this.input.resume();
    if (!this.paused) return this;
    this.paused = false;
    this.emit("resume");
    return this;
  }

  close(): void {
    if (this.closed) return;
    this.pause().closed = true;
    this.emit("close");
  }

  [Symbol.asyncIterator](): AsyncIterator<string> {
    const events = EventEmitter.on(this, "line", { close: ["close"] });
    const close = () => this.close();
    return (async function* () {
      try {
        for await (const [line] of events) yield line;
      } finally {
        close();
      }
    })();
  }
}

(Interface.prototype.question as Options)[Symbol.for("nodejs.util.promisify.custom") as any] = function (
  query: string,
  options = {},
) {
  return new Promise((resolve) => this.question(query, options, resolve));
};

class PromiseInterface extends Interface {
  question(query: string, { signal }: Options = {}): Promise<string> {
    return new Promise((resolve, reject) => {
      if (signal?.aborted) throw aborted(signal);
      signal?.addEventListener("abort", () => reject(aborted(signal)));
      super.question(query, { signal }, resolve);
    });
  }
}

function control(sequence: (...numbers: any[]) => string): Callback {
  return (stream, ...args) => {
    const done = typeof args.at(-1) === "function" ? args.pop() : undefined;
    return stream?.write(sequence(...args), done) ?? true;
  };
}

const step = (count: number, back: string, forth: string) =>
  count ? `\x1b[${Math.abs(count)}${count < 0 ? back : forth}` : "";
const creating = (Kind: typeof Interface) => ({
  Interface: Kind,
  createInterface: (first: unknown, second?: unknown) => new Kind(first, second),
});

const readline = {
  ...creating(Interface),
  clearLine: control((side) => `\x1b[${side < 0 ? 1 : side > 0 ? 0 : 2}K`),
  clearScreenDown: control(() => "\x1b[0J"),
  cursorTo: control((x, y) => (y == null ? `\x1b[${x + 1}G` : `\x1b[${y + 1};${x + 1}H`)),
  moveCursor: control((x, y) => step(x, "D", "C") + step(y, "A", "B")),
  emitKeypressEvents() {},
  promises: creating(PromiseInterface),
};

export = readline;
