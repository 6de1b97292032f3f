// What a script finds without importing it.

import { lazy } from "./lazy";
import { timers } from "./loop";

const BY_MODULE = {
  "node.buffer": "Buffer",
  "web.blobs": "Blob File FormData",
  "web.clone": "structuredClone",
  "web.events": "AbortController AbortSignal CustomEvent Event EventTarget",
  "web.fetch": "Headers Request Response fetch",
  "web.streams": "ReadableStream TextDecoderStream TextEncoderStream TransformStream WritableStream",
  "web.text": "TextDecoder TextEncoder",
  "web.url": "URL URLSearchParams",
};

const makers: Record<string, () => unknown> = {
  Atomics: () => require("../web/atomics"),
  Intl: () => require("../intl/index"),
  crypto: () => require("../web/crypto"),
  navigator: () => ({ userAgent: "Node.js/22", platform: "linux", language: "en-US", hardwareConcurrency: 1 }),
};
for (const [id, names] of Object.entries(BY_MODULE)) {
  for (const name of names.split(" ")) makers[name] = () => native.load(id)[name];
}
lazy(globalThis, makers, false);
Object.assign(globalThis, timers, { global: globalThis, process: require("process"), console: require("console") });

// The engine's own versions of these ignore their arguments.
const intl = () => require("../intl/index");
Number.prototype.toLocaleString = BigInt.prototype.toLocaleString = function (
  this: any,
  locale?: unknown,
  options?: object,
) {
  return new (intl().NumberFormat)(locale, options).format(this.valueOf());
};
String.prototype.localeCompare = function (other: string, _locale?: unknown, options?: object) {
  return require("../intl/collator").compare(String(this), String(other), options);
};
for (const [method, parts] of [
  ["toLocaleString", "both"],
  ["toLocaleDateString", "date"],
  ["toLocaleTimeString", "time"],
] as const) {
  Date.prototype[method] = function (this: Date, locale?: unknown, options?: object) {
    return Number.isNaN(+this) ? "Invalid Date" : new (intl().DateTimeFormat)(locale, options, parts).format(this);
  };
}
const dateToString = Date.prototype.toString;
Date.prototype.toString = function () {
  return dateToString.call(this).replace(/\+0000$/, "$& (Coordinated Universal Time)");
};

// V8 starts a stack with the error's name and message, and many scripts print nothing else.
Error.prepareStackTrace = (error, sites) => {
  let stack = Error.prototype.toString.call(error);
  for (const site of sites) {
    const file = site.getFileName();
    if (!file || file.startsWith("node:")) continue;
    const [name, place] = [site.getFunctionName(), `${file}:${site.getLineNumber()}:${site.getColumnNumber()}`];
    stack += name ? `\n    at ${name} (${place})` : `\n    at ${place}`;
  }
  return stack;
};
// The library's frames count too, though they are not shown.
Error.stackTraceLimit = 20;
