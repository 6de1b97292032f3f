import { concat, toBytes } from "../internal/bytes";

const contents = new WeakMap<Blob, Uint8Array>();

export class Blob {
  readonly size: number;
  readonly type: string;

  constructor(parts: Iterable<any> = [], options?: Options) {
    const isBinary = (part: unknown) => ArrayBuffer.isView(part) || part instanceof ArrayBuffer;
    contents.set(
      this,
      concat([...parts].map((part) => contents.get(part) ?? toBytes(isBinary(part) ? part : String(part)))),
    );
    this.size = contents.get(this)!.length;
    this.type = String(options?.type ?? "").toLowerCase();
  }

  get [Symbol.toStringTag](): string {
    return this instanceof File ? "File" : "Blob";
  }

  slice(start?: number, end?: number, type?: string): Blob {
    return new Blob([contents.get(this)!.subarray(start, end)], { type });
  }

  async bytes(): Promise<Uint8Array> {
    return contents.get(this)!.slice();
  }

  async arrayBuffer(): Promise<ArrayBufferLike> {
    return (await this.bytes()).buffer;
  }

  async text(): Promise<string> {
    return new TextDecoder().decode(contents.get(this));
  }

  stream(): unknown {
    return require("./streams").ReadableStream.from([contents.get(this)!.slice()]);
  }
}

export class File extends Blob {
  lastModified: number;

  constructor(
    parts: Iterable<unknown>,
    public name: string,
    options?: Options,
  ) {
    super(parts, options);
    this.lastModified = options?.lastModified ?? Date.now();
  }
}

export class FormData {
  #entries: [string, string | File][] = [];

  get [Symbol.toStringTag](): string {
    return "FormData";
  }

  append(name: string, value: unknown, fileName?: string): void {
    const file = value instanceof Blob && new File([value], fileName ?? (value as File).name ?? "blob", value);
    this.#entries.push([String(name), file || String(value)]);
  }

  set(name: string, value: unknown, fileName?: string): void {
    this.delete(name);
    this.append(name, value, fileName);
  }

  delete(name: string): void {
    this.#entries = this.#entries.filter(([each]) => each !== name);
  }

  getAll(name: string): unknown[] {
    return this.#entries.filter(([each]) => each === name).map(([, value]) => value);
  }

  get(name: string): unknown {
    return this.getAll(name)[0] ?? null;
  }
  has(name: string): boolean {
    return this.getAll(name).length > 0;
  }
  entries(): IteratorObject<[string, string | File]> {
    return this.#entries.values();
  }
  keys(): Iterable<string> {
    return this.entries().map(([name]) => name);
  }
  values(): Iterable<unknown> {
    return this.entries().map(([, value]) => value);
  }
  forEach(visit: Callback): void {
    this.#entries.forEach(([name, value]) => visit(value, name, this));
  }
  [Symbol.iterator](): Iterator<[string, string | File]> {
    return this.entries();
  }
}

function multipart(form: FormData): Blob {
  const boundary = `----formdata-${crypto.randomUUID()}`;
  const quoted = (text: string) => `"${text.replace(/["\r\n]/g, encodeURIComponent)}"`;
  const parts = [...form].flatMap(([name, value]) => {
    const more =
      typeof value === "string"
        ? ""
        : `; filename=${quoted(value.name)}\r\nContent-Type: ${value.type.replace(/[\r\n]/g, "") || "application/octet-stream"}`;
    return [`--${boundary}\r\nContent-Disposition: form-data; name=${quoted(name)}${more}\r\n\r\n`, value, "\r\n"];
  });
  return new Blob([...parts, `--${boundary}--\r\n`], { type: `multipart/form-data; boundary=${boundary}` });
}

/** The bytes and the media type of a blob or a form. */
export function encode(body: Blob | FormData): [Uint8Array, string] {
  const blob = body instanceof FormData ? multipart(body) : body;
  return [contents.get(blob)!, blob.type];
}
