// From the paths that scripts give to those of the native functions. The loader needs only this much of `fs`.

import { concat } from "../internal/bytes";
import { coded, systemError, wrongType } from "../internal/errors";

const { cwd } = require("process");

/** WASI's numbers for types of file. */
export const [DEVICE, FOLDER, LINK, FILE] = [2, 3, 5, 6];

export function toPath(given: any, name = "path"): string {
  if (given instanceof Uint8Array) given = native.decode(given);
  else if (given?.href && given.protocol) given = require("../internal/file-urls").fileURLToPath(given);
  if (typeof given !== "string") throw wrongType(name, "of type string or an instance of Buffer or URL", given);
  if (given.includes("\0"))
    throw coded(
      "ERR_INVALID_ARG_VALUE",
      `The argument '${name}' must be a string, Uint8Array, or URL without null bytes.`,
      TypeError,
    );
  return given.toWellFormed();
}

/** `path` from the root. `..` is left for the host, which knows about links. */
export function rooted(path: string): string {
  return path && ((path[0] === "/" ? path : `${cwd()}/${path}`).replace(/^\/+/, "") || ".");
}

/** Runs `action` on the rooted path, and throws Node's error if it fails. */
export function at<T>(syscall: string, given: unknown, action: (path: string) => T): T {
  const path = toPath(given);
  try {
    return action(rooted(path));
  } catch (thrown) {
    throw systemError(thrown, syscall, path);
  }
}

export function typeOf(path: string, follow = true): number | undefined {
  try {
    return native.stat(rooted(path), follow)[0];
  } catch {
    return undefined;
  }
}

export function readAll(next: () => Uint8Array): Uint8Array {
  const chunks = [];
  for (let chunk; (chunk = next()).length > 0;) chunks.push(chunk);
  return chunks.length === 1 ? chunks[0] : concat(chunks);
}

/** A script or a JSON file, without any byte order mark. */
export function readText(given: string): string {
  return at("open", given, (path) => {
    const fd = native.open(path, true, 0, 1);
    let position = 0;
    try {
      const bytes = readAll(() => {
        const chunk = native.read(fd, 1 << 18, position);
        position += chunk.length;
        return chunk;
      });
      if (bytes[0] + bytes[1] === 0xff + 0xfe) throw new SyntaxError(`${given} is saved as UTF-16; save it as UTF-8`);
      return native.decode(bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf ? bytes.subarray(3) : bytes);
    } finally {
      native.close(fd);
    }
  });
}

/** The absolute path without links. `folders` holds those that are known to be real. */
export function realPath(given: unknown, folders = new Set<string>()): string {
  return at("realpath", given, (path) => {
    native.stat(path, true);
    const waiting = path.split("/").reverse();
    let real = "";
    for (let name; (name = waiting.pop()) !== undefined;) {
      if (name === "" || name === ".") continue;
      const next = name === ".." ? real.slice(0, Math.max(0, real.lastIndexOf("/"))) : `${real}/${name}`;
      if (name === ".." || folders.has(next) || typeOf(next, false) !== LINK) {
        folders.add((real = next));
        continue;
      }
      const target = native.readlink(next.slice(1));
      if (target[0] === "/") real = "";
      waiting.push(...target.split("/").reverse());
    }
    return real || "/";
  });
}
