import type { Outcome } from "./outcome";
import type { Refusal } from "./values";

/** The base of all of this package's errors. */
export class WasmSkillError extends Error {
  override name = this.constructor.name;
}

/** An argument, a setting or a skill is malformed. */
export class InvalidError extends WasmSkillError {}

/** There is no such skill, function, script or checkpoint. */
export class NotFoundError extends WasmSkillError {}

/** It cannot run in the sandbox. */
export class UnsupportedError extends WasmSkillError {}

/** A limit was passed before any guest ran. */
export class StoppedError extends WasmSkillError {}

/** The disk, the network, an installer or the host itself failed. */
export class HostError extends WasmSkillError {}

/** The policy does not allow it. */
export class RefusedError extends WasmSkillError {
  constructor(
    message: string,
    readonly refusal: Refusal,
  ) {
    super(message);
  }
}

/** A guest ran and did not succeed, and its value was asked for. */
export class CallFailedError extends WasmSkillError {
  constructor(
    message: string,
    readonly outcome: Outcome,
  ) {
    super(message);
  }
}

export interface ErrorView {
  kind: string;
  message: string;
  refusal: Refusal | null;
}

const BY_KIND: Record<string, typeof WasmSkillError> = {
  invalid: InvalidError,
  notFound: NotFoundError,
  unsupported: UnsupportedError,
  stopped: StoppedError,
};

export function errorOf({ kind, message, refusal }: ErrorView): WasmSkillError {
  return refusal ? new RefusedError(message, refusal) : new (BY_KIND[kind] ?? HostError)(message);
}
