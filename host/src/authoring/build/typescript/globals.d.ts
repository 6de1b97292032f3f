/** Lines go to the host's log, if the world imports wasm-skill:skill/report. */
declare const console: Record<"debug" | "log" | "info" | "warn" | "error", (...values: unknown[]) => void>;

declare class TextEncoder {
  encode(text?: string): Uint8Array;
}

declare class TextDecoder {
  constructor(encoding?: "utf-8");
  /** Throws if the bytes are not UTF-8. */
  decode(bytes?: Uint8Array | ArrayBuffer): string;
}
