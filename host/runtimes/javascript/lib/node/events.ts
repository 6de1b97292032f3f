const EventEmitter = require("events/");

/** Iterates over the arguments of each `event`. Listening starts at once, so that none is missed. */
function on(emitter: any, event: string, { signal, close = [] }: Options = {}): AsyncGenerator<unknown[]> {
  const waiting: unknown[][] = [];
  let ending: { error?: unknown } | undefined;
  let wake: Callback | undefined;
  const end = (error?: unknown) => ((ending ??= { error }), wake?.());
  const listeners: [string, Callback][] = [
    [event, (...args) => (waiting.push(args), wake?.())],
    ["error", end],
    ...close.map((name: string) => [name, () => end()]),
  ];
  for (const pair of listeners) emitter.on(...pair);
  signal?.addEventListener("abort", () => end(require("../internal/errors").aborted(signal)));
  return (async function* () {
    try {
      while (waiting.length > 0 || !ending) {
        if (waiting.length > 0) yield* waiting.splice(0);
        else await new Promise((resolve) => (wake = resolve));
      }
      if (ending.error) throw ending.error;
    } finally {
      for (const pair of listeners) emitter.off(...pair);
    }
  })();
}

const once = EventEmitter.once;

export = Object.assign(EventEmitter, {
  on,
  once: (emitter: unknown, event: string, { signal }: Options = {}) =>
    new Promise((resolve, reject) => {
      const abort = () => reject(require("../internal/errors").aborted(signal));
      if (signal?.aborted) return abort();
      signal?.addEventListener("abort", abort);
      once(emitter, event).then(resolve, reject);
    }),
  getEventListeners: (emitter: any, event: string) => emitter.listeners(event),
  setMaxListeners(count: number, ...emitters: any[]): void {
    if (emitters.length === 0) EventEmitter.defaultMaxListeners = count;
    for (const emitter of emitters) emitter.setMaxListeners?.(count);
  },
  errorMonitor: Symbol("events.errorMonitor"),
});
