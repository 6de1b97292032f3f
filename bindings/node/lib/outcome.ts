import { CallFailedError } from "./errors";
import type { Change, Refusal } from "./values";

const SHOWN_OF_STDERR = 2000;

export interface OutcomeView {
  value?: unknown;
  stdout: string;
  stderr: string;
}

/** How a guest ended, and what it did. */
export class Outcome<Value = any> {
  /** Names the call, for `changes` and `undo`. */
  declare readonly id: string;
  declare readonly exitCode: number;
  /** For a person: why it is not ok. */
  declare readonly failure?: string;
  /** The error that a function returned. */
  declare readonly error?: unknown;
  /** `trap`, or the limit at which it was stopped, such as `time`. Its changes were then rolled back. */
  declare readonly stop?: string;
  declare readonly changes: Change[];
  declare readonly refusals: Refusal[];
  declare readonly warnings: string[];
  declare readonly seconds: number;
  declare readonly memory: number;
  readonly ok: boolean;
  readonly stdoutBytes: Uint8Array;
  readonly stderrBytes: Uint8Array;
  readonly #value: unknown;

  /** @internal */
  constructor({ value, stdout, stderr, ...rest }: OutcomeView) {
    this.ok = Object.assign(this, rest).exitCode === 0;
    this.stdoutBytes = Buffer.from(stdout, "base64");
    this.stderrBytes = Buffer.from(stderr, "base64");
    this.#value = value;
  }

  /** What the function returned. Throws a `CallFailedError` if it did not. */
  get value(): Value {
    return this.check().#value as Value;
  }

  get stdout(): string {
    return this.stdoutBytes.toString();
  }

  get stderr(): string {
    return this.stderrBytes.toString();
  }

  /** Throws a `CallFailedError` unless it is ok. */
  check(): this {
    if (this.ok) return this;
    const refused = this.refusals.map(({ action, reason }) => `refused to ${action}: ${reason}`);
    const lines = [this.failure, ...refused, this.stderr.slice(-SHOWN_OF_STDERR).trim()];
    throw new CallFailedError(lines.filter(Boolean).join("\n"), this);
  }
}
