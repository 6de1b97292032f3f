const { exec, fork, spawn, spawnSync } = require("child_process");
const { once } = require("events");
const fs = require("fs");
const readline = require("readline");

const node = (code, options) => spawn("node", ["-e", code], options);

async function main() {
  const echo = node("process.stdin.on('data', (text) => process.stdout.write(String(text).toUpperCase()))");
  const lines = readline.createInterface({ input: echo.stdout })[Symbol.asyncIterator]();
  for (const word of ["a", "b"]) {
    echo.stdin.write(`${word}\n`);
    console.log((await lines.next()).value);
  }
  echo.stdin.end();
  console.log(await once(echo, "close"));

  const spinning = node("for (;;);");
  setTimeout(() => console.log(spinning.kill()), 50);
  console.log(await once(spinning, "exit"));
  console.log(await once(node("for (;;);", { timeout: 50, killSignal: "SIGKILL" }), "close"));

  const late = spawnSync("sleep", ["50"], { timeout: 50 });
  console.log(late.status, late.signal, late.error.code);
  console.log(spawnSync("yes", { maxBuffer: 1000 }).error.code);
  console.log(await new Promise((resolve) => exec("yes", { maxBuffer: 4 }, (error, out) => resolve([error.code, out]))));

  const big = spawn("wc", ["-c"]);
  big.stdin.end(Buffer.alloc(500000));
  console.log(String((await once(big.stdout, "data"))[0]).trim());
  console.log(String(spawnSync("sh", ["-c", "echo three >&3"], { stdio: [0, 1, 2, "pipe"] }).output[3]).trim());

  const log = fs.openSync("log", "w");
  fs.writeSync(log, "1 ");
  spawnSync("printf", ["2 "], { stdio: ["ignore", log] });
  fs.writeSync(log, "3");
  console.log(fs.readFileSync("log", "utf8"));

  fs.writeFileSync("worker.js", "process.once('message', (n) => process.send({ twice: n * 2 }))");
  const worker = fork("worker.js");
  worker.send(21);
  console.log((await once(worker, "message"))[0]);
  console.log(await once(worker, "close"));

  process.env.TZ = "America/New_York";
  console.log(new Date(1700000000e3).getHours(), new Date(2024, 6, 1).toISOString());
  console.log(Buffer.from("ab").equals(new Uint8Array([97, 98])), Buffer.from("ab").indexOf(new Uint8Array([98])));
}

main();
