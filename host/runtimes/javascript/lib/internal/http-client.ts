// The client half of `http` and `https`, on the host's whole requests.

import { Readable, Writable } from "stream";

import { concat, fromBytes } from "./bytes";
import { aborted, coded, unavailable } from "./errors";
import { STATUS_CODES, send } from "./requests";

import EventEmitter = require("events");

class IncomingMessage extends Readable {
  httpVersion = "1.1";
  complete = true;
  statusMessage: string;
  headers: Options = {};
  rawHeaders: string[];

  constructor(
    public statusCode: number,
    headers: Pairs,
    body: Uint8Array,
  ) {
    super({ read() {} });
    this.statusMessage = STATUS_CODES[statusCode] ?? "";
    this.rawHeaders = headers.flat();
    for (const [name, value] of new Headers(headers)) {
      this.headers[name] = name === "set-cookie" ? [...(this.headers[name] ?? []), value] : value;
    }
    if (body.length > 0) this.push(fromBytes(body));
    this.push(null);
  }

  setTimeout(): this {
    return this;
  }
}

class ClientRequest extends Writable {
  method: string;
  protocol: string;
  host: string;
  path: string;
  #origin: string;
  #headers = new Map<string, unknown>();
  #chunks: Uint8Array[] = [];
  #timer?: NodeJS.Timeout;
  #isAnswered = false;
  #ending = new AbortController();

  constructor(options: Options) {
    super({ autoDestroy: false });
    if (options.socketPath) unavailable("A request to a socket")();
    this.method = (options.method ?? "GET").toUpperCase();
    this.protocol = options.protocol;
    this.host = options.hostname ?? options.host ?? "localhost";
    this.path = options.path || "/";
    const host = /^[\da-f]*:[\da-f]*:/i.test(this.host) ? `[${this.host}]` : this.host;
    this.#origin = `${this.protocol}//${host}${options.port ? `:${options.port}` : ""}`;
    this.setTimeout(options.timeout);
    if (options.auth) this.setHeader("authorization", `Basic ${Buffer.from(options.auth).toString("base64")}`);
    for (const [name, value] of Object.entries(options.headers ?? {})) this.setHeader(name, value);
    options.signal?.addEventListener("abort", () => this.destroy(aborted(options.signal)));
    this.once("finish", () => this.#send());
  }

  _write(chunk: Uint8Array, _encoding: string, done: Callback): void {
    this.#chunks.push(chunk);
    done();
  }

  #send(): void {
    const headers = [...this.#headers].flatMap(([name, values]) =>
      [values].flat().map((value): [string, string] => [name, String(value)]),
    );
    const url = this.#origin + this.path.replace(/^(?!\/)/, "/");
    const request = { method: this.method, url, headers, body: concat(this.#chunks), followRedirects: false };
    send(request, this.#ending.signal).then(
      ([status, , received, body]) =>
        process.nextTick(() => {
          clearTimeout(this.#timer);
          if (this.destroyed) return;
          const response = Object.assign(new IncomingMessage(status, received, body), { req: this });
          response.once("close", () => this.destroy());
          this.#isAnswered = true;
          if (!this.emit("response", response)) response.resume();
        }),
      (error) => this.destroy(error),
    );
  }

  _destroy(error: Error | null, done: Callback): void {
    clearTimeout(this.#timer);
    this.#ending.abort();
    done(error ?? (this.#isAnswered ? null : coded("ECONNRESET", "socket hang up")));
  }

  setTimeout(milliseconds?: number, listener?: Callback): this {
    clearTimeout(this.#timer);
    if (milliseconds) this.#timer = setTimeout(() => this.emit("timeout"), milliseconds).unref();
    return listener ? this.once("timeout", listener) : this;
  }

  setHeader(name: string, value: unknown): this {
    this.#headers.set(name.toLowerCase(), value);
    return this;
  }

  getHeader(name: string): unknown {
    return this.#headers.get(name.toLowerCase());
  }
  getHeaders(): Options {
    return Object.fromEntries(this.#headers);
  }
  hasHeader(name: string): boolean {
    return this.#headers.has(name.toLowerCase());
  }
  removeHeader(name: string): void {
    this.#headers.delete(name.toLowerCase());
  }
  abort(): void {
    this.destroy();
  }
  flushHeaders(): void {}
  setNoDelay(): void {}
  setSocketKeepAlive(): void {}
}

/** The host manages connections, so an agent has nothing to do. */
class Agent extends EventEmitter {
  constructor(public options: Options = {}) {
    super();
  }

  destroy(): void {}
}

export function client(protocol: string): object {
  function request(...args: any[]): ClientRequest {
    const listener = typeof args.at(-1) === "function" ? args.pop() : undefined;
    const target =
      typeof args[0] === "string" || args[0] instanceof URL
        ? require("url").urlToHttpOptions(new URL(args.shift()))
        : {};
    const options = { ...target, ...args[0] };
    const made = new ClientRequest({ ...options, protocol: options.protocol ?? protocol });
    return listener ? made.once("response", listener) : made;
  }
  const serving = unavailable("A server", ", which has no sockets");
  return {
    request,
    Agent,
    ClientRequest,
    IncomingMessage,
    STATUS_CODES,
    get: (...args: unknown[]) => request(...args).end(),
    globalAgent: new Agent(),
    METHODS: ["DELETE", "GET", "HEAD", "OPTIONS", "PATCH", "POST", "PUT"],
    createServer: serving,
    Server: serving,
    ServerResponse: serving,
  };
}
