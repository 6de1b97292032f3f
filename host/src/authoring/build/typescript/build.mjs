// node build.mjs BUILDERS SOURCES OUTPUT: writes the types of the WIT world, checks app.ts, and makes the component.

import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { camel } from "./integers.js";

const [builders, sources, output] = process.argv.slice(2);
const require = createRequire(path.join(builders, "package.json"));
const scripts = process.cwd();
const TYPES = ".wit-types";
process.chdir(sources);

/** Returns the name of the module that describes the world. */
async function writeTypes() {
  const jco = path.join(builders, "node_modules/@bytecodealliance/jco-transpile/dist/typegen.js");
  const files = await (await import(pathToFileURL(jco).href)).generateGuestTypes("wit", { name: "world" });
  for (const [name, bytes] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(TYPES, name)), { recursive: true });
    fs.writeFileSync(path.join(TYPES, name), asOnQuickJs(new TextDecoder().decode(bytes)));
  }
  fs.copyFileSync(path.join(scripts, "globals.d.ts"), path.join(TYPES, "globals.d.ts"));
  return fs.readFileSync(path.join(TYPES, "world.d.ts"), "utf8").match(/^declare module '(.+)'/m)[1];
}

/** jco describes another engine. On this one, none is null, and only bytes come as a typed array. */
function asOnQuickJs(types) {
  return types
    .replaceAll("| undefined", "| null")
    .replace(/^(\s+\S+\?: .*),$/gm, "$1 | null,")
    .replace(/\bBig(Int|Uint)64Array\b/g, "Array<bigint>")
    .replace(/\b(Int8|Int16|Int32|Uint16|Uint32|Float32|Float64)Array\b/g, "Array<number>");
}

function checkTypes(world) {
  const ts = require("typescript");
  // The component builder would accept a missing export, and the call would trap.
  const fit = path.join(TYPES, "exports.ts");
  fs.writeFileSync(fit, `import * as app from "../app";\nexport const fits: typeof import("${world}") = app;\n`);
  const own = fs.existsSync("tsconfig.json") ? ts.readConfigFile("tsconfig.json", ts.sys.readFile) : { config: {} };
  const defaults = { strict: true, target: "es2023", lib: ["es2023"], module: "preserve", types: [] };
  const compilerOptions = { ...defaults, ...own.config?.compilerOptions, noEmit: true, skipLibCheck: true };
  const files = [fit, path.join(TYPES, "world.d.ts"), path.join(TYPES, "globals.d.ts")];
  const { options, fileNames, errors } = ts.parseJsonConfigFileContent({ compilerOptions, files }, ts.sys, sources);
  const faults = own.error
    ? [own.error]
    : [...errors, ...ts.getPreEmitDiagnostics(ts.createProgram(fileNames, options))];
  if (faults.length > 0) {
    const names = { getCanonicalFileName: String, getCurrentDirectory: () => sources, getNewLine: () => "\n" };
    throw new Error(ts.formatDiagnostics(faults, names).trimEnd());
  }
}

/** A module with app.ts's exports, each function of the world in a wrapper that checks its integers. */
function entry() {
  const { world, resolve } = JSON.parse(fs.readFileSync(path.join(scripts, "wit.json"), "utf8"));
  const text = JSON.stringify;
  const wrap = (owner, { name, params, result }) =>
    `checked(kinds, ${text({ name, params, result })}, (...values) => ${owner}.${camel(name)}(...values))`;
  const exported = Object.entries(resolve.worlds[world].exports).map(([key, item], at) => {
    if (item.function) return `const it${at} = ${wrap("app", item.function)}; export { it${at} as ${camel(key)} };`;
    const { name, functions } = resolve.interfaces[item.interface.id];
    const owner = `app.${camel(name ?? key)}`;
    const free = Object.values(functions).filter((it) => it.kind === "freestanding");
    const members = [`...${owner}`, ...free.map((it) => `${camel(it.name)}: ${wrap(owner, it)}`)];
    return `const it${at} = { ${members} }; export { it${at} as ${camel(name ?? key)} };`;
  });
  return `import * as app from "./app.ts";
    import { checked } from ${text(path.join(scripts, "integers.js"))};
    const kinds = ${text(resolve.types.map((type) => type.kind))};
    ${exported.join("\n")}`;
}

async function bundle() {
  const { outputFiles } = await require("esbuild").build({
    stdin: { contents: entry(), resolveDir: sources },
    absWorkingDir: sources,
    bundle: true,
    write: false,
    format: "esm",
    target: "es2023",
    inject: [path.join(scripts, "globals.js")],
    plugins: [{ name: "wit", setup: leaveInterfacesToTheHost }],
    logLevel: "silent",
  });
  // What the top level has drawn must not seed the calls.
  return `${outputFiles[0].text}\ndelete globalThis.wasmSkillRandom;`;
}

/** Without side effects, an interface that only unused code imports need not be in the world. */
function leaveInterfacesToTheHost(build) {
  build.onResolve({ filter: /^[a-z][\w-]+:[\w-]+\// }, ({ path }) => {
    return path.startsWith("node:") ? undefined : { path, external: true, sideEffects: false };
  });
}

try {
  checkTypes(await writeTypes());
  const options = { witPath: "wit", jsSource: await bundle(), sync: true };
  fs.writeFileSync(output, (await require("componentize-qjs").componentize(options)).component);
} catch (error) {
  console.error(error.payload ?? error.message ?? error);
  process.exitCode = 1;
}
