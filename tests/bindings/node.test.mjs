// Runs where installed.py has installed the tarball.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { promisify } from "node:util";
import { Worker } from "node:worker_threads";
import { CallFailedError, Host, InvalidError, NotFoundError, RefusedError } from "wasm-skill";

const { SKILLS } = process.env;
const host = new Host({ skills: [SKILLS] });

async function open(options) {
  const session = await host.session(fs.mkdtempSync("work-"), options);
  const at = (name) => path.join(session.workspace, name);
  return { session, at, again: (others) => host.session(session.workspace, others) };
}

test("a PDF is written, undone and redone", async () => {
  const { session, at } = await open();
  assert.ok((await session.catalog()).skills.some(({ name }) => name === "convert-to-pdf"));
  assert.ok((await session.activate("convert-to-pdf")).functions.some(({ name }) => name === "convert"));
  const outcome = await session.call("convert-to-pdf", "convert", { content: "Hi 你好", filename: "a.pdf" });
  assert.deepEqual([outcome.value.pages, outcome.changes], [1, [{ path: at("a.pdf"), kind: "created" }]]);
  assert.equal((await session.checkpoints())[0].id, outcome.id);
  await session.undo();
  assert.ok(!fs.existsSync(at("a.pdf")));
  await session.redo();
  assert.match(fs.readFileSync(at("a.pdf"), "latin1"), /^%PDF/);
});

test("a script is refused a file until it is granted", async () => {
  const { session, at, again } = await open();
  fs.writeFileSync(at(".env"), "private");
  const refused = await session.exec("demo", "show.py", [".env"]);
  assert.deepEqual([refused.ok, refused.stdout], [false, "ran\n"]);
  const granted = await again({ grants: { needs: refused.refusals[0].needs } });
  assert.equal((await granted.exec("demo", "show.py", [".env"])).stdout, "ran\nprivate\n");
});

test("a preview changes nothing until it is applied, and a run is undone as one", async () => {
  const { session: preview, at, again } = await open({ dryRun: true });
  await preview.shell("cat > a.txt", { stdin: Buffer.from("one\n") });
  assert.match((await preview.changes())[0].text, /\+one/);
  assert.ok(!fs.existsSync(at("a.txt")));
  await preview.apply();
  assert.equal(fs.readFileSync(at("a.txt"), "utf8"), "one\n");
  const session = await again();
  await session.run("two files", () => Promise.all([session.shell("touch b"), session.shell("touch c")]));
  assert.equal((await session.undo()).restored.length, 2);
});

test("the approver decides, the listener hears, and a stored grant holds until it is revoked", async () => {
  const [asked, events] = [[], []];
  const region = async (options) => (await (await open(options)).session.exec("needy", "region.sh")).stdout;
  assert.equal(await region({ approve: () => 1 }), "region: \n");
  const approve = async (request) => asked.push(request) && "allow";
  assert.equal(await region({ approve, onEvent: (event) => events.push(event) }), "region: north\n");
  assert.equal(events.at(-1).record.target, "region.sh");
  await assert.rejects(region({ approve: () => JSON.parse("") }), SyntaxError);

  const { session } = await open();
  assert.deepEqual(await session.missingGrants("needy"), asked[0].needs);
  await session.grant("needy", { env: ["DEMO_REGION"] });
  assert.equal(await region(), "region: north\n");
  assert.ok(await session.revoke("needy"));
  assert.equal(await region(), "region: \n");
});

test("a custom tool may call the session or fail", async () => {
  const { session } = await open();
  const run = async ({ command }) => (await session.shell(command)).stdout;
  const tools = await session.tools([{ name: "inner", description: "Echoes.", inputSchema: { type: "object" }, run }]);
  assert.equal((await tools.call("inner", { command: "echo hi" })).text, "hi\n");
  assert.ok((await tools.call("inner", {})).isError);
});

test("a skill is reviewed and installed", async () => {
  const project = fs.mkdtempSync("project-");
  const own = new Host({ project });
  const plan = await own.planInstall(path.join(SKILLS, "needy"), project);
  assert.equal(plan.skills[0].needs[0].value, "DEMO_REGION");
  assert.deepEqual(await plan.commit(), ["needy"]);
  assert.match((await (await own.session(project)).activate("needy")).text, /Run region.sh/);
});

test("errors have types", async () => {
  const { session, again } = await open({ readOnly: true });
  await assert.rejects(session.activate("none"), NotFoundError);
  await assert.rejects(session.call("demo", "divide", { a: NaN, b: 1n }), InvalidError);
  await assert.rejects(again({ limits: { second: 1 } }), /unknown field `second`/);
  await assert.rejects(session.shell("cat", { input: "hi" }), /any of skill, stdin, signal/);
  await assert.rejects(session.shell(Buffer.from("true")), InvalidError);
  await assert.rejects(session.apply(), RefusedError);
  const failed = await session.call("demo", "divide", { a: 1, b: 0 });
  assert.throws(() => failed.value, CallFailedError);
  session.close();
  await assert.rejects(session.catalog(), /closed/);
});

test("a signal rolls a call back", async () => {
  const { session, at } = await open();
  const stop = new AbortController();
  const call = session.shell("echo half > started; sleep 50", { signal: stop.signal });
  while (!fs.existsSync(at("started"))) await setTimeout(10);
  stop.abort();
  await assert.rejects(call, { name: "AbortError" });
  assert.ok(!fs.existsSync(at("started")));
});

test("our traps, V8's traps and Node's children live together", async () => {
  const { session } = await open();
  for (const name of ["wild", "unreachable", "deep"]) {
    assert.equal((await session.exec("demo", `${name}.wasm`)).stop, "trap");
    const { instance } = await WebAssembly.instantiate(fs.readFileSync(path.join(SKILLS, `demo/${name}.wasm`)));
    assert.throws(instance.exports._start, /out of bounds|unreachable|call stack/);
  }
  const native = await open({ grants: { programs: ["perl"] } });
  const versions = await Promise.all([native.session.shell("perl -v"), promisify(execFile)("perl", ["-v"])]);
  assert.equal(versions[0].stdout, versions[1].stdout);
});

test("a worker may be ended in the middle of a call", async () => {
  const { session, at } = await open();
  const code = `new (require("wasm-skill").Host)().session(require("worker_threads").workerData)
    .then((session) => session.shell("echo half > started; sleep 50"))`;
  const worker = new Worker(code, { eval: true, workerData: session.workspace });
  while (!fs.existsSync(at("started"))) await setTimeout(10);
  await worker.terminate();
  while (fs.existsSync(at("started"))) await setTimeout(10);
  assert.equal((await session.shell("echo on")).stdout, "on\n");
});

test("memory stays flat, with calls from several threads", async () => {
  const code = `const { parentPort, workerData } = require("worker_threads");
    const opened = new (require("wasm-skill").Host)({ skills: [process.env.SKILLS] }).session(workerData, { onEvent() {} });
    parentPort.on("message", async (count) => {
      const session = await opened;
      for (let n = 0; n < count; n++) {
        require("assert").equal((await session.call("demo", "divide", { a: 2 * n, b: 2 })).value, n);
      }
      gc();
      parentPort.postMessage(count);
    });`;
  const workers = [1, 2, 3, 4].map(() => new Worker(code, { eval: true, workerData: fs.mkdtempSync("work-") }));
  const kibAfter = async (calls) => {
    workers.forEach((worker) => worker.postMessage(calls / 4));
    await Promise.all(workers.map((worker) => once(worker, "message")));
    return Number(fs.readFileSync("/proc/self/status", "utf8").match(/RssAnon:\s*(\d+)/)[1]);
  };
  const [before, after] = [await kibAfter(6000), await kibAfter(10_000)];
  await Promise.all(workers.map((worker) => worker.terminate()));
  console.log(`10,000 calls: ${after - before} KiB`);
  assert.ok(after - before < 8192);
});
