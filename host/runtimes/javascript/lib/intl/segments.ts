// Packages that measure text for terminals split it into graphemes as they load.

const PATTERNS: Record<string, RegExp> = {
  grapheme: /\r\n|\p{RI}{2}|[^](?:[\p{M}\p{Emoji_Modifier}\u{e0020}-\u{e007f}]|\u200d\p{Extended_Pictographic}?)*/gu,
  word: /[\p{L}\p{N}\p{M}_]+(?:['’.][\p{L}\p{N}\p{M}_]+)*| +|[^]/gu,
  sentence: /[^]+?(?:[.!?]+(?:\s+|$)|\n|$)/gu,
};

export class Segmenter {
  #granularity: string;

  constructor(_locale?: unknown, options?: Options) {
    this.#granularity = options?.granularity ?? "grapheme";
  }

  segment(input: string): object[] {
    return Array.from(input.matchAll(PATTERNS[this.#granularity]), ({ 0: segment, index }) => ({
      segment,
      index,
      input,
      ...(this.#granularity === "word" && { isWordLike: /[\p{L}\p{N}]/u.test(segment) }),
    }));
  }
}
