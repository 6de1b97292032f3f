import { format } from "../internal/format";
import { consoleWrites } from "../internal/output";

type Stream = { write(text: string): unknown };

/** Its methods work apart from it, as in `items.forEach(console.log)`. */
function makeConsole(stdout: () => Stream, stderr: () => Stream): Options {
  let indent = "";
  const [counts, starts] = [new Map<string, number>(), new Map<string, number>()];
  const writer =
    (stream: () => Stream) =>
    (...args: unknown[]) => {
      const text = format(args);
      consoleWrites.isUnderWay = true;
      try {
        stream().write(`${indent ? indent + text.replaceAll("\n", `\n${indent}`) : text}\n`);
      } finally {
        consoleWrites.isUnderWay = false;
      }
    };
  const [log, error] = [writer(stdout), writer(stderr)];
  function group(...label: unknown[]): void {
    if (label.length > 0) log(...label);
    indent += "  ";
  }
  function timeLog(label = "default", ...more: unknown[]): void {
    if (!starts.has(label)) return process.emitWarning(`No such label '${label}' for console.timeLog()`);
    const time = performance.now() - starts.get(label)!;
    log("%s: %s", label, time < 1000 ? `${Number(time.toFixed(3))}ms` : `${(time / 1000).toFixed(3)}s`, ...more);
  }
  return {
    log,
    info: log,
    debug: log,
    dirxml: log,
    error,
    warn: error,
    group,
    groupCollapsed: group,
    timeLog,
    groupEnd: () => void (indent = indent.slice(2)),
    dir: (value: unknown, options?: object) =>
      log(require("../internal/inspect").inspect(value, { customInspect: false, ...options })),
    table: (data: any, only?: string[]) =>
      log(typeof data === "object" && data ? require("../internal/table").table(data, only) : data),
    trace: (...args: unknown[]) => error(new Error(format(args)).stack!.replace("Error", "Trace")),
    assert: (holds: unknown, ...args: unknown[]) =>
      void (holds || error(`Assertion failed${args.length > 0 ? `: ${format(args)}` : ""}`)),
    count: (label = "default") => log(`${label}: ${counts.set(label, (counts.get(label) ?? 0) + 1).get(label)}`),
    countReset: (label = "default") => void counts.delete(label),
    time: (label = "default") => void starts.set(label, performance.now()),
    timeEnd: (label = "default") => void (timeLog(label), starts.delete(label)),
    clear() {},
  };
}

function Console(this: object, first: any, second?: Stream): object {
  const { stdout, stderr } = first.write ? { stdout: first, stderr: second } : first;
  return Object.assign(
    this ?? {},
    makeConsole(
      () => stdout,
      () => stderr ?? stdout,
    ),
  );
}

const own = require("process");

export = Object.assign(
  makeConsole(
    () => own.stdout,
    () => own.stderr,
  ),
  { Console },
);
