// From a specifier to a file. `import` is as lenient as `require` about extensions and folders, as in tsx and Bun.

import { FILE, FOLDER, readText, realPath, rooted, typeOf } from "../files/paths";
import { coded, hostError } from "../internal/errors";

export type Way = "import" | "require";

const EXTENSIONS = ["", ".js", ".json", ".ts", ".tsx", ".mjs", ".cjs", ".mts", ".cts", ".jsx", ".node"];

const manifests = new Map<string, Options | undefined>();
const realFolders = new Set<string>();
/** For each package that the host has installed, the folder that holds it. */
const installed = new Map<string, string>();

export const parentOf = (path: string): string => path.slice(0, path.lastIndexOf("/")) || "/";
const inside = (folder: string, name: string) => (folder === "/" ? `/${name}` : `${folder}/${name}`);

export function* ancestors(folder: string): Generator<string> {
  for (; folder !== "/"; folder = parentOf(folder)) yield folder;
}

export function readJson(file: string): any {
  const text = readText(file);
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new SyntaxError(`${file}: ${error.message}`);
  }
}

export function manifestIn(folder: string): Options | undefined {
  if (!manifests.has(folder)) {
    const file = inside(folder, "package.json");
    manifests.set(folder, typeOf(file) === FILE ? readJson(file) : undefined);
  }
  return manifests.get(folder);
}

/** The nearest folder with a package.json. A skill is a whole, whatever project it lies in. */
export function scopeOf(folder: string): string | undefined {
  const skill = native.skillDir();
  for (const each of ancestors(folder)) {
    if (manifestIn(each)) return each;
    if (each === skill || each.endsWith("/node_modules")) break;
  }
  return undefined;
}

function asFile(path: string): string | undefined {
  // TypeScript names a sibling by the file that it would be compiled to.
  const candidates = EXTENSIONS.map((extension) => path + extension).concat(
    path.replace(/\.([cm]?)js(x?)$/, ".$1ts$2"),
  );
  return candidates.find((candidate) => typeOf(candidate) === FILE);
}

export function asFileOrFolder(path: string): string | undefined {
  const file = path.endsWith("/") ? undefined : asFile(path);
  if (file || typeOf(path) !== FOLDER) return file && realPath(file, realFolders);
  const main = manifestIn(path)?.main;
  const entry =
    (typeof main === "string" && (asFile(`${path}/${main}`) ?? asFile(`${path}/${main}/index`))) ||
    asFile(`${path}/index`);
  return entry && realPath(entry, realFolders);
}

/** Looks `entry` up in the `exports` or `imports` of the package in `folder`. */
function mapped(field: "exports" | "imports", folder: string, entry: string, way: Way): string | undefined {
  let target: string;
  try {
    const manifest = { ...manifestIn(folder), name: manifestIn(folder)!.name ?? "package" };
    [target] = require("./package-exports")[field](manifest, entry, { require: way === "require" });
  } catch {
    const code = field === "exports" ? "ERR_PACKAGE_PATH_NOT_EXPORTED" : "ERR_PACKAGE_IMPORT_NOT_DEFINED";
    throw coded(code, `Package subpath '${entry}' is not defined by "${field}" in ${folder}/package.json`);
  }
  return target.startsWith(".") ? asFileOrFolder(`${folder}/${target}`) : find(target, folder, way);
}

/** Has the host install a package, which it does only if the rules allow. Gives the folder that holds it. */
export function install(request: string, importer: string, named = false): string {
  try {
    return native.decode(native.ask("javascript/package", native.encode(JSON.stringify({ request, importer, named }))));
  } catch (thrown) {
    throw hostError(thrown);
  }
}

/**
 * Whether code may be taken from `path`, which a search found, or a relative import if not `searched`. For a skill with
 * grants, the host passes over what another skill could have written, and tells the user.
 */
export function mayLoad(path: string, importer: string, searched = true): boolean {
  if (!native.skillDir()) return true;
  const question = JSON.stringify({ path: `/${rooted(path)}`, importer, searched });
  return native.ask("javascript/may-load", native.encode(question)).length > 0;
}

export const packageName = (specifier: string): string => specifier.split("/", specifier[0] === "@" ? 2 : 1).join("/");

export function findPackage(name: string, from: string): string {
  const folders = [...ancestors(from)]
    .map((folder) => `${folder}/node_modules`)
    .concat(process.env.NODE_PATH?.split(":") ?? []);
  const holder = folders.find((folder) => {
    const path = `${folder}/${name}`;
    if (!folder) return false;
    if (typeOf(`${path}.js`) === FILE) return mayLoad(`${path}.js`, from);
    return typeOf(path) === FOLDER && mayLoad(path, from);
  });
  if (!holder && !installed.has(name)) installed.set(name, install(name, from));
  return `${holder ?? installed.get(name)}/${name}`;
}

function find(specifier: string, from: string, way: Way): string | undefined {
  if (specifier.startsWith("file:")) return asFileOrFolder(require("../internal/file-urls").fileURLToPath(specifier));
  if (specifier[0] === "/") return asFileOrFolder(specifier);
  if (/^\.\.?(\/|$)/.test(specifier)) {
    const file = asFileOrFolder(inside(from, specifier.replace(/(^|\/)\.\.?$/, "$&/")));
    return file && mayLoad(file, from, false) ? file : undefined;
  }
  if (/^\w+:/.test(specifier)) throw new Error("the sandbox has no such built-in module, and loads none from a URL");
  const scope = scopeOf(from);
  const mayUseScope = () => scope && mayLoad(`${scope}/package.json`, from);
  if (specifier[0] === "#") return mayUseScope() ? mapped("imports", scope!, specifier, way) : undefined;
  const name = packageName(specifier);
  const isOwn = scope && manifestIn(scope)!.name === name && manifestIn(scope)!.exports && mayUseScope();
  const [folder, rest] = [isOwn ? scope : findPackage(name, from), specifier.slice(name.length)];
  return manifestIn(folder)?.exports ? mapped("exports", folder, `.${rest}`, way) : asFileOrFolder(folder + rest);
}

const resolved = new Map<string, string>();

/** The real path of the file that `specifier` means in the file `importer`. */
export function resolve(specifier: string, importer: string, way: Way): string {
  const key = `${way}\0${parentOf(importer)}\0${specifier}`;
  let [file, cause] = [resolved.get(key), ""];
  try {
    file ??= find(specifier, parentOf(importer), way);
  } catch (error) {
    if (error.code?.startsWith("ERR_") || error instanceof SyntaxError) throw error;
    cause = `: ${error.message}`;
  }
  if (!file) {
    const code = way === "import" ? "ERR_MODULE_NOT_FOUND" : "MODULE_NOT_FOUND";
    throw coded(code, `Cannot find module '${specifier}' imported from ${importer}${cause}`);
  }
  resolved.set(key, file);
  return file;
}
