// gzip and deflate. The streams give their output once their input has ended.

import { concat, fromBytes, toBytes } from "../internal/bytes";
import { coded, unavailable } from "../internal/errors";
import { deferred } from "../internal/loop";

const constants = {
  Z_NO_FLUSH: 0,
  Z_SYNC_FLUSH: 2,
  Z_FULL_FLUSH: 3,
  Z_FINISH: 4,
  Z_NO_COMPRESSION: 0,
  Z_BEST_SPEED: 1,
  Z_BEST_COMPRESSION: 9,
  Z_DEFAULT_COMPRESSION: -1,
};
const zlib: Options = { ...constants, constants };

function convert(method: string, data: unknown, options?: Options): Buffer {
  const bytes = toBytes(data, undefined, "buffer");
  if (method === "unzip") method = bytes[0] === 0x1f ? "gunzip" : "inflate";
  try {
    return fromBytes(native.compress(method, bytes, options?.level >= 0 ? options!.level : 6));
  } catch (thrown) {
    throw typeof thrown === "string" ? coded("Z_DATA_ERROR", thrown) : thrown;
  }
}

for (const method of ["gzip", "gunzip", "deflate", "inflate", "deflateRaw", "inflateRaw", "unzip"]) {
  zlib[`${method}Sync`] = (data: unknown, options?: Options) => convert(method, data, options);
  zlib[method] = (data: unknown, ...rest: any[]) => {
    const done = rest.pop();
    deferred(() => convert(method, data, rest[0])).then(
      (result) => process.nextTick(done, null, result),
      (error) => process.nextTick(done, error),
    );
  };
  zlib[`create${method[0].toUpperCase()}${method.slice(1)}`] = (options?: Options) => {
    const chunks: Uint8Array[] = [];
    return new (require("stream").Transform)({
      transform: (chunk: Buffer, _: unknown, done: Callback) => (chunks.push(chunk), done()),
      flush: (done: Callback) => zlib[method](concat(chunks), options, done),
    });
  };
}
for (const name of ["brotliCompress", "brotliCompressSync", "brotliDecompress", "brotliDecompressSync"])
  zlib[name] = unavailable(`zlib.${name}`);

export = zlib;
