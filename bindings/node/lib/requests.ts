// Seeing an operation of the host through.

import { AsyncResource } from "node:async_hooks";
import { inspect } from "node:util";
import { errorOf, type ErrorView, InvalidError } from "./errors";
import type { SessionOptions, Tool } from "./settings";
import type { ApprovalRequest, SessionEvent } from "./values";

interface NativeRequest {
  answer(id: number, answer: string): void;
  cancel(): void;
  free(): void;
}

const native: {
  Request: new (handle: number, operation: string, deliver: (message: string) => void) => NativeRequest;
  runNow(handle: number, operation: string): string;
  release(handle: number): void;
} = require("../wasm-skill.node");

type Last = { type: "result"; value: unknown } | { type: "error"; error: ErrorView };
type Question =
  | { type: "approval"; id: number; request: ApprovalRequest }
  | { type: "tool"; id: number; name: string; arguments: unknown };
type Message = Last | Question | { type: "event"; event: SessionEvent };

export interface Callbacks extends Pick<SessionOptions, "approve" | "onEvent"> {
  tools?: Map<string, Tool>;
}

const open = new Set<number>();
const forgotten = new FinalizationRegistry(release);
// So that no session's private folders are left behind.
process.once("exit", () => open.forEach(release));

function release(handle: number): void {
  if (open.delete(handle)) native.release(handle);
}

/** An object of the host. `close`, `using` or the garbage collector frees it. */
export abstract class Handle {
  readonly #number: number;
  readonly #callbacks: Callbacks;

  /** @internal */
  constructor(number: number, callbacks: Callbacks = {}) {
    this.#number = number;
    this.#callbacks = callbacks;
    open.add(number);
    forgotten.register(this, number, this);
  }

  /** Calls that have begun go on. */
  close(): void {
    forgotten.unregister(this);
    release(this.#number);
  }

  [Symbol.dispose](): void {
    this.close();
  }

  /** @internal */
  protected get callbacks(): Callbacks {
    return this.#callbacks;
  }

  /** @internal */
  protected request<T>(operation: object, signal?: AbortSignal, callbacks = this.#callbacks): Promise<T> {
    return request(this.#number, operation, callbacks, signal) as Promise<T>;
  }
}

/** Refuses other options than `known`. A misspelt `signal` would otherwise never abort. */
export function only<Options extends object>(options: Options, ...known: (keyof Options)[]): Options {
  const isPlain = typeof options === "object" && !(options instanceof AbortSignal);
  if (!isPlain || Object.keys(options).some((key) => !known.includes(key as keyof Options))) {
    throw new InvalidError(`bad options: pass an object with any of ${known.join(", ")}`);
  }
  return options;
}

/** For an operation that waits for nothing. */
export function requestNow<T>(handle: number, operation: object): T {
  const last: Last = JSON.parse(native.runNow(handle, encode(operation)));
  if (last.type === "error") throw errorOf(last.error);
  return last.value as T;
}

async function request(handle: number, operation: object, callbacks: Callbacks, signal?: AbortSignal) {
  signal?.throwIfAborted();
  const { last, failures } = await converse(handle, encode(operation), callbacks, signal);
  if (failures.length > 0) throw failures[0];
  if (last.type === "result") return last.value;
  throw last.error.kind === "cancelled" ? signal?.reason : errorOf(last.error);
}

/** Answers the host until its last message. What a listener or an approver throws cancels the request. */
function converse(handle: number, operation: string, callbacks: Callbacks, signal?: AbortSignal) {
  return new Promise<{ last: Last; failures: unknown[] }>((resolve) => {
    const failures: unknown[] = [];
    const scope = new AsyncResource("wasm-skill");
    const cancel = () => request.cancel();
    const fail = (error: unknown) => {
      failures.push(error);
      cancel();
    };
    const receive = (message: Message) => {
      if (message.type === "result" || message.type === "error") {
        signal?.removeEventListener("abort", cancel);
        request.free();
        resolve({ last: message, failures });
      } else if (message.type === "event") {
        new Promise((done) => done(callbacks.onEvent?.(message.event))).catch(fail);
      } else {
        answerTo(message, callbacks, signal).then((answer) => request.answer(message.id, answer), fail);
      }
    };
    const request = new native.Request(handle, operation, (text) =>
      scope.runInAsyncScope(receive, null, JSON.parse(text)),
    );
    signal?.addEventListener("abort", cancel);
  });
}

async function answerTo(question: Question, { approve, tools }: Callbacks, signal?: AbortSignal): Promise<string> {
  if (question.type === "approval") {
    const decision = await approve?.(question.request);
    return encode(decision === true ? "allow" : typeof decision === "string" ? decision : "deny");
  }
  try {
    const result = await tools?.get(question.name)?.run(question.arguments, { signal });
    return encode({ text: typeof result === "string" ? result : encode(result ?? null), isError: false });
  } catch (error) {
    return encode({ text: error instanceof Error ? String(error) : inspect(error), isError: true });
  }
}

function encode(value: unknown): string {
  try {
    return JSON.stringify(value, plain);
  } catch (error) {
    throw new InvalidError(`bad argument: ${error instanceof Error ? error.message : error}`);
  }
}

/** Left to itself, JSON would silently make null of NaN and an empty object of a Map. */
function plain(this: Record<string, unknown>, key: string, value: unknown): unknown {
  const original = this[key];
  // As base64, bytes would pass for text where text is wanted.
  if (original instanceof Uint8Array) return [...original];
  if (value instanceof Map) return Object.fromEntries(value);
  if (value instanceof Set) return [...value];
  return typeof value === "bigint" || (typeof value === "number" && !Number.isFinite(value)) ? String(value) : value;
}
