// `import`. The engine links ES modules itself. Any other kind is run at once, and stands in as a module of its exports.

import { readText } from "../files/paths";
import { coded } from "../internal/errors";
import { toFileUrl } from "../internal/file-urls";
import { exit, uncaught, whenDone } from "../internal/loop";
import { findBuiltin, isBuiltin } from "./builtins";
import { Module, isLoaded, load, requireFor } from "./commonjs";
import { parentOf, resolve } from "./resolve";
import { type Source, isTypeScript, prepare, refuseAddon } from "./sources";

/** By file. They also tell which lazy members of a built-in module an importer may mean. */
const sources = new Map<string, Source>();
let mainFile: string | undefined;
let entries = 0;

/** A module's name is its file, then any query that makes it a separate instance. */
const fileOf = (name: string) => name.split("//?", 1)[0];

function lazyMembers(exports: object): string[] {
  return Object.keys(exports).filter((name) => (exports as any).__lookupGetter__(name));
}

export function resolveModule(specifier: string, importer: string, type?: string): string {
  if (specifier.startsWith("entry:")) return specifier.slice(6);
  // The engine does not say which file made a function from text, and most often it is the program's own.
  const maker = importer === "<input>" ? (process as Options).mainModule?.filename : undefined;
  const from = importer[0] === "/" ? fileOf(importer) : (maker ?? `${process.cwd()}/[eval]`);
  if (isBuiltin(specifier)) {
    const text = sources.get(from)?.text;
    const wanted = lazyMembers(findBuiltin(specifier)).filter((name) => text?.includes(name) ?? true);
    return `node:${specifier.replace("node:", "")}//?${wanted}`;
  }
  const [, path, query] = /^(.[^?#]*)(.*)$/s.exec(specifier) ?? ["", "", ""];
  const file = resolve(path[0] === "." && /%[0-9a-f]{2}/i.test(path) ? decodeURIComponent(path) : path, from, "import");
  return type === "text" ? `${file}//?text` : query ? `${file}//?${query}` : file;
}

function standIn(exports: any, names: string[], main = exports): [string, object] {
  const lines = names.map(
    (name, index) => `const _${index} = all[${JSON.stringify(name)}]; export { _${index} as ${JSON.stringify(name)} };`,
  );
  return [`const { all, main } = import.meta; export default main; ${lines.join("")}`, { all: exports, main }];
}

export function loadModule(name: string): [string, object] {
  const [file, query] = name.split("//?");
  if (name.startsWith("node:")) {
    const exports = findBuiltin(file);
    const unwanted = lazyMembers(exports).filter((member) => !query.split(",").includes(member));
    return standIn(
      exports,
      Object.keys(exports).filter((member) => !unwanted.includes(member) && member !== "default"),
    );
  }
  if (query === "text") return standIn(readText(file), []);
  refuseAddon(file);
  const source = sources.get(file) ?? (file.endsWith(".json") || isLoaded(file) ? undefined : prepare(file));
  if (source && !source.wrapper) return esModule(file, source);
  const exports = load(file, new Module(mainFile ?? file), source);
  const names = Object(exports) === exports && !Array.isArray(exports) ? Object.keys(exports) : [];
  return standIn(
    exports,
    names.filter((member) => member !== "default" && member.isWellFormed()),
  );
}

function esModule(file: string, source: Source): [string, object] {
  sources.set(file, source);
  const folder = parentOf(file);
  const meta = {
    dirname: folder,
    filename: file,
    main: file === mainFile,
    resolve: (specifier: string) => {
      if (isBuiltin(specifier)) return `node:${specifier.replace("node:", "")}`;
      return /^[./]/.test(specifier)
        ? new URL(specifier, toFileUrl(file)).href
        : toFileUrl(resolve(specifier, file, "import"));
    },
    url: toFileUrl(file),
  };
  if (!isTypeScript(file) && native.args[0] === "node") return [source.text, meta];

  // tsx and Bun give an ES module the variables of CommonJS as well.
  const module = new Module(file);
  if (meta.main) Module.main = module;
  const variables = { require: requireFor(module), module, __filename: file, __dirname: folder };
  const isFree = (name: string) =>
    source.text.includes(name) &&
    !new RegExp(`\\b(const|let|var|function|import|as)\\s+(\\{[^}]*)?\\b${name}\\b`).test(source.text);
  const prefix = `var { ${Object.keys(variables).filter(isFree)} } = import.meta.variables; delete import.meta.variables; `;
  return [prefix + source.text, { ...meta, dir: folder, path: file, env: process.env, variables }];
}

/** Starts the ES module `file`. It goes through an import so that it runs only once. */
function start(file: string, source: Source): { finished: Promise<void>; namespace?: object } {
  sources.set(file, source);
  const result: Options = {};
  const entry = `import * as namespace from ${JSON.stringify(`entry:${file}`)}; import.meta.result.namespace = namespace;`;
  const finished = native.runModule(`node:entry/${++entries}`, entry, { result });
  return { finished, namespace: result.namespace };
}

export function requireModule(file: string, source: Source): object {
  const { finished, namespace } = start(file, source);
  finished.catch(() => {});
  const [state, reason] = native.promiseDetails(finished);
  if (state === 2) throw reason;
  if (!namespace)
    throw coded(
      "ERR_REQUIRE_ASYNC_MODULE",
      `require() cannot be used on ${file}, which has a top-level await. Use import() instead.`,
    );
  return namespace;
}

export function runMain(file: string, source: Source): void {
  mainFile = file;
  const { finished } = start(file, source);
  finished.catch((error) => uncaught(error));
  const checkSettled = () => {
    if (native.promiseDetails(finished)[0] !== 0) return;
    console.error(`Warning: Detected unsettled top-level await in ${file}`);
    exit(process.exitCode ?? 13);
  };
  whenDone(checkSettled);
  // In Node an ES module runs inside a promise job, so its other jobs come before its ticks.
  native.runJobs();
}
