// `require`.

import { wrongType } from "../internal/errors";
import { builtinNames, findBuiltin, isBuiltin } from "./builtins";
import { ancestors, parentOf, readJson, resolve } from "./resolve";
import { type Source, prepare, refuseAddon } from "./sources";

const cache: Record<string, Module> = Object.create(null);

export class Module {
  static Module = Module;
  static _cache = cache;
  static isBuiltin = isBuiltin;
  static main?: Module;

  static get builtinModules(): string[] {
    return builtinNames();
  }

  static createRequire(file: string | URL): Callback {
    return requireFor(
      new Module(String(file)[0] === "/" ? String(file) : require("../internal/file-urls").fileURLToPath(file)),
    );
  }

  id: string;
  path: string;
  exports: any = {};
  loaded = false;
  children: Module[] = [];
  declare parent: Module | null;

  constructor(
    public filename: string,
    parent: Module | null = null,
  ) {
    this.id = filename;
    this.path = parentOf(filename);
    Object.defineProperty(this, "parent", { value: parent, writable: true });
  }

  get paths(): string[] {
    return [...ancestors(this.path)].map((folder) => `${folder}/node_modules`);
  }

  require(specifier: string): unknown {
    if (typeof specifier !== "string") throw wrongType("id", "of type string", specifier);
    return findBuiltin(specifier) ?? load(resolve(specifier, this.filename, "require"), this);
  }
}

export function requireFor(module: Module): Callback {
  return Object.assign((specifier: string) => module.require(specifier), {
    cache,
    main: Module.main,
    extensions: {},
    resolve: (specifier: string, options?: Options) =>
      isBuiltin(specifier)
        ? specifier
        : resolve(specifier, options?.paths ? `${options.paths[0]}/` : module.filename, "require"),
  });
}

export const isLoaded = (file: string): boolean => file in cache;

/** The exports of `file`, which is run if it has not been. With no parent, it is the main script. */
export function load(file: string, parent: Module | null, source?: Source): any {
  if (cache[file]) return cache[file].exports;
  refuseAddon(file);
  const module = (cache[file] = new Module(file, parent));
  if (parent) parent.children.push(module);
  else (process as Options).mainModule = Module.main = Object.assign(module, { id: "." });
  try {
    if (file.endsWith(".json")) module.exports = readJson(file);
    else if ((source ??= prepare(file)).wrapper)
      source.wrapper.call(module.exports, module.exports, requireFor(module), module, file, module.path);
    else module.exports = require("./esm").requireModule(file, source);
  } catch (error) {
    delete cache[file];
    throw error;
  }
  module.loaded = true;
  return module.exports;
}

// CommonJS can `import()` too, so the hooks are there from the start.
native.resolveModule = (...args) => require("./esm").resolveModule(...args);
native.loadModule = (name) => require("./esm").loadModule(name);
