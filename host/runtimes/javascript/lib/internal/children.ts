// From the arguments of `child_process` to a child of the host's.

import { coded, wrongType } from "./errors";
import { FOLDER, toPath, typeOf } from "../files/paths";

export interface Plan {
  file: string;
  args: string[];
  options: Options;
  /** For each of the child's descriptors: "pipe", "ipc", "ignore", one of ours, or a stream that has one. */
  stdio: any[];
}

export interface Started {
  pid?: number;
  /** Our end of each pipe, by the child's descriptor. */
  pipes: (number | undefined)[];
  /** The end to read and the end to write. */
  messages?: [number, number];
  error?: Error & Options;
}

/** Names the two descriptors that carry a forked child's messages. */
export const CHANNEL_VARIABLE = "NODE_CHANNEL_FD";

/** Those that have not ended. */
export const running = new Set<number>();

const SIGNALS = `HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT STOP TSTP TTIN
  TTOU URG XCPU XFSZ VTALRM PROF WINCH`
  .split(/\s+/)
  .map((name) => `SIG${name}`);

export function signalNumber(signal: string | number = "SIGTERM"): number {
  const number = typeof signal === "number" ? signal : SIGNALS.indexOf(String(signal).toUpperCase()) + 1 || -1;
  if (!(number in SIGNALS || number === SIGNALS.length))
    throw coded("ERR_UNKNOWN_SIGNAL", `Unknown signal: ${signal}`, TypeError);
  return number;
}

export function kill(pid: number, signal?: string | number): void {
  const number = signalNumber(signal);
  if (/STOP|TSTP/.test(SIGNALS[number - 1])) throw coded("ENOTSUP", "the sandbox cannot suspend a child");
  if (number > 0 && !/CHLD|CONT|URG|WINCH/.test(SIGNALS[number - 1])) native.kill(pid, number);
}

function checkText(name: string, value: unknown): void {
  if (typeof value !== "string") throw wrongType(name, "of type string", value);
  if (value.includes("\0") || (name === "file" && !value))
    throw coded("ERR_INVALID_ARG_VALUE", `The argument '${name}' must be a string without null bytes.`, TypeError);
}

/** Takes `(file, args?, options?)`. The folder and the environment are those of this moment. */
export function plan(file: any, ...rest: any[]): Plan {
  checkText("file", file);
  const [given, more] = Array.isArray(rest[0]) || rest[0] == null ? rest : [[], rest[0]];
  if (more !== undefined && (typeof more !== "object" || Array.isArray(more)))
    throw wrongType("options", "of type object", more);
  if (more?.timeout != null && !(Number.isInteger(more.timeout) && more.timeout >= 0))
    throw coded("ERR_OUT_OF_RANGE", `The value of "timeout" is out of range. Received ${more.timeout}`, RangeError);
  const env: Options = {};
  for (const name in more?.env ?? process.env) env[name] = (more?.env ?? process.env)[name];
  const options = { ...more, env, cwd: require("path").resolve(toPath(more?.cwd || ".")) };
  signalNumber(options.killSignal ?? undefined);
  const args = (given ?? []).map(String);
  args.forEach((arg: string) => checkText("args", arg));
  const choices = Array.isArray(options.stdio) ? options.stdio : [options.stdio, options.stdio, options.stdio];
  const stdio = Array.from({ length: Math.max(choices.length, 3) }, (_, fd) => {
    const choice = choices[fd] ?? (fd < 3 ? "pipe" : "ignore");
    if (typeof choice === "string" && !/^(pipe|overlapped|ignore|inherit|ipc)$/.test(choice))
      throw coded("ERR_INVALID_ARG_VALUE", `The argument 'stdio' is invalid. Received '${choice}'`, TypeError);
    return choice === "inherit" ? fd : choice === "overlapped" ? "pipe" : choice;
  });
  if (!options.shell) return { file, args, options, stdio };
  const shell = typeof options.shell === "string" ? options.shell : "/bin/sh";
  return { file: shell, args: ["-c", [file, ...args].join(" ")], options, stdio };
}

export function spawnError({ file, args }: Plan, syscall: string, code: string, cause?: string): Error & Options {
  const error = coded(code, `${syscall} ${file} ${code}${cause ? ` (${cause})` : ""}`);
  const errno = { ENOENT: -2, ENOBUFS: -105, ETIMEDOUT: -110 }[code] ?? -13;
  return Object.assign(error, { errno, syscall: `${syscall} ${file}`, path: file, spawnargs: args });
}

export const failureOf = (planned: Plan, syscall: string, thrown: unknown): Error & Options =>
  Array.isArray(thrown)
    ? spawnError(planned, syscall, thrown[0] === "not-found" ? "ENOENT" : "EACCES", thrown[1])
    : (thrown as Error);

/** With `input`, that is all of the child's stdin. */
export function start(planned: Plan, syscall: string, input?: Uint8Array): Started {
  const { file, args, options, stdio } = planned;
  const [started, descriptors, lent]: [Started, [number, number][], number[]] = [{ pipes: [] }, [], []];
  const env = { ...options.env, [CHANNEL_VARIABLE]: undefined as string | undefined };
  const lend = (fd: number, number: number) => (descriptors.push([fd, number]), lent.push(number));
  const pipe = (fd: number, isInput: boolean) => {
    const [reader, writer] = native.pipe();
    lend(fd, isInput ? reader : writer);
    return isInput ? writer : reader;
  };
  try {
    stdio.forEach((choice, fd) => {
      const own = choice?.fd ?? choice;
      if (fd === 0 && input) lend(0, native.fromBytes(input));
      else if (choice === "pipe") started.pipes[fd] = pipe(fd, fd === 0);
      else if (choice === "ignore") void (fd < 3 && lend(fd, native.nothing()));
      else if (choice === "ipc") {
        started.messages = [pipe(stdio.length, false), pipe(fd, true)];
        env[CHANNEL_VARIABLE] = `${fd},${stdio.length}`;
      } else if (choice.hostNumber !== undefined) descriptors.push([fd, choice.handOver()]);
      else if (own < 3) descriptors.push([fd, own]);
      else lend(fd, require("../files/descriptors").helpers.share(own));
    });
    if (typeOf(options.cwd) !== FOLDER) return { ...started, error: spawnError(planned, syscall, "ENOENT") };
    started.pid = native.spawn({
      program: file,
      args: args.map((arg) => arg.toWellFormed()),
      env: Object.entries(env).flatMap(([name, value]): Pairs => (value === undefined ? [] : [[name, `${value}`]])),
      cwd: options.cwd,
      descriptors,
    });
    running.add(started.pid);
    return started;
  } catch (thrown) {
    if (!Array.isArray(thrown)) throw thrown;
    return { ...started, error: failureOf(planned, syscall, thrown) };
  } finally {
    lent.forEach((number) => native.release(number));
  }
}

/** The status and the signal of a child that has ended. Throws the host's failure if it could not run. */
export function reap(pid: number, { stdio }: Plan): [number | null, string | null] {
  running.delete(pid);
  for (const fd of stdio.map((choice) => choice?.fd ?? choice))
    if (typeof fd === "number" && fd > 2) require("../files/descriptors").helpers.catchUp(fd);
  const ending = native.poll(pid)!;
  return ending < 0 ? [null, SIGNALS[-ending - 1]] : [ending, null];
}
