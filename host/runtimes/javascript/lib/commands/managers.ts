// `npm`, `npx`, `bun` and their like, as far as instructions use them: to install, and to run scripts.

import { FILE, readText, realPath, typeOf } from "../files/paths";
import { findPackage, install, manifestIn, mayLoad, packageName, scopeOf } from "../modules/resolve";
import { fail, runNode } from "./node";

const INSTALLING = ["install", "i", "ci", "add"];
const RUNNERS = ["node", "tsx", "ts-node", "bun"];
const FOREIGN_SOURCES = /^--(registry|userconfig|globalconfig)\b/;

const withoutVersion = (request: string) => packageName(request.replace(/(?<=.)@.*/, ""));

/** Takes the options off the front of `words`, and gives the values of those that have one. */
function takeOptions(words: string[]): Record<string, string> {
  const values: Record<string, string> = {};
  while (words[0]?.startsWith("-")) {
    const word = words.shift()!;
    if (word === "--") break;
    if (FOREIGN_SOURCES.test(word)) fail(`${word} is refused: packages come from the user's own registry`, 126);
    const [name, value] = word.split("=");
    if (["--prefix", "--cwd", "-C"].includes(name)) values.folder = require("path").resolve(value ?? words.shift());
    if (["--package", "-p"].includes(name)) values.package = value ?? words.shift();
  }
  return values;
}

/** Commands run in the workspace, while instructions assume the skill's folder. */
function projects(folder?: string): string[] {
  const skill = native.skillDir();
  const candidates = folder ? [folder] : [scopeOf(process.cwd()), skill, skill && `${skill}/scripts`];
  return candidates.filter((each) => each && manifestIn(each)) as string[];
}

function installOrFail(request: string): string {
  try {
    return install(request, native.skillDir() ?? process.cwd(), true);
  } catch (error) {
    return fail(error.message, error.code === "EACCES" ? 126 : 1);
  }
}

/** The field of package.json that an option asks to save in. */
const SAVING: [RegExp, string][] = [
  [/^(--save-dev|--dev|-D)$/, "devDependencies"],
  [/^(--save-optional|--optional|-O)$/, "optionalDependencies"],
  [/^(--save|--save-prod|--save-exact|-[SPE])$/, "dependencies"],
];

function installAll(words: string[], folder = scopeOf(process.cwd()) ?? process.cwd()): void {
  const field = SAVING.find(([option]) => words.some((word) => option.test(word)))?.[1];
  const range = words.some((word) => /^(--save-exact|--exact|-E)$/.test(word)) ? "" : "^";
  const requests = [];
  while (((folder = takeOptions(words).folder ?? folder), words.length > 0)) requests.push(words.shift()!);
  if (requests.length === 0)
    return console.log("nothing to do: declared packages are installed when a script imports them");
  const manifests = requests.map((request) => manifestIn(`${installOrFail(request)}/${withoutVersion(request)}`)!);
  if (field)
    save(
      `${folder}/package.json`,
      field,
      manifests.map(({ name, version }) => [name, range + version]),
    );
  const changed = field
    ? `saved in package.json; no lock file or node_modules was written`
    : "package.json was not changed";
  console.log(`ready to import: ${requests.join(", ")} (${changed})`);
}

/** Keeps the file's indentation, as npm does. */
function save(file: string, field: string, packages: string[][]): void {
  const text = typeOf(file) === FILE ? readText(file) : "{}";
  const manifest = JSON.parse(text);
  for (const [, other] of SAVING) for (const [name] of packages) delete manifest[other]?.[name];
  const all = [...Object.entries(manifest[field] ?? {}), ...packages];
  manifest[field] = Object.fromEntries(all.toSorted(([one], [other]) => (one < other ? -1 : 1)));
  const written = `${JSON.stringify(manifest, null, /^[ \t]+(?=")/m.exec(text)?.[0] ?? 2)}\n`;
  try {
    require("fs").writeFileSync(file, text.includes("\r\n") ? written.replaceAll("\n", "\r\n") : written);
  } catch (error) {
    fail(error.message);
  }
}

function runScript(name: string, args: string[], folder?: string): void {
  const offers = (each: string) =>
    manifestIn(each)!.scripts?.[name] && (folder || mayLoad(`${each}/package.json`, process.cwd()));
  const project = projects(folder).find(offers) ?? fail(`Missing script: "${name}"`);
  const { scripts } = manifestIn(project)!;
  for (const step of [`pre${name}`, name, `post${name}`].filter((each) => scripts[each])) {
    const words =
      step === name
        ? ["-c", `${scripts[step]} "$@"`, "sh", ...args.filter((word, at) => at > 0 || word !== "--")]
        : ["-c", scripts[step]];
    const { name: npm_package_name, version: npm_package_version } = manifestIn(project)!;
    const commands = `${project}/node_modules/.bin`;
    const PATH = typeOf(commands) && mayLoad(commands, project) ? `${commands}:${process.env.PATH}` : process.env.PATH;
    const env = {
      ...process.env,
      PATH,
      INIT_CWD: process.cwd(),
      npm_lifecycle_event: step,
      npm_package_name,
      npm_package_version,
    };
    const { status } = require("child_process").spawnSync("sh", words, { cwd: project, env, stdio: "inherit" });
    if (status !== 0) process.exit(status ?? 1);
  }
}

/** The file of a command that the project has installed, or that a granted package provides. */
function findCommand(name: string): string | undefined {
  const links = projects().map((project) => `${project}/node_modules/.bin/${name}`);
  const own = links.find((link) => typeOf(link) === FILE && mayLoad(link, process.cwd()));
  return own ? realPath(own) : native.decode(native.ask("javascript/command", native.encode(name)));
}

/** Runs the command that a package provides. */
function execute(words: string[]): void {
  const options = takeOptions(words);
  const wanted = words.shift() ?? fail("name a package to run", 2);
  if (RUNNERS.includes(withoutVersion(wanted))) {
    native.args[0] = withoutVersion(wanted);
    return native.args[0] === "bun" ? runManager("bun", words) : runNode(words);
  }
  const provided = !options.package && /^[\w.-]+$/.test(wanted) && findCommand(wanted);
  if (provided) return ((native.args[0] = "node"), runNode([provided, ...words]));
  const request = options.package ?? wanted;
  const name = withoutVersion(request);
  let folder;
  try {
    folder = request === name ? findPackage(name, projects()[0] ?? process.cwd()) : `${installOrFail(request)}/${name}`;
  } catch (error) {
    // Many commands, such as `tsc`, share their name with a package that has nothing to do with them.
    const isOnlyCommand = !options.package && /^[\w.-]+$/.test(wanted) && error.message.includes("if it is a package");
    const unknown = `no granted package has the command ${wanted}; pass --with npm:PACKAGE for the package that has`;
    return fail(isOnlyCommand ? unknown : error.message, error.code === "EACCES" ? 126 : 127);
  }
  const bin = manifestIn(folder)?.bin ?? fail(`${name} provides no command`, 127);
  native.args[0] = "node";
  runNode([
    `${folder}/${typeof bin === "string" ? bin : (bin[withoutVersion(wanted)] ?? Object.values(bin)[0])}`,
    ...words,
  ]);
}

export function runManager(command: string, words: string[]): void {
  if (command === "bun" && /^-(e|p|-eval|-print)$/.test(words[0])) return runNode(words);
  if (["-v", "--version"].includes(words[0])) return console.log(command.startsWith("bun") ? "1.0.0" : "10.0.0");
  if (command === "npx" || command === "bunx") return execute(words);
  let { folder } = takeOptions(words);
  let action = words.shift() ?? (command === "yarn" ? "install" : fail("say what to do: install, run or exec", 2));
  if (INSTALLING.includes(action)) return installAll(words, folder);
  if (action === "t") action = "test";
  if (["exec", "x", "dlx"].includes(action)) return execute(words);
  if (action === "run" || action === "run-script") {
    folder = takeOptions(words).folder ?? folder;
    action = words.shift() ?? fail("name a script to run", 2);
  } else if (command === "npm" && !["start", "test"].includes(action)) {
    fail(`\`${action}\` is not available in the sandbox, which has install, run and exec`);
  }
  const isFile = command === "bun" && (/[./]/.test(action) || typeOf(action) === FILE);
  return isFile ? runNode([action, ...words]) : runScript(action, words, folder);
}
