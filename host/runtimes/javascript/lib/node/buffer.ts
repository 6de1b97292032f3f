// The `buffer` package, with native codecs in place of its own.

import { codec, findCodec, fromBytes, toBytes } from "../internal/bytes";
import { wrongType } from "../internal/errors";
import { lazy } from "../internal/lazy";

const { Buffer, SlowBuffer, kMaxLength } = require("buffer/");
const { from, byteLength } = Buffer;
const INSPECT_MAX_BYTES = 50;

Object.assign(Buffer, {
  from(value: unknown, second?: any, length?: number) {
    if (typeof value === "string") return fromBytes(codec(typeof second === "string" ? second : "utf8").encode(value));
    if (value instanceof Uint8Array) return fromBytes(new Uint8Array(value));
    if (Object(value) === value) return from(value, second, length);
    throw wrongType(
      "value",
      "of type string or an instance of Buffer, ArrayBuffer, or Array or an Array-like Object",
      value,
    );
  },
  byteLength: (value: unknown, encoding?: string) =>
    typeof value === "string" ? (findCodec(encoding) ?? codec()).encode(value).length : byteLength(value),
  copyBytesFrom: (view: any, offset = 0, length = Infinity) =>
    fromBytes(toBytes(view.subarray(offset, offset + length)).slice()),
  isEncoding: (encoding: unknown) => findCodec(encoding) !== undefined,
});

// The package takes only its own kind where Node takes any `Uint8Array`.
const asBuffer = (value: unknown) =>
  value instanceof Uint8Array && !Buffer.isBuffer(value) ? fromBytes(toBytes(value)) : value;
for (const name of ["compare", "copy", "equals", "fill", "includes", "indexOf", "lastIndexOf"]) {
  const method = Buffer.prototype[name];
  Buffer.prototype[name] = function (first: unknown, ...rest: unknown[]) {
    if (/^(includes|indexOf|lastIndexOf)$/.test(name) && (first as ArrayLike<unknown>)?.length === 0) {
      const start = typeof rest[0] === "number" ? rest[0] : name === "lastIndexOf" ? this.length : 0;
      return name === "includes" || Math.max(0, Math.min(start < 0 ? start + this.length : start, this.length));
    }
    return method.call(asBuffer(this), asBuffer(first), ...rest);
  };
}

const methods: ThisType<Uint8Array> & Record<string, any> = {
  toString(encoding?: string, start = 0, end?: number): string {
    return codec(encoding).decode(toBytes(this).subarray(Math.max(start, 0), end && Math.max(end, 0)));
  },
  write(text: string, ...rest: any[]): number {
    const encoding = typeof rest.at(-1) === "string" ? rest.pop() : undefined;
    const [offset = 0, length = Infinity] = rest;
    const bytes = codec(encoding).encode(text);
    let fitting = Math.min(bytes.length, length, this.length - offset);
    if (codec(encoding) === codec()) while (fitting > 0 && bytes[fitting] >> 6 === 2) fitting--;
    this.set(bytes.subarray(0, fitting), offset);
    return fitting;
  },
  inspect(): string {
    const more = this.length - INSPECT_MAX_BYTES;
    const shown = codec("hex")
      .decode(this.subarray(0, INSPECT_MAX_BYTES))
      .replace(/..(?!$)/g, "$& ");
    return `<Buffer ${shown}${more > 0 ? ` ... ${more} more byte${more > 1 ? "s" : ""}` : ""}>`;
  },
};
for (const name of ["ascii", "base64", "base64url", "hex", "latin1", "ucs2", "utf8"]) {
  methods[`${name}Slice`] = function (start?: number, end?: number) {
    return (methods.toString as Callback).call(this, name, start, end);
  };
  methods[`${name}Write`] = function (text: string, offset?: number, length?: number) {
    return methods.write.call(this, text, offset, length, name);
  };
}
Object.assign(Buffer.prototype, methods, { [Symbol.for("nodejs.util.inspect.custom")]: methods.inspect });

const buffer = {
  Buffer,
  SlowBuffer,
  kMaxLength,
  INSPECT_MAX_BYTES,
  atob,
  btoa,
  constants: { MAX_LENGTH: kMaxLength, MAX_STRING_LENGTH: 2 ** 30 - 1 },
  isUtf8: (data: unknown) => native.isUtf8(toBytes(data)),
  isAscii: (data: unknown) => toBytes(data).every((byte) => byte < 0x80),
};
lazy(buffer, { Blob: () => require("../web/blobs").Blob, File: () => require("../web/blobs").File });

export = buffer;
