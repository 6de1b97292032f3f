// Reads a file as code, and tells an ES module from CommonJS.

import { readText } from "../files/paths";
import { coded } from "../internal/errors";
import { manifestIn, parentOf, scopeOf } from "./resolve";

export interface Source {
  text: string;
  /** The code as a function of `exports`, `require`, `module`, `__filename` and `__dirname`. ES modules have none. */
  wrapper?: Callback;
}

export const isTypeScript = (file: string): boolean => /\.([cm]?ts|[jt]sx)$/.test(file);

const MODULE_SYNTAX = /(^|[;}])\s*(import\s*[\w$*{"']|export\s*[\w*{])|\bimport\.meta\b|\bawait\b/m;

function declaredType(file: string): string | undefined {
  if (/\.[cm][jt]s$/.test(file)) return file.at(-3) === "m" ? "module" : "commonjs";
  const scope = scopeOf(parentOf(file));
  // tsx and Bun run TypeScript with `import` in a CommonJS package too.
  const type = scope && manifestIn(scope)!.type;
  return type === "commonjs" && isTypeScript(file) ? undefined : type;
}

export function prepare(file: string, given = readText(file), type = declaredType(file)): Source {
  let text = given.startsWith("#!") ? `//${given.slice(2)}` : given;
  if (isTypeScript(file)) text = require("./typescript").stripTypes(text, file);
  if (type === "module") return { text };
  try {
    return {
      text,
      wrapper: native.evaluate(file, `(function (exports, require, module, __filename, __dirname) {${text}\n})`),
    };
  } catch (error) {
    if (type !== "commonjs" && error instanceof SyntaxError && MODULE_SYNTAX.test(text)) return { text };
    throw error;
  }
}

export function refuseAddon(file: string): void {
  if (file.endsWith(".node"))
    throw coded("ERR_DLOPEN_FAILED", `${file} is a native add-on, which the sandbox never runs`);
}
