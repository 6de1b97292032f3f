// As much of `Intl` as reports need. Every locale is formatted as en-US, as in a Node built with English only.

import { lazy } from "../internal/lazy";

/** These classes can be called without `new`. */
function callable(Kind: any): unknown {
  Kind.supportedLocalesOf = (locales: string | string[]) =>
    [locales].flat().filter((locale) => /^en(-US)?$/.test(locale));
  return new Proxy(Kind, { apply: (_, __, args) => new Kind(...args) });
}

const Intl = {};
lazy(Intl, {
  Collator: () => callable(require("./collator").Collator),
  DateTimeFormat: () => callable(require("./dates").DateTimeFormat),
  NumberFormat: () => callable(require("./numbers").NumberFormat),
  Segmenter: () => require("./segments").Segmenter,
});

export = Intl;
