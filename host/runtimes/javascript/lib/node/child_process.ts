import { concat, fromBytes } from "../internal/bytes";
import { USUAL_MAX_BUFFER, runNow } from "../internal/child-sync";
import { type Plan, plan } from "../internal/children";
import { coded } from "../internal/errors";
import { lazy } from "../internal/lazy";

const loadChildProcess = (): typeof import("../internal/child-process").ChildProcess =>
  require("../internal/child-process").ChildProcess;
const start = (planned: Plan) => new (loadChildProcess())(planned);
const inShell = (command: string, options?: Options) => plan(command, { ...options, shell: options?.shell || true });
const commandLine = ({ file, args, options }: Plan) => (options.shell ? args[1] : [file, ...args].join(" "));

function outputOf(planned: Plan): unknown {
  const { error, ...result } = runNow(planned);
  if (!planned.options.stdio && result.stderr?.length) process.stderr.write(result.stderr);
  if (result.status === 0 && !error) return result.stdout;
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
    const { encoding = "utf8", maxBuffer = USUAL_MAX_BUFFER, killSignal } = planned.options;
    let failure: Error | undefined;
    const chunks = [child.stdout!, child.stderr!].map((stream, at) => {
      const own: Uint8Array[] = [];
      const push = stream.push.bind(stream);
      let room = maxBuffer;
      stream.push = (chunk) => {
        if (chunk) own.push(chunk.subarray(0, Math.max(room, 0)));
        if (chunk && (room -= chunk.length) < 0 && !failure) {
          const message = `${at ? "stderr" : "stdout"} maxBuffer length exceeded`;
          failure = coded("ERR_CHILD_PROCESS_STDIO_MAXBUFFER", message, RangeError);
          child.kill(killSignal);
        }
        return push(chunk);
      };
      if (Buffer.isEncoding(encoding)) stream.setEncoding(encoding);
      stream.resume();
      return own;
    });
    child.on("error", (error) => (failure = error));
    return child.on("close", (code, signal) => {
      const [stdout, stderr] = chunks.map((own) =>
        fromBytes(concat(own), Buffer.isEncoding(encoding) ? encoding : null),
      );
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

function fork(given: unknown, ...rest: unknown[]): unknown {
  const { file, args, options } = plan(require("../files/paths").toPath(given, "modulePath"), ...rest);
  const { silent, stdio = silent ? "pipe" : "inherit", execArgv = [] } = options;
  const all = Array.isArray(stdio) ? stdio : [stdio, stdio, stdio, "ipc"];
  if (!all.includes("ipc")) throw coded("ERR_CHILD_PROCESS_IPC_REQUIRED", "Forked processes must have an IPC channel");
  return start(plan("node", [...execArgv, file, ...args], { ...options, shell: false, stdio: all }));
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
