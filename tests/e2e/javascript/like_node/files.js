const fs = require("fs");
const path = require("path");
const readline = require("readline");

function attempt(action) {
  try {
    console.log(action());
  } catch (error) {
    console.log(error.code, error.syscall, error instanceof TypeError || error.message);
  }
}

console.log(path.relative(".", fs.mkdirSync("a/b/c", { recursive: true })), fs.mkdirSync("a/b/", { recursive: true }));
fs.writeFileSync("a/z.txt", "one\r\ntwo\n");
fs.appendFileSync("a/z.txt", Buffer.from("thrée"));
fs.writeFileSync("a/key", "6869", { encoding: "hex", mode: 0o600 });
fs.symlinkSync("./z.txt", "a/link");
fs.chmodSync("a/z.txt", "750");
fs.copyFileSync("a/link", "a/b/copy");
fs.copyFileSync("a/z.txt", "a/link");
fs.utimesSync("a/key", 1, new Date(2500));
console.log(fs.readFileSync("a/key"), fs.readFileSync("a/b/copy", "utf8"), fs.readdirSync("a", { recursive: true }).sort());
console.log(fs.readdirSync("a", { withFileTypes: true }).map((entry) => [entry.name, entry.isFile(), entry.isDirectory()]));
for (const name of ["a/key", "a/link", "a/b/copy"]) {
  const stat = fs.statSync(name);
  console.log(stat.size, stat.mode.toString(8), fs.lstatSync(name).isSymbolicLink(), path.relative(".", fs.realpathSync(name)));
}
console.log(fs.statSync("a/key").mtime, fs.statSync("no", { throwIfNoEntry: false }), fs.existsSync(""), fs.existsSync(null));

const fd = fs.openSync("a/key", "r+");
const buffer = Buffer.alloc(4);
console.log(fs.writeSync(fd, "H"), fs.writeSync(fd, "!", 2), fs.readSync(fd, buffer, 1, 3, null), buffer, fs.fstatSync(fd).size);
fs.closeSync(fd);
attempt(() => fs.closeSync(fd));
attempt(() => fs.readFileSync("missing.txt"));
attempt(() => fs.readFileSync("a"));
attempt(() => fs.readFileSync(undefined));
attempt(() => fs.writeFileSync("a/key", {}));
attempt(() => fs.writeFileSync("a/key", "", { flag: "wx" }));
attempt(() => fs.mkdirSync("a"));
attempt(() => fs.readdirSync("a/key"));
attempt(() => fs.rmdirSync("a"));
attempt(() => fs.renameSync("no", "yes"));
attempt(() => fs.accessSync("a/key", fs.constants.X_OK));
attempt(() => fs.statSync("a/key/below"));

process.chdir("a");
fs.cpSync("b", "d/e", { recursive: true });
fs.rmSync("b", { recursive: true });
fs.rmSync("b", { force: true });
console.log(path.basename(process.cwd()), fs.readdirSync("d/e"), fs.mkdtempSync("tmp-").length);
fs.writeFileSync("large", Buffer.alloc(3_000_001, "xy"));
console.log(fs.readFileSync("large", "latin1").length, fs.readSync(fs.openSync("large"), Buffer.alloc(4_000_000)));

fs.readFile("missing", async (error) => {
  console.log(error.code, error.path);
  const promises = require("fs/promises");
  await promises.writeFile("new", ["a", "b"]);
  const handle = await promises.open("new", "a+");
  await handle.write("c");
  console.log((await handle.stat()).size, await promises.readFile("new", "utf8"), await handle.close());
  console.log(await promises.stat("no").catch((failure) => failure.code));
  for await (const line of readline.createInterface({ input: fs.createReadStream("z.txt") })) console.log([line]);
  await require("stream/promises").pipeline(fs.createReadStream("z.txt", { start: 1, end: 5 }), fs.createWriteStream("part"));
  fs.createReadStream("part").pipe(process.stdout);
});

fs.mkdirSync("there/../and/back", { recursive: true });
console.log(fs.existsSync("and/back"), typeof fs.statSync("and", { bigint: true }).mtimeNs, Buffer.from("a").indexOf(""));
