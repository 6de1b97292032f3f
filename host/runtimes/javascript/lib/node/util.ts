import { checkFunction, coded } from "../internal/errors";
import { format } from "../internal/format";
import { lazy } from "../internal/lazy";

const inspecting = () => require("../internal/inspect");

function promisify(original: any): Callback {
  checkFunction(original, "original");
  return (
    original[promisify.custom] ??
    function (this: unknown, ...args: unknown[]) {
      return new Promise((resolve, reject) => {
        original.call(this, ...args, (error: unknown, value: unknown) => (error ? reject(error) : resolve(value)));
      });
    }
  );
}
promisify.custom = Symbol.for("nodejs.util.promisify.custom");

function callbackify(original: Callback): Callback {
  return function (this: unknown, ...args: any[]) {
    const done = args.pop();
    original.apply(this, args).then(
      (value: unknown) => process.nextTick(done, null, value),
      (error: unknown) => process.nextTick(done, error),
    );
  };
}

function styleText(
  styles: string | string[],
  text: string,
  { validateStream = true, stream = process.stdout }: Options = {},
): string {
  const isWanted = !validateStream || process.env.FORCE_COLOR || (stream.isTTY && !process.env.NO_COLOR);
  return [styles].flat().reduceRight((inner, style) => {
    const codes = inspecting().inspect.colors[style];
    if (!codes)
      throw coded("ERR_INVALID_ARG_VALUE", `The argument 'format' is invalid. Received '${style}'`, TypeError);
    return isWanted ? `\x1b[${codes[0]}m${inner}\x1b[${codes[1]}m` : inner;
  }, text);
}

function parseEnv(text: string): Record<string, string> {
  const assignments = text.matchAll(
    /^[ \t\ufeff]*(?:export +)?([\w.-]+)[ \t]*=[ \t]*(?:(["'`])([^]*?)\2|([^#\r\n]*))/gm,
  );
  return Object.fromEntries(
    assignments.map(([, name, quote, quoted, bare]) => [
      name,
      quote === '"' ? quoted.replaceAll("\\n", "\n") : (quoted ?? bare.trim()),
    ]),
  );
}

function debuglog(section: string): Callback {
  const enabled = (process.env.NODE_DEBUG ?? "").toUpperCase().split(",").includes(section.toUpperCase());
  const log = (...args: unknown[]) =>
    void (enabled && console.error(`${section.toUpperCase()} ${process.pid}: ${format(args)}`));
  return Object.assign(log, { enabled });
}

const util = {
  promisify,
  callbackify,
  styleText,
  parseEnv,
  debuglog,
  debug: debuglog,
  format: (...args: unknown[]) => format(args),
  formatWithOptions: (options: object, ...args: unknown[]) => inspecting().formatWithOptions(options, ...args),
  stripVTControlCharacters: (text: string) => inspecting().stripVTControlCharacters(text),
  isDeepStrictEqual: (a: unknown, b: unknown) => require("../internal/comparisons").isDeepStrictEqual(a, b),
  parseArgs: (config?: object) => require("../internal/parse-args").parseArgs(config),
  getSystemErrorName: (errno: number) => require("../internal/errors").systemErrorName(errno),
  deprecate: (original: Callback) => original,
  toUSVString: (text: unknown) => `${text}`.toWellFormed(),
  isArray: Array.isArray,
  _extend: Object.assign,
  inherits(child: Callback, parent: Callback): void {
    Object.defineProperty(child, "super_", { value: parent, writable: true, configurable: true });
    Object.setPrototypeOf(child.prototype, parent.prototype);
  },
};
lazy(util, {
  inspect: () => inspecting().inspect,
  types: () => require("util/types"),
  TextDecoder: () => require("../web/text").TextDecoder,
  TextEncoder: () => require("../web/text").TextEncoder,
});

export = util;
