// The `mock` of `node:test`.

import { unavailable } from "./errors";

export class MockTracker {
  #restorers: Callback[] = [];
  timers = { enable: unavailable("mock.timers"), reset() {} };
  module = unavailable("mock.module");

  fn(original: Callback = () => {}, implementation?: unknown, restore = () => {}): Callback & Options {
    let current = typeof implementation === "function" ? (implementation as Callback) : original;
    const [calls, once] = [[] as Options[], new Map<number, Callback>()];
    function mocked(this: unknown, ...args: unknown[]): unknown {
      const call: Options = { arguments: args, this: this, target: new.target, result: undefined, error: undefined };
      const work = once.get(calls.length) ?? current;
      try {
        return (call.result = new.target ? Reflect.construct(work, args) : work.apply(this, args));
      } catch (error) {
        throw (call.error = error);
      } finally {
        calls.push(call);
      }
    }
    const mock = {
      calls,
      callCount: () => calls.length,
      resetCalls: () => void calls.splice(0),
      mockImplementation: (work: Callback) => void (current = work),
      mockImplementationOnce: (work: Callback, at = calls.length) => void once.set(at, work),
      restore: () => ((current = original), restore()),
    };
    this.#restorers.push(mock.restore);
    return Object.assign(mocked, { mock });
  }

  method(owner: Options, name: string, implementation?: unknown): Callback {
    const own = Object.getOwnPropertyDescriptor(owner, name);
    if (typeof owner[name] !== "function") throw new TypeError(`The argument 'methodName' must be a method.`);
    const restore = () => void (own ? Object.defineProperty(owner, name, own) : delete owner[name]);
    const value = this.fn(owner[name], implementation, restore);
    Object.defineProperty(owner, name, { value, configurable: true, writable: true, enumerable: own?.enumerable });
    return value;
  }

  restoreAll(): void {
    this.#restorers.toReversed().forEach((restore) => restore());
  }

  reset(): void {
    this.restoreAll();
    this.#restorers = [];
  }
}
