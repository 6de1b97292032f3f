// The functions of wit/world.wit. To return an error, throw its value.

import type { Counts } from "local:skill/skill";
import * as files from "wasm-skill:files/files@0.1.0";

export function count(path: string): Counts {
  const text = files.readText(path);
  return { lines: text.match(/.*\r?\n|.+$/g)?.length ?? 0, words: text.match(/\S+/g)?.length ?? 0 };
}
