// What `stat` and `readdir` give.

import { DEVICE, FILE, FOLDER, LINK } from "./paths";

const MODES: Record<number, number> = { [DEVICE]: 0o20000, [FOLDER]: 0o40000, [LINK]: 0o120000, [FILE]: 0o100000 };

class Typed {
  #type: number;

  constructor(type: number) {
    this.#type = type;
  }

  isFile(): boolean {
    return this.#type === FILE;
  }
  isDirectory(): boolean {
    return this.#type === FOLDER;
  }
  isSymbolicLink(): boolean {
    return this.#type === LINK;
  }
  isCharacterDevice(): boolean {
    return this.#type === DEVICE;
  }
  isBlockDevice(): boolean {
    return this.#type === 1;
  }
  isFIFO(): boolean {
    return this.#type === 4;
  }
  isSocket(): boolean {
    return this.#type === 7;
  }
}

export class Dirent extends Typed {
  path: string;

  constructor(
    public name: string,
    type: number,
    public parentPath: string,
  ) {
    super(type);
    this.path = parentPath;
  }
}

export class Stats extends Typed {
  [field: string]: any;

  constructor(
    [type, size, nlink, atimeMs, mtimeMs, ctimeMs]: RawStat,
    permissions: number,
    ino: number,
    bigint = false,
  ) {
    super(type);
    const numbers = {
      dev: 1,
      mode: MODES[type] | permissions,
      nlink,
      uid: 1000,
      gid: 1000,
      rdev: 0,
      blksize: 4096,
      ino,
      size,
      blocks: Math.ceil(size / 512),
      atimeMs,
      mtimeMs,
      ctimeMs,
      birthtimeMs: ctimeMs,
    };
    Object.assign(this, numbers);
    for (const [name, value] of bigint ? Object.entries(numbers) : []) {
      this[name] = BigInt(Math.floor(value));
      if (name.endsWith("Ms")) this[name.replace("Ms", "Ns")] = BigInt(Math.round(value * 1000)) * 1000n;
    }
  }

  get atime(): Date {
    return new Date(Math.round(Number(this.atimeMs)));
  }
  get mtime(): Date {
    return new Date(Math.round(Number(this.mtimeMs)));
  }
  get ctime(): Date {
    return new Date(Math.round(Number(this.ctimeMs)));
  }
  get birthtime(): Date {
    return this.ctime;
  }
}

/** Of a rooted path. `raw` is that of an open file, whose path may be gone. */
export function statsOf(path: string, follow: boolean, options?: Options, raw = native.stat(path, follow)): Stats {
  try {
    return new Stats(
      raw,
      raw[0] === LINK ? 0o777 : native.getMode(`/${path}`),
      native.identity(path, follow),
      options?.bigint,
    );
  } catch {
    return new Stats(raw, 0o600, 0, options?.bigint);
  }
}
