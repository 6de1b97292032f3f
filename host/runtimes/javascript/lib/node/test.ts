// Tests run one after another, and are reported when the last has ended.

import { unavailable } from "../internal/errors";
import { MockTracker } from "../internal/test-mocks";
import { RESULTS_VARIABLE, type Result, optionOf, report } from "../internal/test-report";

const HOOKS = ["before", "after", "beforeEach", "afterEach"] as const;
const pattern = optionOf("--test-name-pattern");

/** Fails the test that is running, for an error that none of its own code caught. */
let failCurrent: Callback | undefined;

class Test {
  hooks: Record<string, Callback[]> = Object.fromEntries(HOOKS.map((name) => [name, []]));
  result: Result;
  #queue: Promise<unknown>;
  #open!: Callback;
  #hasBegun = false;
  #mock = new MockTracker();
  #planned?: number;
  #assertions = 0;

  constructor(
    name: string,
    public options: Options = {},
    public parent?: Test,
    isSuite = false,
  ) {
    this.result = { name, isSuite, verdict: "pass", milliseconds: 0, notes: [], inner: [] };
    this.#queue = new Promise((resolve) => (this.#open = resolve));
  }

  /** Takes `(name?, options?, body?)`. A suite's body runs at once, and only declares what is in it. */
  add(isSuite: boolean, flags: Options, given: any[]): Promise<unknown> {
    const ofType = (type: string) => given.find((each) => typeof each === type);
    const [body, options] = [ofType("function"), { ...ofType("object"), ...flags }];
    const test = new Test(ofType("string") ?? (body?.name || "<anonymous>"), options, this, isSuite);
    let declared: unknown;
    if (isSuite && !options.skip) {
      const outer = declaring;
      declaring = test;
      declared = new Promise((resolve) => resolve(body?.(test.context()))).catch((error) => test.fail(error));
      declaring = outer;
    }
    return (this.#queue = this.#queue.then(() => this.#runInner(test, isSuite ? () => declared : body)));
  }

  /** Lets what it holds run. */
  open(): void {
    this.#open();
  }

  async #runInner(test: Test, body?: Callback): Promise<void> {
    if (!this.#hasBegun) await this.runHooks("before", this);
    this.#hasBegun = true;
    const { skip, todo } = test.options;
    const isLeftOut = !test.result.isSuite && pattern && !test.#lineage().some(({ result }) => matches(result.name));
    if (isLeftOut) return;
    this.result.inner.push(test.result);
    if (skip) return test.mark("skip", skip);
    if (this.result.verdict === "fail") return test.fail("an earlier hook or test body has failed");
    if (todo) test.mark("todo", todo);
    await test.run(body);
  }

  #lineage(): Test[] {
    return this.parent ? [...this.parent.#lineage(), this] : [this];
  }

  async run(body?: Callback): Promise<void> {
    const [began, above] = [performance.now(), this.result.isSuite ? [] : this.#lineage().slice(0, -1)];
    for (const each of above) await each.runHooks("beforeEach", this);
    if (!this.result.isSuite) this.#open();
    if (body && this.result.verdict !== "fail") await this.#attempt(body);
    this.#open();
    for (let last; last !== this.#queue;) await (last = this.#queue);
    if (this.#planned !== undefined && this.#planned !== this.#assertions)
      this.fail(`plan expected ${this.#planned} assertions but received ${this.#assertions}`);
    const failures = this.result.inner.filter(({ verdict }) => verdict === "fail").length;
    if (!this.#hasBegun) await this.runHooks("before", this);
    await this.runHooks("after", this);
    for (const each of above.toReversed()) await each.runHooks("afterEach", this);
    if (failures > 0) this.fail(`${failures} subtest${failures > 1 ? "s" : ""} failed`);
    this.#mock.reset();
    this.result.milliseconds = Number((performance.now() - began).toFixed(3));
  }

  async runHooks(name: string, subject: Test): Promise<void> {
    for (const hook of this.hooks[name]) await subject.#attempt(hook);
  }

  async #attempt(work: Callback): Promise<void> {
    const [outer, { timeout }] = [failCurrent, this.options];
    let timer;
    await new Promise((resolve, reject) => {
      failCurrent = reject;
      if (timeout < Infinity) timer = setTimeout(reject, timeout, `test timed out after ${timeout}ms`);
      const result = work(this.context(), (error: unknown) => (error ? reject(error) : resolve(undefined)));
      Promise.resolve(result).then(work.length < 2 ? resolve : undefined, reject);
    }).catch((error) => this.fail(error));
    clearTimeout(timer);
    failCurrent = outer;
  }

  fail(error: unknown): void {
    const reason = typeof error === "string" ? error : require("util").inspect(error);
    if (this.result.verdict === "pass") Object.assign(this.result, { verdict: "fail", reason });
  }

  mark(verdict: "skip" | "todo", why: unknown): void {
    Object.assign(this.result, { verdict, reason: typeof why === "string" ? why : undefined });
  }

  context(): Options {
    const counted = (_: unknown, name: string) => {
      return (...args: unknown[]) => (this.#assertions++, require("assert")[name](...args));
    };
    return {
      ...Object.fromEntries(HOOKS.map((name) => [name, (hook: Callback) => void this.hooks[name].push(hook)])),
      name: this.result.name,
      mock: this.#mock,
      assert: new Proxy({}, { get: counted }),
      signal: new AbortController().signal,
      test: (...given: unknown[]) => (this.#assertions++, this.add(false, {}, given)),
      plan: (count: number) => void (this.#planned = count),
      diagnostic: (note: string) => void this.result.notes.push(note),
      skip: (why?: string) => this.mark("skip", why),
      todo: (why?: string) => this.mark("todo", why),
    };
  }
}

function matches(name: string): boolean {
  const [, source, flags] = /^\/(.*)\/([a-z]*)$/.exec(pattern!) ?? [];
  return new RegExp(source ?? pattern, flags).test(name);
}

const root = new Test("", {}, undefined, true);
let declaring = root;
let hasStarted = false;

/** Runs the tests once the file has declared them, and reports when nothing is left to do. */
function begin(): void {
  if (hasStarted) return;
  hasStarted = true;
  const destination = process.env[RESULTS_VARIABLE];
  delete process.env[RESULTS_VARIABLE];
  const { promise: isIdle, resolve } = Promise.withResolvers();
  setImmediate(() => root.open());
  root
    .run(() => isIdle)
    .then(() => {
      const results =
        root.result.verdict === "fail" && root.result.inner.every(({ verdict }) => verdict !== "fail")
          ? [...root.result.inner, { ...root.result, name: "hook", isSuite: false, inner: [] }]
          : root.result.inner;
      if (destination) require("fs").writeSync(Number(destination), JSON.stringify(results));
      else report(results);
    });
  const failRoot = failCurrent;
  process.on("uncaughtException", (error) => (failCurrent ?? ((cause) => root.fail(cause)))(error));
  process.on("beforeExit", () => {
    if (failCurrent === failRoot) resolve(undefined);
    else failCurrent?.("Promise resolution is still pending but the event loop has already resolved");
    if (failCurrent) setImmediate(() => {});
  });
}

function declarer(isSuite: boolean): Callback & Options {
  const withFlags = (flags: Options) => {
    return (...given: unknown[]) => (begin(), declaring.add(isSuite, flags, given));
  };
  return Object.assign(withFlags({}), {
    skip: withFlags({ skip: true }),
    todo: withFlags({ todo: true }),
    only: withFlags({}),
  });
}

const [test, suite] = [declarer(false), declarer(true)];
for (const name of HOOKS) test[name] = (hook: Callback) => void declaring.hooks[name].push(hook);

export = Object.assign(test, {
  test,
  it: test,
  suite,
  describe: suite,
  mock: new MockTracker(),
  run: unavailable("test.run"),
});
