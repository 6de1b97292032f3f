// What code expects beyond the language itself. The bundler puts in only what is used.

import { log } from "wasm-skill:skill/report@0.1.0";

function show(value) {
  if (typeof value !== "object" || value instanceof Error) return String(value);
  return JSON.stringify(value, (_, part) => (typeof part === "bigint" ? String(part) : part));
}

function logger(level) {
  return (...values) => log(level, values.map(show).join(" "));
}

export const console = {
  debug: /* @__PURE__ */ logger("debug"),
  log: /* @__PURE__ */ logger("info"),
  info: /* @__PURE__ */ logger("info"),
  warn: /* @__PURE__ */ logger("warn"),
  error: /* @__PURE__ */ logger("error"),
};

export class TextEncoder {
  encode(text = "") {
    return Uint8Array.from(unescape(encodeURIComponent(text.toWellFormed())), (byte) => byte.charCodeAt(0));
  }
}

export class TextDecoder {
  constructor(encoding = "utf-8") {
    if (!/^utf-?8$/i.test(encoding)) throw new RangeError(`only UTF-8 can be decoded here, not ${encoding}`);
  }

  decode(bytes = new Uint8Array()) {
    const binary = Array.from(new Uint8Array(bytes), (byte) => String.fromCharCode(byte)).join("");
    return decodeURIComponent(escape(binary)).replace(/^\uFEFF/, "");
  }
}

/** The engine's own generator is seeded at the build, so every call would draw the same numbers. This is SplitMix64. */
function random() {
  const last =
    globalThis.wasmSkillRandom ?? BigInt(Date.now()) * 1_000_003n + BigInt(Math.round(performance.now() * 1e6));
  const state = (globalThis.wasmSkillRandom = BigInt.asUintN(64, last + 0x9e3779b97f4a7c15n));
  let mixed = BigInt.asUintN(64, (state ^ (state >> 30n)) * 0xbf58476d1ce4e5b9n);
  mixed = BigInt.asUintN(64, (mixed ^ (mixed >> 27n)) * 0x94d049bb133111ebn);
  return Number((mixed ^ (mixed >> 31n)) >> 11n) / 2 ** 53;
}

export { random as "Math.random" };
