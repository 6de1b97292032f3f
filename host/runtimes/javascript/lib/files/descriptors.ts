// The synchronous functions of `fs` that read and write.

import { concat, fromBytes, toBytes } from "../internal/bytes";
import { aborted, coded, systemError, wrongType } from "../internal/errors";
import { at, readAll, typeOf } from "./paths";

import constants = require("./constants");

const { O_APPEND, O_CREAT, O_DIRECTORY, O_EXCL, O_NOFOLLOW, O_RDWR, O_TRUNC, O_WRONLY } = constants;
const CHUNK = 1 << 20;

interface OpenFile {
  /** From the root. */
  path: string;
  position: number;
  appends: boolean;
}

const open = new Map<number, OpenFile>(
  ["stdin", "stdout", "stderr"].map((name, fd) => [fd, { path: `dev/${name}`, position: 0, appends: true }]),
);

// What the parent has passed on is opened when it is first used.
const inherited = new Set(native.descriptors().filter((number) => number > 2));
const handles = new Map<number, number>();
const handle = (fd: number) => handles.get(fd) ?? fd;

const optionsOf = (given: any): Options => (typeof given === "string" ? { encoding: given } : (given ?? {}));
const modeOf = (given: string | number): number => (typeof given === "string" ? parseInt(given, 8) : given);
const positionOf = (given: unknown) => (given == null || Number(given) < 0 ? undefined : Number(given));

function on<T>(syscall: string, fd: number, action: (file: OpenFile) => T): T {
  if (typeof fd !== "number") throw wrongType("fd", "of type number", fd);
  try {
    if (inherited.delete(fd)) {
      handles.set(fd, native.open(`dev/fd/${fd}`, true, 0, 3));
      open.set(fd, { path: `dev/fd/${fd}`, position: 0, appends: true });
    }
    if (!open.has(fd)) throw "bad-descriptor";
    return action(open.get(fd)!);
  } catch (thrown) {
    throw systemError(thrown, syscall);
  }
}

function flagsOf(given: string | number): number {
  if (typeof given === "number") return given;
  if (!/^[sx]?[rwa][sx]?\+?$/.test(given))
    throw coded("ERR_INVALID_ARG_VALUE", `The argument 'flags' is invalid. Received '${given}'`, TypeError);
  const has = (letter: string, flags: number) => (given.includes(letter) ? flags : 0);
  const access = has("+", O_RDWR) || (given.includes("r") ? 0 : O_WRONLY);
  return access | has("w", O_CREAT | O_TRUNC) | has("a", O_CREAT | O_APPEND) | has("x", O_EXCL);
}

function openSync(given: unknown, how?: string | number | null, mode?: string | number | null): number {
  const flags = flagsOf(how ?? "r");
  const bit = (flag: number, value: number) => (flags & flag ? value : 0);
  return at("open", given, (path) => {
    const needsMode = mode != null && flags & O_CREAT && typeOf(`/${path}`) === undefined;
    const wasiFlags = bit(O_CREAT, 1) | bit(O_DIRECTORY, 2) | bit(O_EXCL, 4) | bit(O_TRUNC, 8);
    const fd = native.open(path, !(flags & O_NOFOLLOW), wasiFlags, bit(O_RDWR, 3) || bit(O_WRONLY, 2) || 1);
    open.set(fd, { path, position: 0, appends: (flags & O_APPEND) !== 0 });
    if (needsMode) native.setMode(`/${path}`, modeOf(mode) & ~0o022);
    return fd;
  });
}

function closeSync(fd: number): void {
  on("close", fd, () => {
    native.close(handle(fd));
    if (fd < 3 || handles.delete(fd)) native.release(fd);
    open.delete(fd);
  });
}

function read(fd: number, length: number, position?: number): Uint8Array {
  return on("read", fd, (file) => {
    const bytes = fd === 0 ? native.readStdin(length) : native.read(handle(fd), length, position ?? file.position);
    if (position === undefined) file.position += bytes.length;
    return bytes;
  });
}

function write(fd: number, bytes: Uint8Array, position?: number): number {
  return on("write", fd, (file) => {
    if (fd === 1 || fd === 2) native.print(fd, bytes);
    else native.write(handle(fd), bytes, file.appends ? undefined : (position ?? file.position));
    if (position === undefined) file.position += bytes.length;
    return bytes.length;
  });
}

/** The part of `buffer` and the position in the file, from either form of arguments. */
function span(buffer: unknown, rest: any[]): [Uint8Array, number | undefined] {
  const { offset, length, position } =
    rest[0] && typeof rest[0] === "object" ? rest[0] : { offset: rest[0], length: rest[1], position: rest[2] };
  const whole = toBytes(buffer, undefined, "buffer").subarray(offset ?? 0);
  if (length > whole.length)
    throw coded(
      "ERR_OUT_OF_RANGE",
      `The value of "length" is out of range. It must be <= ${whole.length}. Received ${length}`,
      RangeError,
    );
  return [whole.subarray(0, length ?? undefined), positionOf(position)];
}

function readSync(fd: number, buffer: unknown, ...rest: unknown[]): number {
  const [target, position] = span(buffer, rest);
  let filled = 0;
  // The host reads a chunk at a time, while scripts count on one call for a whole file.
  for (let last = CHUNK; last === CHUNK && filled < target.length; filled += last) {
    const bytes = read(
      fd,
      Math.min(CHUNK, target.length - filled),
      position === undefined ? undefined : position + filled,
    );
    target.set(bytes, filled);
    last = bytes.length;
  }
  return filled;
}

function writeSync(fd: number, data: unknown, ...rest: any[]): number {
  return typeof data === "string"
    ? write(fd, toBytes(data, rest[1]), positionOf(rest[0]))
    : write(fd, ...span(data, rest));
}

/** Runs `action` on a descriptor, a `FileHandle`, or a path that is opened for it. */
function using<T>(file: any, flags: string, mode: number | undefined, action: (fd: number) => T): T {
  if (typeof (file?.fd ?? file) === "number") return action(file.fd ?? file);
  const fd = openSync(file, flags, mode);
  try {
    return action(fd);
  } finally {
    closeSync(fd);
  }
}

function readFileSync(file: unknown, options?: unknown): any {
  const { flag = "r", encoding, signal } = optionsOf(options);
  if (signal?.aborted) throw aborted(signal);
  return fromBytes(
    using(file, flag, undefined, (fd) => readAll(() => read(fd, CHUNK >> 2))),
    encoding,
  );
}

function writeFileSync(file: unknown, data: unknown, options?: unknown): void {
  const { flag = "w", encoding, mode, signal } = optionsOf(options);
  if (signal?.aborted) throw aborted(signal);
  const bytes = toBytes(data, encoding);
  using(file, flag, mode, (fd) => write(fd, bytes));
}

function fstatSync(fd: number, options?: Options): unknown {
  const { statsOf } = require("./stats");
  if (fd > 2) return on("fstat", fd, ({ path }) => statsOf(path, true, options, native.fstat(handle(fd))));
  return statsOf(open.get(fd)?.path, true, options, [native.isTerminal(fd) ? 2 : 4, 0, 1, 0, 0, 0]);
}

const ftruncateSync = (fd: number, size = 0) => on("ftruncate", fd, () => native.truncate(fd, size));
const fsyncSync = (fd: number) => on("fsync", fd, () => void (fd > 2 && native.sync(fd)));

/** A new descriptor of the host's for `fd`. */
const share = (fd: number): number =>
  on("spawn", fd, (file) => (native.fstat(handle(fd)), native.shareExamined(file.appends ? undefined : file.position)));

/** Moves on to where a child has left a shared file. */
function catchUp(fd: number): void {
  const file = open.get(fd);
  if (file) file.position = (native.fstat(handle(fd)), native.positionOfExamined(file.position)) ?? file.position;
}

function readvSync(fd: number, buffers: Uint8Array[], position?: number | null): number {
  return buffers.reduce(
    (total, buffer) => total + readSync(fd, buffer, { position: position == null ? null : position + total }),
    0,
  );
}

export = {
  readvSync,
  writevSync: (fd: number, buffers: Uint8Array[], position?: number) =>
    write(fd, concat(buffers.map((buffer) => toBytes(buffer))), positionOf(position)),
  helpers: {
    share,
    catchUp,
    optionsOf,
    modeOf,
    using,
    read,
    write,
    pathOf: (fd: number) => on("fstat", fd, ({ path }) => `/${path}`),
  },
  openSync,
  closeSync,
  readSync,
  writeSync,
  readFileSync,
  writeFileSync,
  fstatSync,
  ftruncateSync,
  fsyncSync,
  fdatasyncSync: fsyncSync,
  appendFileSync: (file: unknown, data: unknown, options?: unknown) =>
    writeFileSync(file, data, { flag: "a", ...optionsOf(options) }),
  truncateSync: (file: unknown, size?: number) => using(file, "r+", undefined, (fd) => ftruncateSync(fd, size)),
};
