// Turns each file of lib/ into one module of dist/, with the packages that it uses inlined. A call loads only the
// modules that it needs, so files of lib/ are never inlined in one another.

import fs from "node:fs";
import { isBuiltin } from "node:module";
import path from "node:path";

import { build } from "esbuild";

const LIB = path.resolve("lib");

/** Where the library's own modules take the place of a package's dependency. */
const REPLACED = {
  "abort-controller": "web.events",
  "process/": "node.process",
  "safe-buffer": "node.buffer",
  "string_decoder/": "node.string_decoder",
  tr46: "web.domains",
  "util/": "node.util",
};

/** node-inspect-extracted can only guess at what V8 tells Node. These are its numbers for the modules that do so. */
const INSPECT_PARTS = { 499: "node.util.types", 683: "internal.primordials", 727: "internal.introspection" };

const idOf = (file) => path.relative(LIB, file).replace(/\.ts$/, "").replaceAll(path.sep, ".");

const linking = {
  name: "linking",
  setup(bundler) {
    bundler.onResolve({ filter: /./ }, ({ path: name, importer, kind, resolveDir }) => {
      if (kind === "entry-point") return undefined;
      const external = (id) => ({ path: id, external: true });
      if (Object.values(INSPECT_PARTS).includes(name)) return external(name);
      if (isBuiltin(name)) return external(`node.${name.replace("node:", "").replace("/", ".")}`);
      if (!importer.startsWith(LIB)) return name in REPLACED ? external(REPLACED[name]) : undefined;
      return name.startsWith(".") ? external(idOf(path.resolve(resolveDir, name))) : undefined;
    });
    bundler.onLoad({ filter: /node-inspect-extracted.dist/ }, ({ path: file }) => {
      let contents = fs.readFileSync(file, "utf8");
      for (const [number, id] of Object.entries(INSPECT_PARTS)) {
        if (!contents.includes(`n(${number})`)) throw new Error(`${file} has changed: update INSPECT_PARTS`);
        contents = contents.replaceAll(`n(${number})`, `require("${id}")`);
      }
      return { contents };
    });
  },
};

const files = fs.readdirSync("lib", { recursive: true }).map((file) => `lib/${file}`);
const sources = files.filter((file) => /(?<!\.d)\.ts$/.test(file) && idOf(file) !== "boot");
const common = { bundle: true, outdir: "dist", target: "es2023", minifySyntax: true, legalComments: "none" };

fs.rmSync("dist", { recursive: true, force: true });
await build({ ...common, entryPoints: ["lib/boot.ts"], format: "esm" });
const { metafile } = await build({
  ...common,
  entryPoints: Object.fromEntries(sources.map((file) => [idOf(file), file])),
  format: "cjs",
  platform: "neutral",
  mainFields: ["main"],
  banner: { js: "export default function (module, exports, require, native) {" },
  footer: { js: "}" },
  plugins: [linking],
  metafile: true,
  logOverride: { "commonjs-variable-in-esm": "silent" },
});

const packages = new Set(
  Object.keys(metafile.inputs).flatMap((file) => file.match(/.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? []),
);
const notices = [...packages].sort().map((folder) => {
  const { name, version, license } = JSON.parse(fs.readFileSync(`${folder}/package.json`, "utf8"));
  const file = fs.readdirSync(folder).find((each) => /^licen[sc]e/i.test(each));
  return `## ${name} ${version} (${license})\n\n${file ? fs.readFileSync(`${folder}/${file}`, "utf8").trim() : ""}\n`;
});
fs.writeFileSync("../javascript.licenses.txt", `# npm packages in javascript.wasm.gz\n\n${notices.join("\n")}`);
