// For each count on stdin, times that many typed calls.

import { createInterface } from "node:readline";
import { Host } from "wasm-skill";

const session = await new Host({ skills: [process.env.BENCH_SKILL] }).session(".");
for await (const line of createInterface(process.stdin)) {
  const seconds = [];
  let value;
  while (seconds.length < Number(line)) {
    const start = performance.now();
    value = (await session.call("bench", "count", { text: "one two three" })).value;
    seconds.push((performance.now() - start) / 1000);
  }
  console.log(JSON.stringify([seconds, String(value)]));
}
