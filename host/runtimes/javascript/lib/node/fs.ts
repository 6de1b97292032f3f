import { checkFunction, unavailable } from "../internal/errors";
import { lazy } from "../internal/lazy";
import { defer } from "../internal/loop";

import constants = require("../files/constants");
import sync = require("../files/sync");

const PROMISIFIED = Symbol.for("nodejs.util.promisify.custom");
const streams = (): typeof import("../files/streams") => require("../files/streams");

function withCallback(work: Callback, passesBuffer: boolean): Callback {
  return (...args) => {
    const done = args.pop();
    checkFunction(done, "cb");
    try {
      const result = work(...args);
      defer(() =>
        passesBuffer ? done(null, result, args[1]) : result === undefined ? done(null) : done(null, result),
      );
    } catch (error) {
      if (error instanceof TypeError) throw error;
      defer(() => done(error));
    }
  };
}

const fs: Options = {
  ...sync,
  constants,
  createReadStream: (path: unknown, options?: unknown) => new (streams().ReadStream)(path, options),
  createWriteStream: (path: unknown, options?: unknown) => new (streams().WriteStream)(path, options),
};
for (const name in sync) fs[name.slice(0, -4)] = withCallback(sync[name], /^(read|write)v?Sync$/.test(name));
for (const name of ["F_OK", "R_OK", "W_OK", "X_OK"] as const) fs[name] = constants[name];
for (const name of ["chown", "chownSync", "statfs", "statfsSync", "watch", "watchFile"])
  fs[name] = unavailable(`fs.${name}`);

fs.globSync = (...args: unknown[]) => require("../files/glob").globSync(...args);
fs.glob = withCallback(fs.globSync, false);

// It makes a buffer if it is given none.
const read = fs.read;
fs.read = (fd: number, ...rest: any[]) => {
  const options = rest.length > 1 ? rest[0] : {};
  if (ArrayBuffer.isView(rest[0]) || rest.length > 2) return read(fd, ...rest);
  return read(fd, options?.buffer ?? Buffer.alloc(16384), options ?? {}, rest.at(-1));
};

const close = fs.close;
fs.close = (fd: number, done = () => {}) => close(fd, done);
fs.exists = (path: unknown, done: Callback) => defer(done.bind(null, sync.existsSync(path)));
fs.exists[PROMISIFIED] = async (path: unknown) => sync.existsSync(path);
fs.read[PROMISIFIED] = async (...args: unknown[]) => ({ bytesRead: sync.readSync(...args), buffer: args[1] });
fs.write[PROMISIFIED] = async (...args: unknown[]) => ({ bytesWritten: sync.writeSync(...args), buffer: args[1] });
fs.realpath.native = fs.realpath;

lazy(fs, {
  promises: () => require("fs/promises"),
  Dirent: () => require("../files/stats").Dirent,
  Stats: () => require("../files/stats").Stats,
  ReadStream: () => streams().ReadStream,
  WriteStream: () => streams().WriteStream,
});

export = fs;
