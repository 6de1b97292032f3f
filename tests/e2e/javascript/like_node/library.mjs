import assert from "node:assert/strict";
import os from "node:os";
import path, { basename, join } from "node:path";
import querystring from "node:querystring";
import { fileURLToPath, parse, pathToFileURL } from "node:url";
import util, { inspect, parseArgs, types } from "node:util";

console.log(join("/a", "../b/", "c.txt"), path.parse("/x/y.tar.gz"), path.relative("/a/b", "/a/c"), path.format({ name: "n", ext: "md" }));
console.log(basename(fileURLToPath(import.meta.url)), fileURLToPath("file:///a%20b/../c%23"), pathToFileURL("/a b/#?é%").href);
const url = new URL("../x y?q=1&r=é#top", "https://me@BÜCHER.example:443/a/b/c");
url.searchParams.append("s", "a b&c");
console.log(url, JSON.stringify(url), URL.canParse("nope"), url instanceof URL);
assert.throws(() => new URL("nope"), { code: "ERR_INVALID_URL" });
assert.throws(() => join(undefined), { code: "ERR_INVALID_ARG_TYPE" });
assert.throws(() => assert.deepEqual(new Map([[1, [2]]]), new Map([[1, [3]]])), { name: "AssertionError" });
console.log(parse("http://h/p?a=1", true).query, querystring.stringify({ a: [1, 2], b: "x y" }));
console.log(parseArgs({ args: ["-v", "--out=x", "in"], options: { v: { type: "boolean", short: "v" }, out: { type: "string" } }, allowPositionals: true }));
// oxlint-disable-next-line no-thenable
console.log(inspect({ a: [1] }, { colors: true, compact: false }), util.format("%s:%d", "a", "3"), types.isPromise({ then() {} }));
console.log(util.isDeepStrictEqual(new Set([{}]), new Set([{}])), structuredClone({ when: new Date(0), seen: new Set([1n]) }));
console.log(JSON.stringify(os.EOL), os.tmpdir()[0], os.homedir()[0], process.platform === os.platform());

const response = new Response(new URLSearchParams({ a: "é" }), { status: 404, headers: [["X-A", "1"], ["x-a", "2"]] });
console.log(response.ok, [...response.headers], await response.clone().text());
for await (const text of response.body.pipeThrough(new TextDecoderStream())) console.log(text);
console.log(await new Blob(["a", new Uint8Array([98])]).slice(1).text());
