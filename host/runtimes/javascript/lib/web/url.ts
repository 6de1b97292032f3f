// whatwg-url, with Node's errors and its way of printing these classes.

import { coded } from "../internal/errors";

const { URL: Base, URLSearchParams } = require("whatwg-url");
const INSPECT = Symbol.for("nodejs.util.inspect.custom");
const SHOWN = "href origin protocol username password host hostname port pathname search searchParams hash".split(" ");

class URL extends Base {
  constructor(input: unknown, base?: unknown) {
    try {
      super(input, base);
    } catch {
      throw Object.assign(coded("ERR_INVALID_URL", "Invalid URL", TypeError), { input: String(input) });
    }
  }

  static parse(input: unknown, base?: unknown): URL | null {
    return Base.canParse(input, base) ? new URL(input, base) : null;
  }

  [INSPECT](_depth: number, options: object, inspect: Callback): string {
    return `URL ${inspect(Object.fromEntries(SHOWN.map((name) => [name, this[name]])), options)}`;
  }
}

URLSearchParams.prototype[INSPECT] = function (_depth: number, options: object, inspect: Callback): string {
  const pairs = [...this].map(([name, value]) => `${inspect(name, options)} => ${inspect(value, options)}`);
  return pairs.length > 0 ? `URLSearchParams { ${pairs.join(", ")} }` : "URLSearchParams {}";
};

export = { URL, URLSearchParams };
