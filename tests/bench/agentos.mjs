// Times one command in a running agentOS machine, as often as each line of stdin says.
import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { createInterface } from "node:readline";
import { AgentOs } from "@rivet-dev/agentos-core";

const [command, ...files] = process.argv.slice(2);
const machine = await AgentOs.create();
await machine.filesystem.mkdir("/workspace/data");
for (const file of files) await machine.filesystem.writeFile(`/workspace/data/${basename(file)}`, readFileSync(file));
for await (const count of createInterface({ input: process.stdin })) {
  const seconds = [];
  let result;
  while (seconds.length < Number(count)) {
    const start = performance.now();
    result = await machine.process.exec(command, { output: { capture: "all" } });
    seconds.push((performance.now() - start) / 1000);
  }
  console.log(JSON.stringify([seconds, result.stdout]));
}
await machine.dispose();
