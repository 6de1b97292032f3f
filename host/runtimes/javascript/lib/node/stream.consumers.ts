import { concat, fromBytes, toBytes } from "../internal/bytes";

type Source = AsyncIterable<unknown>;

const bytes = async (source: Source) => concat((await Array.fromAsync(source)).map((chunk) => toBytes(chunk)));
const text = async (source: Source) => new TextDecoder().decode(await bytes(source));

export = {
  text,
  arrayBuffer: async (source: Source) => (await bytes(source)).buffer,
  blob: async (source: Source) => new Blob([await bytes(source)]),
  buffer: async (source: Source) => fromBytes(await bytes(source)),
  json: async (source: Source) => JSON.parse(await text(source)),
};
