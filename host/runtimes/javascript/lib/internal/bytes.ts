// Text to bytes and back, in Node's encodings. UTF-8 needs no `Buffer`, which takes time to load.

import { coded, wrongType } from "./errors";

const ALIASES: Record<string, string> = {
  "utf-8": "utf8",
  "ucs-2": "utf16le",
  ucs2: "utf16le",
  "utf-16le": "utf16le",
  binary: "latin1",
};

interface Codec {
  encode(text: string): Uint8Array;
  decode(bytes: any): string;
}

function fromCodes(codes: Uint8Array | Uint16Array): string {
  const parts = [];
  for (let at = 0; at < codes.length; at += 8192)
    parts.push(String.fromCharCode.apply(null, codes.subarray(at, at + 8192) as any));
  return parts.join("");
}

function toCodes<T extends Uint8Array | Uint16Array>(codes: T, text: string): T {
  for (let at = 0; at < text.length; at++) codes[at] = text.charCodeAt(at);
  return codes;
}

/** Node skips what does not belong, and takes either alphabet. */
function fromBase64(text: string): Uint8Array {
  const digits = text
    .split("=", 1)[0]
    .replaceAll("-", "+")
    .replaceAll("_", "/")
    .replace(/[^A-Za-z0-9+/]+/g, "");
  return (Uint8Array as any).fromBase64(digits.length % 4 === 1 ? digits.slice(0, -1) : digits);
}

function fromHex(text: string): Uint8Array {
  const end = text.search(/[^0-9a-f]/i);
  return (Uint8Array as any).fromHex(text.slice(0, (end < 0 ? text.length : end) & ~1));
}

const toLatin1 = (text: string) => toCodes(new Uint8Array(text.length), text);

const CODECS: Record<string, Codec> = {
  utf8: { encode: (text) => native.encode(text.toWellFormed()), decode: native.decode },
  latin1: { encode: toLatin1, decode: fromCodes },
  ascii: { encode: toLatin1, decode: (bytes) => fromCodes(Uint8Array.from(bytes, (byte: number) => byte & 0x7f)) },
  hex: { encode: fromHex, decode: (bytes) => bytes.toHex() },
  base64: { encode: fromBase64, decode: (bytes) => bytes.toBase64() },
  base64url: { encode: fromBase64, decode: (bytes) => bytes.toBase64({ alphabet: "base64url", omitPadding: true }) },
  utf16le: {
    encode: (text) => new Uint8Array(toCodes(new Uint16Array(text.length), text).buffer),
    decode: (bytes) => fromCodes(new Uint16Array(new Uint8Array(bytes).buffer, 0, bytes.length >> 1)),
  },
};

export function findCodec(encoding: unknown): Codec | undefined {
  const name = String(encoding).toLowerCase();
  const known = Object.hasOwn(ALIASES, name) ? ALIASES[name] : name;
  return Object.hasOwn(CODECS, known) ? CODECS[known] : undefined;
}

export function codec(encoding?: string | null): Codec {
  const found = encoding ? findCodec(encoding) : CODECS.utf8;
  if (!found) throw coded("ERR_UNKNOWN_ENCODING", `Unknown encoding: ${encoding}`, TypeError);
  return found;
}

/** The bytes of a string, or a plain view of any other's. */
export function toBytes(data: unknown, encoding?: string | null, name = "data"): Uint8Array {
  if (typeof data === "string") return codec(encoding).encode(data);
  if (ArrayBuffer.isView(data)) return new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
  if (data instanceof ArrayBuffer) return new Uint8Array(data);
  throw wrongType(name, "of type string or an instance of Buffer, TypedArray, or DataView", data);
}

/** Text in `encoding`, or else a `Buffer` that shares the bytes. */
export function fromBytes(bytes: Uint8Array, encoding?: string | null): any {
  if (encoding && encoding !== "buffer") return codec(encoding).decode(bytes);
  return Object.setPrototypeOf(bytes, require("buffer").Buffer.prototype);
}

export function concat(chunks: Uint8Array[]): Uint8Array {
  const whole = new Uint8Array(chunks.reduce((length, chunk) => length + chunk.length, 0));
  chunks.reduce((at, chunk) => (whole.set(chunk, at), at + chunk.length), 0);
  return whole;
}
