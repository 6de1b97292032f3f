// From the arguments of `child_process` to one run of a child, which the host finishes before it returns.

import { toBytes } from "./bytes";
import { coded, wrongType } from "./errors";
import { FOLDER, toPath, typeOf } from "../files/paths";

export interface Plan {
  file: string;
  args: string[];
  options: Options;
  /** For each of the three streams: "pipe", "ignore" or a descriptor. */
  stdio: (string | number)[];
}

export interface Ended {
  status: number | null;
  outputs: (Uint8Array | null)[];
  error?: Error & Options;
}

/** Takes `(file, args?, options?)`. The folder and the environment are those of this moment. */
export function plan(file: unknown, ...rest: any[]): Plan {
  if (typeof file !== "string") throw wrongType("file", "of type string", file);
  const [given, more] = Array.isArray(rest[0]) || rest[0] == null ? rest : [[], rest[0]];
  const options = {
    ...more,
    env: { ...(more?.env ?? process.env) },
    cwd: require("path").resolve(toPath(more?.cwd || ".")),
  };
  const args = (given ?? []).map(String);
  const stdio = [0, 1, 2].map((fd) => {
    const choice = (Array.isArray(options.stdio) ? options.stdio[fd] : options.stdio) ?? "pipe";
    return choice === "inherit" ? fd : (choice.fd ?? choice);
  });
  if (!options.shell) return { file, args, options, stdio };
  const shell = typeof options.shell === "string" ? options.shell : "/bin/sh";
  return { file: shell, args: ["-c", [file, ...args].join(" ")], options, stdio };
}

export function spawnError({ file, args }: Plan, syscall: string, code: string, cause?: string): Error & Options {
  const error = coded(code, `${syscall} ${file} ${code}${cause ? ` (${cause})` : ""}`);
  return Object.assign(error, {
    errno: code === "ENOENT" ? -2 : -13,
    syscall: `${syscall} ${file}`,
    path: file,
    spawnargs: args,
  });
}

export function run(planned: Plan, syscall: string, input?: unknown): Ended {
  const { file, args, options, stdio } = planned;
  const fs = () => require("fs");
  const failed = (code: string, cause?: string) => ({
    status: null,
    outputs: [null, null],
    error: spawnError(planned, syscall, code, cause),
  });
  if (typeOf(options.cwd) !== FOLDER) return failed("ENOENT");

  const fed = input ?? (typeof stdio[0] === "string" ? "" : stdio[0] === 0 ? undefined : fs().readFileSync(stdio[0]));
  const isShared = typeof stdio[1] === "number" && stdio[1] === stdio[2];
  let status: number, captured: Uint8Array[];
  try {
    [status, ...captured] = native.run({
      program: file,
      args: args.map((arg) => arg.toWellFormed()),
      env: Object.entries(options.env).flatMap(([name, value]): Pairs =>
        value === undefined ? [] : [[name, `${value}`]],
      ),
      cwd: options.cwd,
      stdin: fed === undefined ? undefined : toBytes(fed, undefined, "input"),
      stdout: stdio[1] === 1 ? "inherit" : isShared && stdio[1] === 2 ? "merge" : "capture",
      stderr: stdio[2] === 2 ? "inherit" : isShared ? "merge" : "capture",
    });
  } catch (thrown) {
    if (!Array.isArray(thrown)) throw thrown;
    return failed(thrown[0] === "not-found" ? "ENOENT" : "EACCES", thrown[1]);
  }
  const outputs = captured.map((bytes, index) => {
    const target = stdio[index + 1];
    if (typeof target === "number") fs().writeSync(target, bytes);
    return typeof target === "number" || target === "ignore" ? null : bytes;
  });
  return { status, outputs };
}
