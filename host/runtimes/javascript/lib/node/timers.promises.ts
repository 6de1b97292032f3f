import { aborted } from "../internal/errors";
import { timers } from "../internal/loop";

function setTimeout<T>(delay?: number, value?: T, { signal, ref = true }: Options = {}): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    if (signal?.aborted) return reject(aborted(signal));
    const timer = timers.setTimeout(resolve, delay, value);
    if (!ref) timer.unref();
    signal?.addEventListener("abort", () => (timer.close(), reject(aborted(signal))));
  });
}

const setImmediate = (value?: unknown) => new Promise((resolve) => timers.setImmediate(resolve, value));

async function* setInterval<T>(delay?: number, value?: T, options?: Options): AsyncGenerator<T | undefined> {
  for (;;) yield await setTimeout(delay, value, options);
}

export = { setTimeout, setImmediate, setInterval, scheduler: { wait: setTimeout, yield: setImmediate } };
