// `fetch`, on the host's whole requests. Grants, redirects and secrets are the host's business.

import { toBytes } from "../internal/bytes";
import { STATUS_CODES, send } from "../internal/requests";
import { Headers } from "./headers";

export { Headers };

type Content = Uint8Array | AsyncIterable<Uint8Array> | null;

/** A body and the media type that it implies. */
function extract(body: any): [Content, string?] {
  if (body == null || body[Symbol.asyncIterator]) return [body ?? null];
  if (ArrayBuffer.isView(body) || body instanceof ArrayBuffer) return [toBytes(body).slice()];
  const kind = body[Symbol.toStringTag];
  if (["Blob", "File", "FormData"].includes(kind)) return require("./blobs").encode(body);
  return [
    toBytes(String(body)),
    `${kind === "URLSearchParams" ? "application/x-www-form-urlencoded" : "text/plain"};charset=UTF-8`,
  ];
}

class Body {
  headers: Headers;
  bodyUsed = false;
  #content: Content;

  constructor(body: unknown, headers: unknown) {
    const [content, type] = extract(body);
    this.#content = content;
    this.headers = new Headers(headers);
    if (type && !this.headers.has("content-type")) this.headers.set("content-type", type);
  }

  get body(): unknown {
    const { ReadableStream } = require("./streams");
    const content = this.#content;
    if (content && !(content instanceof ReadableStream))
      this.#content = ReadableStream.from(content instanceof Uint8Array ? [content] : content);
    return this.#content;
  }

  /** The content, for a second owner. */
  static share(body: Body): Content {
    if (body.bodyUsed) throw new TypeError("Body is unusable: Body has already been read");
    if (body.#content === null || body.#content instanceof Uint8Array) return body.#content;
    const [kept, given] = (body.body as any).tee();
    body.#content = kept;
    return given;
  }

  async bytes(): Promise<Uint8Array> {
    if (this.bodyUsed) throw new TypeError("Body is unusable: Body has already been read");
    const content = this.#content;
    this.bodyUsed = content !== null;
    if (content === null || content instanceof Uint8Array) return content ?? new Uint8Array();
    return new Uint8Array(await require("stream/consumers").arrayBuffer(content));
  }

  async arrayBuffer(): Promise<ArrayBufferLike> {
    return (await this.bytes()).buffer;
  }
  async text(): Promise<string> {
    return new TextDecoder().decode(await this.bytes());
  }
  async json(): Promise<unknown> {
    return JSON.parse(await this.text());
  }
  async blob(): Promise<Blob> {
    return new Blob([await this.bytes()], { type: this.headers.get("content-type") ?? "" });
  }
}

export class Request extends Body {
  url: string;
  method: string;
  redirect: string;
  signal?: AbortSignal;

  constructor(input: unknown, given?: Options) {
    const base = input instanceof Request ? input : undefined;
    const option = (name: keyof Request) => given?.[name] ?? base?.[name];
    super(given?.body ?? (base && Body.share(base)), option("headers"));
    try {
      this.url = base?.url ?? new URL(String(input)).href;
    } catch (cause) {
      throw new TypeError(`Failed to parse URL from ${input}`, { cause });
    }
    this.method = (option("method") ?? "GET").toUpperCase();
    this.redirect = option("redirect") ?? "follow";
    this.signal = option("signal");
    if (given?.body != null && ["GET", "HEAD"].includes(this.method))
      throw new TypeError("Request with GET/HEAD method cannot have body.");
  }

  clone(): Request {
    return new Request(this);
  }
}

export class Response extends Body {
  status: number;
  statusText: string;
  url = "";
  redirected = false;
  type = "default";

  constructor(body?: unknown, options?: Options) {
    super(body, options?.headers);
    this.status = options?.status ?? 200;
    this.statusText = options?.statusText ?? "";
  }

  static json(value: unknown, options?: Options): Response {
    return new Response(new Blob([JSON.stringify(value)], { type: "application/json" }), options);
  }

  get ok(): boolean {
    return this.status >= 200 && this.status < 300;
  }

  clone(): Response {
    return Object.assign(new Response(Body.share(this), this), { url: this.url, redirected: this.redirected });
  }
}

export async function fetch(input: unknown, options?: Options): Promise<Response> {
  const request = new Request(input, options);
  const { method, headers, signal } = request;
  const url = request.url.split("#")[0];
  for (const [name, value] of [
    ["accept", "*/*"],
    ["user-agent", "node"],
  ])
    if (!headers.has(name)) headers.set(name, value);
  const body = await request.bytes();
  const followRedirects = request.redirect === "follow";
  const sending = send({ method, url, headers: [...headers], body, followRedirects }, signal);
  const [status, finalUrl, received, content] = await sending.catch((cause) => {
    signal?.throwIfAborted();
    // Scripts print only the message, and a refusal must reach the user.
    throw new TypeError(cause.code === "EACCES" ? `fetch failed: ${cause.message}` : "fetch failed", { cause });
  });
  signal?.throwIfAborted();
  if (request.redirect === "error" && [301, 302, 303, 307, 308].includes(status))
    throw new TypeError("fetch failed", { cause: new Error("unexpected redirect") });
  const isEmpty = method === "HEAD" || [204, 205, 304].includes(status);
  const response = new Response(isEmpty ? null : content, {
    status,
    statusText: STATUS_CODES[status],
    headers: received,
  });
  return Object.assign(response, { url: finalUrl, redirected: finalUrl !== url, type: "basic" });
}
