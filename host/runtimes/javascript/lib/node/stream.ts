// readable-stream, which is Node's own module less its bridges to web streams.

const stream = require("readable-stream/lib/stream");

stream.Readable.fromWeb = (source: AsyncIterable<unknown>, options?: object) =>
  stream.Readable.from(source, { objectMode: false, ...options });
stream.Readable.toWeb = (source: AsyncIterable<unknown>) => require("../web/streams").ReadableStream.from(source);

export = stream;
