// The event loop, with Node's order: ticks, promise jobs, timers, finished I/O, immediates.

import { checkFunction } from "./errors";
import { Timeout, firstTimer, hasReferencedTimers } from "./timeouts";

const ticks: Callback[] = [];
const finished: Callback[] = [];
const immediates: Immediate[] = [];
const rejections = new Map<Promise<unknown>, unknown>();
const watchers = new Map<string, { event: HostEvent; callback: Callback; isReferenced: boolean }>();
let lastCheck: Callback = () => {};
let isExiting = false;

/** What to call when each HTTP request has ended. */
export const requests = new Map<number, (response?: HttpResponse, failure?: string[]) => void>();

export const [READABLE, WRITABLE, ENDED] = [0, 1, 2];

native.onRejection = (promise, reason, isHandled) =>
  void (isHandled ? rejections.delete(promise) : rejections.set(promise, reason));

class Immediate {
  constructor(public _onImmediate: Callback | null) {}
  ref = (): this => this;
  unref = (): this => this;
  hasRef = (): boolean => true;
}

function bound(callback: Callback, args: unknown[]): Callback {
  checkFunction(callback);
  return args.length === 0
    ? callback
    : function (this: unknown) {
        callback.apply(this, args);
      };
}

const enqueueJob = queueMicrotask;

export const timers = {
  setTimeout: (callback: Callback, delay?: number, ...args: unknown[]) =>
    new Timeout(bound(callback, args), delay, false),
  setInterval: (callback: Callback, delay?: number, ...args: unknown[]) =>
    new Timeout(bound(callback, args), delay, true),
  clearTimeout: Timeout.clear,
  clearInterval: Timeout.clear,
  setImmediate: (callback: Callback, ...args: unknown[]) =>
    immediates[immediates.push(new Immediate(bound(callback, args))) - 1],
  clearImmediate: (immediate?: Immediate) => void (immediate && (immediate._onImmediate = null)),
  queueMicrotask: (callback: Callback) => (checkFunction(callback), enqueueJob(() => guarded(callback))),
};
for (const name of ["setTimeout", "setImmediate"] as const) {
  Object.defineProperty(timers[name], Symbol.for("nodejs.util.promisify.custom"), {
    get: () => require("timers/promises")[name],
  });
}

export function nextTick(callback: Callback, ...args: unknown[]): void {
  ticks.push(bound(callback, args));
}

/** Runs `callback` where Node would report finished I/O. */
export function defer(callback: Callback): void {
  finished.push(callback);
}

/** The result of `work`, which is done at once, as the promise of an asynchronous operation. */
export function deferred<T>(work: () => T): Promise<T> {
  return new Promise((resolve, reject) => {
    try {
      const result = work();
      defer(() => resolve(result));
    } catch (error) {
      defer(() => reject(error));
    }
  });
}

/** Calls `callback` once, when `event` has happened. It takes the place of any earlier one for that event. */
export function watch(event: HostEvent, callback: Callback, isReferenced = true): void {
  watchers.set(String(event), { event, callback, isReferenced });
}

export function unwatch(event: HostEvent): void {
  watchers.delete(String(event));
}

/** Runs `callback` once nothing at all is left to do. */
export function whenDone(callback: Callback): void {
  lastCheck = callback;
}

export function exit(code?: number | string): never {
  if (code != null) process.exitCode = code;
  if (!isExiting) {
    isExiting = true;
    guarded(() => process.emit("exit", Number(process.exitCode ?? 0)));
  }
  return native.exit(Number(process.exitCode ?? 0) & 0xff);
}

export function uncaught(error: unknown, origin = "uncaughtException"): void {
  if (process.listenerCount("uncaughtException") > 0) {
    try {
      return void (process as NodeJS.EventEmitter).emit("uncaughtException", error, origin);
    } catch (another) {
      report(another);
      native.exit(7);
    }
  }
  report(error);
  exit(1);
}

function report(error: unknown): void {
  const text = require("util")
    .inspect(error)
    .replace(/^\[(.*?)\]( \{\n.*)?$/s, error instanceof Error ? "$1$2" : "$&");
  require("./output").print(2, `${error instanceof Error ? "" : "Uncaught "}${text}\n`);
}

function guarded(callback: Callback): void {
  try {
    callback();
  } catch (error) {
    uncaught(error);
  }
}

/** Runs `callback`, and then all that it queued for the same turn. */
function turn(callback: Callback): void {
  guarded(callback);
  do {
    while (ticks.length > 0) ticks.splice(0).forEach(guarded);
    native.runJobs();
    if (ticks.length > 0 || rejections.size === 0) continue;
    const [[promise, reason]] = rejections;
    rejections.delete(promise);
    ticks.push(() => process.emit("unhandledRejection", reason, promise) || uncaught(reason, "unhandledRejection"));
  } while (ticks.length > 0);
}

function runDueTimers(): void {
  const now = performance.now();
  for (let timer; (timer = firstTimer()) && timer.due <= now;) turn(timer.take());
}

function wait(patience: number): void {
  const watched = [...watchers.entries()];
  const events = watched.map(([, { event }]) => event);
  for (const [key] of native.waitOrResponse(events, patience).map((at) => watched[at])) {
    // An earlier callback may stop this one.
    defer(() => {
      const watcher = watchers.get(key);
      watchers.delete(key);
      watcher?.callback();
    });
  }
  const ended = requests.size > 0 && native.nextResponse();
  if (!ended) return;
  const [id, ...result] = ended;
  const callback = requests.get(id)!;
  requests.delete(id);
  defer(() => callback(...result));
}

const isBusy = () => finished.length > 0 || immediates.length > 0;
const isAlive = () =>
  isBusy() || requests.size > 0 || hasReferencedTimers() || watchers.values().some((each) => each.isReferenced);

/** Runs `main` and all that follows from it. */
export function run(main: Callback): never {
  turn(main);
  do {
    while (isAlive()) {
      runDueTimers();
      const patience = isBusy() || !isAlive() ? 0 : Math.max(0, (firstTimer()?.due ?? Infinity) - performance.now());
      if (patience > 0 || watchers.size > 0 || requests.size > 0) wait(patience);
      finished.splice(0).forEach(turn);
      for (const immediate of immediates.splice(0)) turn(() => immediate._onImmediate?.());
    }
    turn(() => process.emit("beforeExit", Number(process.exitCode ?? 0)));
  } while (isAlive());
  guarded(lastCheck);
  return exit();
}
