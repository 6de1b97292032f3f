const { exec, execFile, execFileSync, execSync, spawn, spawnSync } = require("child_process");
const { once } = require("events");
const fs = require("fs");
const { promisify } = require("util");

console.log(execSync("echo a b | tr a-z A-Z"), execFileSync("sort", { input: "b\na\n", encoding: "utf8" }));
fs.mkdirSync("sub");
process.env.NUMBER = 5;
console.log(execSync('basename "$PWD"; echo "$NUMBER"', { cwd: "sub" }).toString(), typeof process.env.NUMBER);
const { status, stdout, stderr } = spawnSync(process.execPath, ["-e", "console.error(process.argv[1]); process.exit(3)", "x y"]);
console.log(status, stdout, stderr);
console.log(spawnSync("no-such-program").error.code, spawnSync("sh", ["-c", "echo direct"], { stdio: "inherit" }).stdout);
try {
  execSync("echo out; echo why >&2; exit 4", { stdio: "pipe", encoding: "utf8" });
} catch (error) {
  console.log(error.status, error.stdout, error.message);
}
spawnSync("echo", ["to a file"], { stdio: ["ignore", fs.openSync("log", "w"), "ignore"] });
console.log(fs.readFileSync("log", "utf8"));

(async () => {
  console.log(await promisify(exec)("echo out; echo err >&2"));
  console.log(await promisify(execFile)("sh", ["-c", "exit 2"]).catch((error) => [error.code, error.cmd]));
  const [first, second] = [spawn("printf", ["b\\na\\n"]), spawn("sort")];
  first.stdout.pipe(second.stdin);
  second.stdout.setEncoding("utf8").on("data", (text) => console.log([text]));
  console.log(await once(second, "close"));
  const cat = spawn("cat", { stdio: ["pipe", "inherit", "inherit"] });
  cat.stdin.write("early, ");
  setTimeout(() => cat.stdin.end("late\n"), 5);
  await once(cat, "close");
  console.log((await once(spawn("no-such-program"), "error"))[0].code);
})();
