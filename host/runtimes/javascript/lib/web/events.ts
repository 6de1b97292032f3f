// Events without a tree to travel through, and signals.

import { uncaught } from "../internal/loop";

const stopped = new WeakSet<Event>();

export class Event {
  target: unknown = null;
  currentTarget: unknown = null;
  defaultPrevented = false;
  cancelable: boolean;
  timeStamp = performance.now();

  constructor(
    public type: string,
    options?: Options,
  ) {
    this.cancelable = Boolean(options?.cancelable);
  }

  preventDefault(): void {
    this.defaultPrevented = this.cancelable;
  }

  stopPropagation(): void {}

  stopImmediatePropagation(): void {
    stopped.add(this);
  }
}

export class CustomEvent extends Event {
  detail: unknown;

  constructor(type: string, options?: Options) {
    super(type, options);
    this.detail = options?.detail ?? null;
  }
}

export class EventTarget {
  /** By type, and then with whether each is for one event only. */
  #listeners = new Map<string, Map<any, boolean>>();

  addEventListener(type: string, listener: unknown, options?: Options): void {
    if (!listener || options?.signal?.aborted) return;
    if (!this.#listeners.has(type)) this.#listeners.set(type, new Map());
    this.#listeners.get(type)!.set(listener, Boolean(options?.once));
    options?.signal?.addEventListener("abort", () => this.removeEventListener(type, listener));
  }

  removeEventListener(type: string, listener: unknown): void {
    this.#listeners.get(type)?.delete(listener);
  }

  dispatchEvent(event: Event): boolean {
    event.target = event.currentTarget = this;
    const listeners = this.#listeners.get(event.type);
    for (const [listener, once] of Array.from(listeners ?? [])) {
      if (stopped.has(event) || !listeners!.has(listener)) continue;
      if (once) listeners!.delete(listener);
      try {
        if (typeof listener === "function") listener.call(this, event);
        else listener.handleEvent(event);
      } catch (error) {
        uncaught(error);
      }
    }
    return !event.defaultPrevented;
  }
}

function abort(
  signal: AbortSignal,
  reason: unknown = new DOMException("This operation was aborted", "AbortError"),
): AbortSignal {
  if (!signal.aborted) {
    Object.assign(signal, { aborted: true, reason });
    const event = new Event("abort");
    signal.onabort?.(event);
    signal.dispatchEvent(event);
  }
  return signal;
}

export class AbortSignal extends EventTarget {
  aborted = false;
  reason: unknown;
  onabort: Callback | null = null;

  static abort(reason?: unknown): AbortSignal {
    return abort(new AbortSignal(), reason);
  }

  static timeout(milliseconds: number): AbortSignal {
    const signal = new AbortSignal();
    setTimeout(
      () => abort(signal, new DOMException("The operation was aborted due to timeout", "TimeoutError")),
      milliseconds,
    ).unref();
    return signal;
  }

  static any(signals: AbortSignal[]): AbortSignal {
    const signal = new AbortSignal();
    for (const each of signals) {
      if (each.aborted) return abort(signal, each.reason);
      each.addEventListener("abort", () => abort(signal, each.reason));
    }
    return signal;
  }

  throwIfAborted(): void {
    if (this.aborted) throw this.reason;
  }
}

export class AbortController {
  readonly signal = new AbortSignal();

  abort(reason?: unknown): void {
    abort(this.signal, reason);
  }
}
