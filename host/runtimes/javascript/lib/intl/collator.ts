// Dictionary order: letters decide first, then accents, then case. Scripts other than Latin go by code point.

/** Unicode's default order of the ASCII signs, which all come before digits and letters. */
const SIGNS = "\t\n\v\f\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$";
const SPELLED_OUT: Record<string, string> = { ß: "ss", æ: "ae", œ: "oe", ø: "o\u0338", ł: "l\u0335", đ: "d\u0335" };

const keys = new Map<string, string[]>();

function weigh(sign: string): string {
  const rank = SIGNS.indexOf(sign);
  return rank < 0 ? `\x2f${sign}` : String.fromCharCode(rank + 1);
}

/** Three strings whose plain order is that of the letters, the accents and the cases. */
function keyOf(text: string, numeric: boolean): string[] {
  const id = `${+numeric}${text}`;
  if (keys.has(id)) return keys.get(id)!;
  const split = text.normalize("NFD");
  const lower = split.toLowerCase().replace(/[ßæœøłđ]/g, (letter) => SPELLED_OUT[letter]);
  let letters = lower.replace(/\p{M}/gu, "").replace(/[^\p{L}\p{N}]/gu, weigh);
  if (numeric) letters = letters.replace(/0*(\d+)/g, (_, digits) => `0${String.fromCharCode(digits.length)}${digits}`);
  const cases = split
    .replace(/\p{M}/gu, "")
    .replace(/\P{Lu}/gu, "0")
    .replace(/\p{Lu}/gu, "1");
  const key = [letters, lower.replace(/\P{M}/gu, " ").trimEnd(), cases.replace(/0+$/, "")];
  if (keys.size > 100_000) keys.clear();
  keys.set(id, key);
  return key;
}

const LEVELS: Record<string, number[]> = { base: [0], accent: [0, 1], case: [0, 2], variant: [0, 1, 2] };

export function compare(a: string, b: string, options?: Options): number {
  const [first, second] = [keyOf(a, Boolean(options?.numeric)), keyOf(b, Boolean(options?.numeric))];
  for (const level of LEVELS[options?.sensitivity ?? "variant"]) {
    if (first[level] !== second[level]) return first[level] < second[level] ? -1 : 1;
  }
  return 0;
}

export class Collator {
  compare: (a: unknown, b: unknown) => number;
  resolvedOptions: () => Options;

  constructor(_locale?: unknown, options?: Options) {
    this.compare = (a, b) => compare(String(a), String(b), options);
    this.resolvedOptions = () => ({ locale: "en-US", ...options });
  }
}
