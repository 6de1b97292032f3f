// Errors with Node's codes and wording, on which scripts branch.

/** By the name of WASI's error code. */
const SYSTEM: Record<string, [code: string, errno: number, text: string]> = {
  access: ["EACCES", 13, "permission denied"],
  "bad-descriptor": ["EBADF", 9, "bad file descriptor"],
  busy: ["EBUSY", 16, "resource busy or locked"],
  "cross-device": ["EXDEV", 18, "cross-device link not permitted"],
  exist: ["EEXIST", 17, "file already exists"],
  "file-too-large": ["EFBIG", 27, "file too large"],
  "insufficient-space": ["ENOSPC", 28, "no space left on device"],
  invalid: ["EINVAL", 22, "invalid argument"],
  io: ["EIO", 5, "i/o error"],
  "is-directory": ["EISDIR", 21, "illegal operation on a directory"],
  loop: ["ELOOP", 40, "too many symbolic links encountered"],
  "name-too-long": ["ENAMETOOLONG", 36, "name too long"],
  "no-entry": ["ENOENT", 2, "no such file or directory"],
  "not-directory": ["ENOTDIR", 20, "not a directory"],
  "not-empty": ["ENOTEMPTY", 39, "directory not empty"],
  "not-permitted": ["EPERM", 1, "operation not permitted"],
  pipe: ["EPIPE", 32, "broken pipe"],
  "read-only": ["EROFS", 30, "read-only file system"],
  unsupported: ["ENOTSUP", 95, "operation not supported on socket"],
};

export const systemErrorName = (errno: number) =>
  Object.values(SYSTEM).find(([, number]) => number === -errno)?.[0] ?? `Unknown system error ${errno}`;

export const errnos = (): Record<string, number> =>
  Object.fromEntries(Object.values(SYSTEM).map(([code, errno]) => [code, errno]));

export function coded(code: string, message: string, Kind: ErrorConstructor = Error): Error & Options {
  return Object.assign(new Kind(message), { code });
}

export function wrongType(name: string, expected: string, value: unknown): Error {
  const received =
    value == null
      ? value
      : typeof value === "object"
        ? `an instance of ${value.constructor?.name}`
        : `type ${typeof value} (${require("util").inspect(value)})`;
  return coded("ERR_INVALID_ARG_TYPE", `The "${name}" argument must be ${expected}. Received ${received}`, TypeError);
}

export function checkFunction(value: unknown, name = "callback"): void {
  if (typeof value !== "function") throw wrongType(name, "of type function", value);
}

/** Node's error for what a native file function threw. */
export function systemError(thrown: unknown, syscall: string, path?: string, dest?: string): Error {
  const name = Array.isArray(thrown) ? (thrown[0] === "not-found" ? "no-entry" : "access") : thrown;
  if (typeof name !== "string") return name as Error;
  const [code, errno, text] = SYSTEM[name] ?? SYSTEM.io;
  const paths = (path === undefined ? "" : ` '${path}'`) + (dest === undefined ? "" : ` -> '${dest}'`);
  const error = Object.assign(new Error(`${code}: ${text}, ${syscall}${paths}`), { errno: -errno, code, syscall });
  return Object.assign(error, path !== undefined && { path }, dest !== undefined && { dest });
}

/** The error for a `failure` of the host, whose message names any flag that would help. */
export function hostError(thrown: unknown, codes: Record<string, string> = {}): Error & Options {
  if (!Array.isArray(thrown)) return thrown as Error;
  return coded(codes[thrown[0]] ?? (thrown[0] === "refused" ? "EACCES" : "EIO"), thrown[1]);
}

/** A function or class that scripts may import, and that fails once it is used. */
export function unavailable(name: string, remedy = ""): Callback {
  return function () {
    throw coded("ERR_FEATURE_UNAVAILABLE_ON_PLATFORM", `${name} is not available in the sandbox${remedy}`);
  };
}

export function aborted(signal: AbortSignal): Error {
  const error = new Error("The operation was aborted", { cause: signal.reason });
  return Object.assign(error, { code: "ABORT_ERR", name: "AbortError" });
}
