import { codec, concat, toBytes } from "../internal/bytes";
import { coded } from "../internal/errors";

const LABELS: Record<string, string> = {
  "utf-8": "utf-8",
  utf8: "utf-8",
  "utf-16le": "utf-16le",
  "utf-16": "utf-16le",
  ascii: "windows-1252",
  "us-ascii": "windows-1252",
  latin1: "windows-1252",
  "iso-8859-1": "windows-1252",
  "windows-1252": "windows-1252",
};
/** What windows-1252 has from 0x80 on, where Latin-1 has control characters. */
const WINDOWS = "€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8dŽ\x8f\x90‘’“”•–—˜™š›œ\x9džŸ";

export class TextEncoder {
  readonly encoding = "utf-8";

  encode(text: unknown = ""): Uint8Array {
    return codec().encode(String(text));
  }

  encodeInto(text: string, target: Uint8Array): { read: number; written: number } {
    const written = Buffer.prototype.write.call(target, text);
    return { read: native.decode(target.subarray(0, written)).length, written };
  }
}

/** How many bytes at the end belong to a character that is not whole yet. */
function unfinished(bytes: Uint8Array, encoding: string): number {
  const { length } = bytes;
  if (encoding === "utf-16le") return (length & 1) + (bytes[(length & ~1) - 1] >> 2 === 0x36 ? 2 : 0);
  for (let count = 1; encoding === "utf-8" && count <= Math.min(3, length); count++) {
    const byte = bytes[length - count];
    if (byte >> 6 !== 2) return Math.clz32(~byte << 24) > count ? count : 0;
  }
  return 0;
}

export class TextDecoder {
  readonly encoding: string;
  readonly fatal: boolean;
  readonly ignoreBOM: boolean;
  #kept: Uint8Array = new Uint8Array();
  #hasStarted = false;

  constructor(label = "utf-8", options?: Options) {
    this.encoding = LABELS[label.trim().toLowerCase()];
    if (!this.encoding)
      throw coded("ERR_ENCODING_NOT_SUPPORTED", `The "${label}" encoding is not supported`, RangeError);
    [this.fatal, this.ignoreBOM] = [Boolean(options?.fatal), Boolean(options?.ignoreBOM)];
  }

  decode(input: unknown = new Uint8Array(), options?: Options): string {
    const all = this.#kept.length > 0 ? concat([this.#kept, toBytes(input)]) : toBytes(input, undefined, "input");
    const end = all.length - (options?.stream ? unfinished(all, this.encoding) : 0);
    const [bytes, isFirst] = [all.subarray(0, end), !this.#hasStarted];
    this.#kept = all.slice(end);
    this.#hasStarted = Boolean(options?.stream) && (end > 0 || !isFirst);
    if (this.encoding === "windows-1252")
      return codec("latin1")
        .decode(bytes)
        .replace(/[\x80-\x9f]/g, (sign) => WINDOWS[sign.charCodeAt(0) - 0x80]);
    if (this.fatal && this.encoding === "utf-8" && !native.isUtf8(bytes)) {
      throw coded("ERR_ENCODING_INVALID_ENCODED_DATA", "The encoded data was not valid for encoding utf-8", TypeError);
    }
    const text = codec(this.encoding).decode(bytes);
    return isFirst && !this.ignoreBOM && text[0] === "\ufeff" ? text.slice(1) : text;
  }
}
