import { concat, fromBytes } from "../internal/bytes";
import { type Plan, plan, run } from "../internal/children";
import { lazy } from "../internal/lazy";

const loadChildProcess = (): typeof import("../internal/child-process").ChildProcess =>
  require("../internal/child-process").ChildProcess;
const start = (planned: Plan) => new (loadChildProcess())(planned);
const inShell = (command: string, options?: Options) => plan(command, { ...options, shell: options?.shell || true });
const commandLine = ({ file, args, options }: Plan) => (options.shell ? args[1] : [file, ...args].join(" "));

function runNow(planned: Plan): Options {
  const { status, outputs, error } = run(planned, "spawnSync", planned.options.input);
  const [stdout, stderr] = outputs.map((bytes) => bytes && fromBytes(bytes, planned.options.encoding));
  return {
    ...(error && { error }),
    status,
    signal: null,
    output: error ? null : [null, stdout, stderr],
    pid: error ? 0 : process.pid + 1,
    stdout,
    stderr,
  };
}

function outputOf(planned: Plan): unknown {
  const { error, ...result } = runNow(planned);
  if (!planned.options.stdio && result.stderr?.length) process.stderr.write(result.stderr);
  if (result.status === 0) return result.stdout;
  throw Object.assign(
    error ?? new Error(`Command failed: ${commandLine(planned)}${result.stderr?.length ? `\n${result.stderr}` : ""}`),
    result,
  );
}

/** Makes `exec` or `execFile`. */
function collecting(makePlan: (...args: any[]) => Plan): Callback {
  function execute(...args: any[]) {
    const at = args.findIndex((each) => typeof each === "function");
    const planned = makePlan(...(at < 0 ? args : args.slice(0, at)));
    const child = start({ ...planned, stdio: ["pipe", "pipe", "pipe"] });
    const { encoding = "utf8" } = planned.options;
    const chunks = [child.stdout!, child.stderr!].map((stream) => {
      const own: Uint8Array[] = [];
      const push = stream.push.bind(stream);
      stream.push = (chunk) => (chunk && own.push(chunk), push(chunk));
      if (encoding && encoding !== "buffer") stream.setEncoding(encoding);
      return own;
    });
    let failure: Error | undefined;
    child.on("error", (error) => (failure = error));
    return child.on("close", (code, signal) => {
      const [stdout, stderr] = chunks.map((own) => fromBytes(concat(own), encoding));
      const cmd = commandLine(planned);
      if (code !== 0)
        failure ??= Object.assign(new Error(`Command failed: ${cmd}\n${stderr}`), {
          code,
          killed: child.killed,
          signal,
        });
      args[at]?.(failure ? Object.assign(failure, { cmd }) : null, stdout, stderr);
    });
  }
  function promised(...args: unknown[]) {
    const { promise, resolve, reject } = Promise.withResolvers();
    const child = execute(...args, (error: Error, stdout: unknown, stderr: unknown) =>
      error ? reject(Object.assign(error, { stdout, stderr })) : resolve({ stdout, stderr }),
    );
    return Object.assign(promise, { child });
  }
  return Object.assign(execute, { [Symbol.for("nodejs.util.promisify.custom")]: promised });
}

function fork(script: string, ...rest: unknown[]): unknown {
  const { args, options } = plan(script, ...rest);
  return start(plan("node", [script, ...args], { stdio: options.silent ? "pipe" : "inherit", ...options }));
}

const childProcess = {
  fork,
  spawn: (file: unknown, ...rest: unknown[]) => start(plan(file, ...rest)),
  spawnSync: (file: unknown, ...rest: unknown[]) => runNow(plan(file, ...rest)),
  exec: collecting(inShell),
  execSync: (command: string, options?: Options) => outputOf(inShell(command, options)),
  execFile: collecting(plan),
  execFileSync: (file: unknown, ...rest: unknown[]) => outputOf(plan(file, ...rest)),
};
lazy(childProcess, { ChildProcess: loadChildProcess });

export = childProcess;
