// A child that its parent waits for, with the event loop standing still.

import { concat, fromBytes, toBytes } from "./bytes";
import { type Plan, failureOf, kill, reap, spawnError, start } from "./children";
import { ENDED, READABLE } from "./loop";

export const USUAL_MAX_BUFFER = 1 << 20;

export function runNow(planned: Plan): Options {
  const { input, encoding, timeout, killSignal, maxBuffer = USUAL_MAX_BUFFER } = planned.options;
  const fed = input ?? (planned.stdio[0] === "pipe" ? "" : undefined);
  const bytes = fed === undefined ? undefined : toBytes(fed, encoding === "buffer" ? undefined : encoding, "input");
  let { pid, pipes, error } = start(planned, "spawnSync", bytes);
  const chunks = pipes.map((): Uint8Array[] => []);
  const open = new Map(pipes.flatMap((number, fd) => (number === undefined ? [] : [[number, fd]])));
  let [status, signal]: [number | null, string | null] = [null, null];
  if (pid !== undefined) {
    const deadline = timeout ? performance.now() + timeout : Infinity;
    let size = 0;
    const stop = (code: string) => (
      (error = spawnError(planned, "spawnSync", code)),
      kill(pid, killSignal ?? undefined)
    );
    for (let hasEnded = false; !error && (open.size > 0 || !hasEnded);) {
      const events = [...open.keys()].map((number): HostEvent => [READABLE, number]);
      if (!hasEnded) events.push([ENDED, pid]);
      const left = deadline - performance.now();
      if (left <= 0) stop("ETIMEDOUT");
      for (const [kind, number] of error ? [] : native.wait(events, left).map((at) => events[at])) {
        hasEnded ||= kind === ENDED;
        const chunk = kind === READABLE && native.take(number);
        if (!chunk) continue;
        chunks[open.get(number)!].push(chunk);
        size += chunk.length;
        if (chunk.length === 0 && open.delete(number)) native.release(number);
      }
      if (size > maxBuffer && !error) stop("ENOBUFS");
    }
    try {
      native.wait([[ENDED, pid]], Infinity);
      [status, signal] = reap(pid, planned);
    } catch (thrown) {
      error = failureOf(planned, "spawnSync", thrown);
    }
  }
  open.forEach((_, number) => native.release(number));
  const output =
    pid === undefined
      ? null
      : planned.stdio.map((_, fd) => (chunks[fd] ? fromBytes(concat(chunks[fd]), encoding) : null));
  return {
    ...(error && { error }),
    status,
    signal,
    output,
    pid: pid ?? 0,
    stdout: output?.[1] ?? null,
    stderr: output?.[2] ?? null,
  };
}
