// Each script in this folder must print what Node prints.
class Point {
  x = 1;
  #hidden = 2;
  get hidden() { return this.#hidden; }
}
const loop = { name: "loop" };
loop.self = loop;
console.log("text", 1, -0, 1e21, 10n, null, undefined, true, Symbol("s"));
// oxlint-disable-next-line no-sparse-arrays
console.log({ a: { b: { c: { d: 1 } } }, "not-a-name": "it's", list: [1, , "x"] }, loop);
console.log(new Point(), Point, () => {}, async function named() {}, Object.create(null));
console.log(new Map([["k", { v: 1 }]]), new Set([1, 2]), new Date(0), /a/g, new Number(3), new WeakSet());
console.log(Array.from({ length: 120 }, (_, i) => i * 7));
console.log(Buffer.from("héllo"), Buffer.alloc(51), new Uint8Array(2));
console.log(Promise.resolve(4), new Promise(() => {}));
console.log(Array.from({ length: 4 }, (_, id) => ({ id, title: `a fairly long title ${id}`, tags: ["x", "y"] })));
console.log("%s has %d items, %i%% %j %o", "list", 2.5, 9.9, { a: 1 }, [1], "more");
console.log("100%", "sure", "\ud800");
console.group("group");
console.info("one\ntwo", { a: 1 });
console.groupEnd();
console.count();
console.count();
console.dir({ a: { b: { c: { d: 1 } } } }, { depth: null });
["unbound"].forEach(console.log);
const error = new RangeError("too far");
console.log(error.stack.split("\n")[0], /\n +at .*console\.js:\d+:\d+/.test(error.stack));
process.stdout.write(Buffer.from("bytes\n"));
