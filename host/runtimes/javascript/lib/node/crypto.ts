// Hashes and randomness.

import { fromBytes, toBytes } from "../internal/bytes";
import { coded, unavailable } from "../internal/errors";
import { lazy } from "../internal/lazy";
import { defer } from "../internal/loop";

const HASHES = ["md5", "sha1", "sha224", "sha256", "sha384", "sha512"];
const MISSING = `createCipheriv createDecipheriv createECDH createPrivateKey createPublicKey createSecretKey createSign
  createVerify generateKeyPair generateKeyPairSync hkdf hkdfSync KeyObject privateDecrypt publicEncrypt scrypt scryptSync
  pbkdf2 pbkdf2Sync sign verify X509Certificate`;

function hasher(algorithm: string): Hasher {
  const found = native.hasher(
    String(algorithm)
      .toLowerCase()
      .replace(/^rsa|-/g, ""),
  );
  if (!found) throw new Error(`Digest method not supported: the sandbox has ${HASHES.join(", ")}`);
  return found;
}

/** Node's are also streams. These become one when they are first used as such, as `stream` takes time to load. */
class Hash {
  #state: Hasher | undefined;
  #outer?: Hasher;

  constructor(state: Hasher, outer?: Hasher) {
    [this.#state, this.#outer] = [state, outer];
  }

  get #open(): Hasher {
    if (!this.#state) throw coded("ERR_CRYPTO_HASH_FINALIZED", "Digest already called");
    return this.#state;
  }

  update(data: unknown, encoding?: string): this {
    this.#open.update(toBytes(data, encoding === "buffer" ? undefined : encoding));
    return this;
  }

  copy(): Hash {
    return new Hash(this.#open.copy(), this.#outer?.copy());
  }

  digest(encoding?: string): any {
    const inner = this.#open.digest();
    this.#state = undefined;
    this.#outer?.update(inner);
    return fromBytes(this.#outer?.digest() ?? inner, encoding);
  }
}

for (const name of ["on", "once", "pipe", "write", "end", "read", "setEncoding"]) {
  (Hash.prototype as Options)[name] = function (this: Hash, ...args: unknown[]) {
    const { Transform } = require("stream");
    const { update, digest, copy } = Hash.prototype;
    const rest = this.copy();
    Object.assign(Object.setPrototypeOf(this, Transform.prototype), {
      update: (...given: [unknown]) => (update.apply(rest, given), this),
    });
    Object.assign(this, { digest: digest.bind(rest), copy: copy.bind(rest) });
    Transform.call(this, {
      transform: (chunk: Buffer, _: unknown, done: Callback) => (rest.update(chunk), done()),
      flush: (done: Callback) => done(null, rest.copy().digest()),
    });
    return (this as Options)[name](...args);
  };
}

const createHash = (algorithm: string) => new Hash(hasher(algorithm));

function createHmac(algorithm: string, secret: unknown): Hash {
  const block = new Uint8Array(hasher(algorithm).digest().length > 32 ? 128 : 64);
  const key = toBytes(secret, undefined, "key");
  block.set(key.length > block.length ? createHash(algorithm).update(key).digest() : key);
  const [inner, outer] = [0x36, 0x5c].map((pad) => {
    const state = hasher(algorithm);
    state.update(block.map((byte) => byte ^ pad));
    return state;
  });
  return new Hash(inner, outer);
}

function randomFillSync<T extends ArrayBufferView>(target: T, offset = 0, size?: number): T {
  const bytes = toBytes(target).subarray(offset, size === undefined ? undefined : offset + size);
  for (let at = 0; at < bytes.length; at += 1 << 16) bytes.set(native.random(Math.min(1 << 16, bytes.length - at)), at);
  return target;
}

function randomInt(...bounds: number[]): number {
  const [min, max] = bounds.length > 1 ? bounds : [0, bounds[0]];
  const range = max - min;
  if (!Number.isSafeInteger(min) || !Number.isSafeInteger(max) || range < 1 || range >= 2 ** 48) {
    throw coded("ERR_OUT_OF_RANGE", `The value of "max" is out of range. Received ${max}`, RangeError);
  }
  // Drawing again above the last whole multiple keeps all results equally likely.
  for (;;) {
    const drawn = native.random(6).reduce((sum, byte) => sum * 256 + byte, 0);
    if (drawn < 2 ** 48 - (2 ** 48 % range)) return min + (drawn % range);
  }
}

function randomUUID(): string {
  const bytes = native.random(16);
  bytes[6] = (bytes[6] & 0x0f) | 0x40;
  bytes[8] = (bytes[8] & 0x3f) | 0x80;
  return fromBytes(bytes, "hex").replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

function timingSafeEqual(first: unknown, second: unknown): boolean {
  const [a, b] = [toBytes(first), toBytes(second)];
  if (a.length !== b.length)
    throw coded("ERR_CRYPTO_TIMING_SAFE_EQUAL_LENGTH", "Input buffers must have the same byte length", RangeError);
  return a.reduce((differences, byte, at) => differences | (byte ^ b[at]), 0) === 0;
}

/** Gives the result to the last argument instead, if that is a function. */
function optionallyAsync(work: Callback): Callback {
  return (...args) => {
    const done = typeof args.at(-1) === "function" ? args.pop() : undefined;
    const result = work(...args);
    return done ? defer(() => done(null, result)) : result;
  };
}

const crypto = {
  ...Object.fromEntries(MISSING.split(/\s+/).map((name) => [name, unavailable(`crypto.${name}`)])),
  Hash,
  createHash,
  createHmac,
  randomFillSync,
  randomUUID,
  timingSafeEqual,
  hash: (algorithm: string, data: unknown, encoding = "hex") => createHash(algorithm).update(data).digest(encoding),
  getHashes: () => [...HASHES],
  getRandomValues: (target: ArrayBufferView) => randomFillSync(target),
  randomBytes: optionallyAsync((size: number) => fromBytes(randomFillSync(new Uint8Array(size)))),
  randomFill: optionallyAsync(randomFillSync),
  randomInt: optionallyAsync(randomInt),
};
lazy(crypto, { webcrypto: () => require("../web/crypto"), subtle: () => require("../web/crypto").subtle });

export = crypto;
