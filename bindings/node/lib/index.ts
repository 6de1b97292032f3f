/// <reference lib="esnext.disposable" preserve="true" />

export {
  CallFailedError,
  HostError,
  InvalidError,
  NotFoundError,
  RefusedError,
  StoppedError,
  UnsupportedError,
  WasmSkillError,
} from "./errors";
export { Host, Plan } from "./host";
export { Outcome } from "./outcome";
export { Session } from "./session";
export { Tools } from "./tools";
export type * from "./settings";
export type * from "./values";
