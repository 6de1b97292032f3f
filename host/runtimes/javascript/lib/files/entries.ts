// The synchronous functions of `fs` that work on names.

import { coded, systemError } from "../internal/errors";
import { FOLDER, LINK, at, realPath, rooted, toPath, typeOf } from "./paths";

import descriptors = require("./descriptors");

const { modeOf, optionsOf, pathOf, read, using, write } = descriptors.helpers;

const stats = (): typeof import("./stats") => require("./stats");
const seconds = (time: any): number => (time instanceof Date ? +time / 1000 : Number(time));

function between(syscall: string, from: unknown, to: unknown, action: (from: string, to: string) => void): void {
  const paths = [toPath(from, "src"), toPath(to, "dest")] as const;
  try {
    action(...paths);
  } catch (thrown) {
    throw systemError(thrown, syscall, ...paths);
  }
}

const stat = (syscall: string, follow: boolean) => (given: unknown, options?: Options) =>
  options?.throwIfNoEntry === false && typeOf(toPath(given), follow) === undefined
    ? undefined
    : at(syscall, given, (path) => stats().statsOf(path, follow, options));

const utimes = (follow: boolean) => (given: unknown, accessed: unknown, modified: unknown) =>
  at("utime", given, (path) => native.setTimes(path, follow, seconds(accessed), seconds(modified)));

const chmodSync = (given: unknown, mode: string | number) =>
  at("chmod", given, (path) => native.setMode(`/${path}`, modeOf(mode)));

function existsSync(given: unknown): boolean {
  try {
    return typeOf(toPath(given)) !== undefined;
  } catch {
    return false;
  }
}

function accessSync(given: unknown, wanted = 0): void {
  at("access", given, (path) => {
    native.stat(path, true);
    if (wanted && ((native.getMode(`/${path}`) >> 6) & wanted) !== wanted) throw "access";
  });
}

/** If recursive, gives the first folder that it made. */
function mkdirSync(given: unknown, options?: any): string | undefined {
  const { recursive, mode } = typeof options === "object" ? (options ?? {}) : { recursive: false, mode: options };
  const missing = [toPath(given)];
  if (recursive) {
    const { dirname } = require("path");
    if (typeOf(missing[0]) === FOLDER) return undefined;
    for (let above = dirname(missing[0]); above !== dirname(above) && !typeOf(above); above = dirname(above))
      missing.unshift(above);
  }
  at("mkdir", given, () => {
    for (const folder of missing) {
      // As `a/..` is, once `a` has been made.
      if (missing.length > 1 && typeOf(folder) === FOLDER) continue;
      native.mkdir(rooted(folder));
      if (mode != null) native.setMode(`/${rooted(folder)}`, modeOf(mode) & ~0o022);
    }
  });
  return recursive ? require("path").resolve(missing[0]) : undefined;
}

function mkdtempSync(prefix: unknown): string {
  const path = toPath(prefix, "prefix") + require("crypto").randomUUID().slice(0, 6);
  mkdirSync(path, 0o700);
  return path;
}

function readdirSync(given: unknown, options?: unknown): any[] {
  const { withFileTypes, recursive } = optionsOf(options);
  const [root, found, folders] = [toPath(given), [] as unknown[], [""]];
  for (const folder of folders) {
    const parent = folder ? require("path").join(root, folder) : root;
    for (const [name, type] of at("scandir", parent, native.list).sort(([a], [b]) => (a < b ? -1 : 1))) {
      const inside = folder ? `${folder}/${name}` : name;
      found.push(withFileTypes ? new (stats().Dirent)(name, type, parent) : inside);
      if (recursive && type === FOLDER) folders.push(inside);
    }
  }
  return found;
}

function opendirSync(given: unknown, options?: Options): object {
  const entries = readdirSync(given, { ...options, withFileTypes: true }).values();
  const readSync = () => entries.next().value ?? null;
  return {
    path: given,
    readSync,
    closeSync() {},
    read: async () => readSync(),
    async close() {},
    async *[Symbol.asyncIterator]() {
      yield* entries;
    },
  };
}

const unlinkSync = (given: unknown) => at("unlink", given, native.unlink);

function rmSync(given: unknown, { recursive, force }: Options = {}): void {
  const path = toPath(given);
  if (force && typeOf(path, false) === undefined) return;
  if (at("lstat", path, (each) => native.stat(each, false))[0] !== FOLDER) return unlinkSync(path);
  if (!recursive) throw coded("ERR_FS_EISDIR", `Path is a directory: rm returned EISDIR (is a directory) ${path}`);
  for (const name of readdirSync(path)) rmSync(`${path}/${name}`, { recursive });
  at("rmdir", path, native.rmdir);
}

function copyFileSync(from: unknown, to: unknown, how = 0): void {
  between("copyfile", from, to, (source, target) => {
    const identity = (path: string) => native.identity(rooted(path), true);
    if (typeOf(source) === FOLDER) throw "is-directory";
    const [mode, original] = [native.getMode(`/${rooted(source)}`), identity(source)];
    if (typeOf(target) !== undefined) {
      if (how & 1) throw "exist";
      // Opening the target would empty the source.
      if (identity(target) === original) return;
    }
    using(source, "r", undefined, (input) =>
      using(target, "w", undefined, (output) => {
        for (let chunk; (chunk = read(input, 1 << 20)).length > 0;) write(output, chunk);
      }),
    );
    native.setMode(`/${rooted(target)}`, mode);
  });
}

function cpSync(from: unknown, to: unknown, options: Options = {}): void {
  const { dirname, join, resolve } = require("path");
  const [source, target] = [toPath(from, "src"), toPath(to, "dest")];
  if (options.filter && !options.filter(source, target)) return;
  const [type, , , accessed, modified] = at("lstat", source, (path) => native.stat(path, Boolean(options.dereference)));
  if (`${resolve(target)}/`.startsWith(`${resolve(source)}/`))
    throw coded("ERR_FS_CP_EINVAL", `Cannot copy ${source} to a subdirectory of self ${target}`);
  if (type === FOLDER) {
    if (!options.recursive)
      throw coded("ERR_FS_EISDIR", `Recursive option not enabled, cannot copy a directory: ${source}`);
    mkdirSync(target, { recursive: true });
    return readdirSync(source).forEach((name) => cpSync(join(source, name), join(target, name), options));
  }
  if (options.force === false && existsSync(target)) {
    if (options.errorOnExist) throw coded("ERR_FS_CP_EEXIST", `Target already exists: ${target}`);
    return;
  }
  mkdirSync(dirname(target), { recursive: true });
  if (type === LINK) return (rmSync(target, { force: true }), symlinkSync(readlinkSync(source), target));
  copyFileSync(source, target);
  if (options.preserveTimestamps) utimes(true)(target, accessed / 1000, modified / 1000);
}

const readlinkSync = (given: unknown) => at("readlink", given, native.readlink);
const symlinkSync = (target: unknown, link: unknown) =>
  between("symlink", target, link, (a, b) => native.symlink(a, rooted(b)));
const realpathSync = (given: unknown) => realPath(given);

export = {
  accessSync,
  chmodSync,
  copyFileSync,
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  opendirSync,
  readdirSync,
  readlinkSync,
  rmSync,
  symlinkSync,
  unlinkSync,
  statSync: stat("stat", true),
  lstatSync: stat("lstat", false),
  utimesSync: utimes(true),
  lutimesSync: utimes(false),
  futimesSync: (fd: number, accessed: unknown, modified: unknown) => utimes(true)(pathOf(fd), accessed, modified),
  fchmodSync: (fd: number, mode: number) => chmodSync(pathOf(fd), mode),
  realpathSync: Object.assign(realpathSync, { native: realpathSync }),
  rmdirSync: (given: unknown, options?: Options) =>
    options?.recursive ? rmSync(given, options) : at("rmdir", given, native.rmdir),
  renameSync: (from: unknown, to: unknown) =>
    between("rename", from, to, (a, b) => native.rename(rooted(a), rooted(b))),
  linkSync: (from: unknown, to: unknown) => between("link", from, to, (a, b) => native.link(rooted(a), rooted(b))),
};
