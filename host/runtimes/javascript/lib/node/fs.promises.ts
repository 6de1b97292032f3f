import { unavailable } from "../internal/errors";
import { deferred } from "../internal/loop";

import constants = require("../files/constants");
import sync = require("../files/sync");

const BY_PATH = `access appendFile chmod copyFile cp link lstat lutimes mkdir mkdtemp opendir readdir readFile readlink
  realpath rename rm rmdir stat symlink truncate unlink utimes`;

async function writeFile(file: unknown, data: any, options?: any): Promise<void> {
  if (
    typeof data === "object" &&
    !ArrayBuffer.isView(data) &&
    (data?.[Symbol.asyncIterator] || data?.[Symbol.iterator])
  ) {
    data = await require("stream/consumers").buffer(data);
  }
  return deferred(() => sync.writeFileSync(file, data, options));
}

class FileHandle {
  constructor(public fd: number) {}

  read(first?: any, ...rest: unknown[]): Promise<object> {
    const [buffer, args] = ArrayBuffer.isView(first) ? [first, rest] : [first?.buffer ?? Buffer.alloc(16384), [first]];
    return deferred(() => ({ bytesRead: sync.readSync(this.fd, buffer, ...args), buffer }));
  }

  write(buffer: unknown, ...rest: unknown[]): Promise<object> {
    return deferred(() => ({ bytesWritten: sync.writeSync(this.fd, buffer, ...rest), buffer }));
  }

  readv(buffers: unknown, position?: number): Promise<object> {
    return deferred(() => ({ bytesRead: sync.readvSync(this.fd, buffers, position), buffers }));
  }

  writev(buffers: unknown, position?: number): Promise<object> {
    return deferred(() => ({ bytesWritten: sync.writevSync(this.fd, buffers, position), buffers }));
  }

  writeFile(data: unknown, options?: unknown): Promise<void> {
    return writeFile(this.fd, data, options);
  }

  createReadStream(options?: object): unknown {
    return require("fs").createReadStream(undefined, { ...options, fd: this });
  }

  createWriteStream(options?: object): unknown {
    return require("fs").createWriteStream(undefined, { ...options, fd: this });
  }

  readLines(options?: object): unknown {
    return require("readline").createInterface({ input: this.createReadStream(options) });
  }

  close(): Promise<void> {
    return deferred(() => {
      if (this.fd >= 0) sync.closeSync(this.fd);
      this.fd = -1;
    });
  }
}

for (const name of ["readFile", "appendFile", "stat", "chmod", "truncate", "utimes", "sync", "datasync"]) {
  const work = sync[`f${name}Sync`] ?? sync[`${name}Sync`];
  (FileHandle.prototype as Options)[name] = function (this: FileHandle, ...args: unknown[]) {
    return deferred(() => work(this.fd, ...args));
  };
}

const promises: Options = {
  constants,
  writeFile,
  async *glob(...args: unknown[]) {
    yield* require("fs").globSync(...args);
  },
  open: (...args: unknown[]) => deferred(() => new FileHandle(sync.openSync(...args))),
};
for (const name of BY_PATH.split(/\s+/))
  promises[name] = (...args: unknown[]) => deferred(() => sync[`${name}Sync`](...args));
for (const name of ["chown", "statfs", "watch"]) promises[name] = unavailable(`fs.promises.${name}`);

export = promises;
