// The command lines of `node`, `tsx`, `ts-node` and `bun`.

import { FILE, readAll, typeOf } from "../files/paths";
import { Module, load, requireFor } from "../modules/commonjs";
import { asFileOrFolder } from "../modules/resolve";
import { type Source, prepare } from "../modules/sources";

/** Options whose value may be the next argument. Any other option tunes what is not here, and is passed over. */
const WITH_VALUE =
  `-e --eval -p --print -pe -r --require --import --loader --experimental-loader --input-type --env-file
  --env-file-if-exists -C --conditions --title --disable-warning --tsconfig -P --project --test-name-pattern
  --test-reporter --test-concurrency --test-timeout`.split(/\s+/);

/** They register a compiler for TypeScript, which needs none here. */
const COMPILERS = /^(tsx|ts-node|esbuild-register|@swc-node\/register)(\/|$)/;

export function fail(message: string, status = 1): never {
  console.error(`${native.args[0]}: ${message}`);
  return process.exit(status);
}

const absolute = (path: string) => (path[0] === "/" ? path : `${process.cwd()}/${path}`);

/** The skill's own script that `given` means, by the rules that hold for every interpreter, or else `given`. */
function locate(given: string): string {
  const asked = native.ask("javascript/locate", native.encode(JSON.stringify({ cwd: process.cwd(), given })));
  const path = absolute(native.decode(asked));
  return /\/\.|\/\//.test(path) ? require("path").resolve(path) : path;
}

function start(file: string, source: Source): void {
  if (source.wrapper) load(file, null, source);
  else require("../modules/esm").runMain(file, source);
}

/** Code from `-e`, `-p` or stdin, to which the built-in modules are global. */
function runText(name: string, text: string, type: string | undefined, prints: boolean): void {
  const file = absolute(native.args[0] === "node" && !type?.endsWith("typescript") ? name : `${name}.ts`);
  const { builtinNames, findBuiltin } = require("../modules/builtins");
  for (const builtin of builtinNames()) {
    if (!(builtin in globalThis))
      require("../internal/lazy").lazy(globalThis, { [builtin]: () => findBuiltin(builtin) }, false);
  }
  const source = prepare(file, text, type?.replace("-typescript", "") ?? "");
  if (!source.wrapper) return start(file, source);
  const module = new Module(file);
  Object.assign(globalThis, {
    module,
    exports: module.exports,
    require: requireFor(module),
    __filename: name,
    __dirname: ".",
  });
  const result = native.evaluate(name, source.text);
  if (prints) console.log(result);
}

export function runNode(words: string[]): void {
  const options: Options = {};
  const preloads: string[] = [];
  while (/^-./.test(words[0] ?? "")) {
    const word = words.shift()!;
    if (word === "--") break;
    let [, name, value] = /^([^=]*)(?:=(.*))?$/s.exec(word)! as (string | undefined)[] as [string, string, string?];
    process.execArgv.push(word);
    const isBarePrint = (name === "-p" || name === "--print") && [undefined, "-e", "--eval"].includes(words[0]);
    if (WITH_VALUE.includes(name) && value === undefined && !isBarePrint) {
      process.execArgv.push((value = words.shift() ?? fail(`${name} requires an argument`, 9)));
    }
    if (["-v", "--version"].includes(name)) return console.log(process.version);
    if (["-h", "--help"].includes(name))
      return console.log("Usage: node [options] [script.js | -e code | -] [arguments]");
    if (["--watch", "-i", "--interactive"].includes(name)) fail(`${name} is not available in the sandbox`, 9);
    if (["-p", "--print", "-pe"].includes(name)) options.prints = true;
    if (["-e", "--eval", "-p", "--print", "-pe"].includes(name)) options.code = value ?? options.code;
    if (["-c", "--check"].includes(name)) options.checks = true;
    if (["-r", "--require", "--import"].includes(name) && !COMPILERS.test(value!)) preloads.push(value!);
    if (name === "--input-type") options.type = value;
    if (name === "--env-file" || (name === "--env-file-if-exists" && typeOf(value!) === FILE))
      process.loadEnvFile(value);
  }

  if (process.execArgv.includes("--test")) return require("./tests").runTests(words);
  const { NODE_CHANNEL_FD: channel } = process.env;
  delete process.env.NODE_CHANNEL_FD;
  if (channel?.includes(",")) require("../internal/pipes").connectToParent(channel);

  const isFile = options.code === undefined && words.length > 0 && words[0] !== "-";
  if (isFile) words[0] = locate(words[0]);
  process.argv.push(...words);
  for (const specifier of preloads) new Module(absolute("[preload]")).require(specifier);
  if (options.code !== undefined) return runText("[eval]", options.code, options.type, options.prints);
  if (!isFile) {
    if (words.length === 0 && native.isTerminal(0))
      fail("there is no interactive prompt in the sandbox: name a script, or pass -e", 9);
    const text = native.decode(readAll(() => native.readStdin(1 << 16)));
    return options.checks
      ? check("[stdin]", prepare("[stdin]", text, options.type ?? ""))
      : runText("[stdin]", text, options.type, options.prints);
  }
  const file = asFileOrFolder(words[0]) ?? fail(`Cannot find module '${words[0]}'`);
  return (options.checks ? check : start)(file, prepare(file));
}

/** `prepare` has compiled CommonJS already. An ES module is parsed whole before its first import is looked for. */
function check(file: string, source: Source): void {
  const parsed = Symbol();
  native.resolveModule = () => {
    throw parsed;
  };
  try {
    if (!source.wrapper) native.runModule(file, `import "";${source.text}`, {});
  } catch (thrown) {
    if (thrown !== parsed) throw thrown;
  }
}

export function main(): void {
  const [command, ...words] = native.args;
  if (["node", "tsx", "ts-node"].includes(command)) runNode(words);
  else require("./managers").runManager(command, words);
}
