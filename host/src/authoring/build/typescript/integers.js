// Keeps the integers of exports right. The engine takes a u32 for signed, and wraps any that does not fit its type.

const LEAST = { u8: 0n, u16: 0n, u32: 0n, u64: 0n, s8: -128n, s16: -32768n, s32: -(2n ** 31n), s64: -(2n ** 63n) };

export const camel = (name) => name.toLowerCase().replace(/-(.)/g, (_, letter) => letter.toUpperCase());

/** `kinds` are the WIT's types as wit-parser writes them. A type is a primitive's name, or an index among them. */
export function checked(kinds, { name, params, result }, implementation) {
  const kindOf = (type) => (kinds[type]?.type === undefined ? (kinds[type] ?? type) : kindOf(kinds[type].type));

  /** A copy of `value`, with what `change` makes of each integer in it. */
  function withIntegers(change, type, value) {
    const kind = kindOf(type);
    if (typeof kind === "string") return kind in LEAST ? change(kind, value) : value;
    if (kind === null || kind === undefined || value === null || value === undefined) return value;
    const inner = (type, value) => withIntegers(change, type, value);
    const tagged = (types) => (value.val === undefined ? value : { ...value, val: inner(types[value.tag], value.val) });
    if ("option" in kind)
      return kindOf(kind.option).option === undefined ? inner(kind.option, value) : tagged({ some: kind.option });
    if ("list" in kind)
      return value instanceof Uint8Array ? value : Array.from(value, (item) => inner(kind.list, item));
    if ("tuple" in kind) return kind.tuple.types.map((type, at) => inner(type, value[at]));
    if ("map" in kind) return new Map([...value].map((pair) => pair.map((part, at) => inner(kind.map[at], part))));
    if ("result" in kind) return tagged(kind.result);
    if ("variant" in kind) return tagged(Object.fromEntries(kind.variant.cases.map((it) => [it.name, it.type])));
    if (!("record" in kind)) return value;
    return Object.fromEntries(kind.record.fields.map((it) => [camel(it.name), inner(it.type, value[camel(it.name)])]));
  }

  const fromEngine = (kind, value) => (kind === "u32" ? value >>> 0 : value);

  function toEngine(kind, value) {
    const whole = typeof value === "bigint" || Number.isInteger(value) ? BigInt(value) - LEAST[kind] : -1n;
    if (whole < 0n || whole >= 2n ** BigInt(kind.slice(1))) throw new RangeError(`${name} gave ${value} as a ${kind}`);
    return kind.endsWith("64") ? BigInt(value) : Number(value) | 0;
  }

  const { ok, err } = kindOf(result)?.result ?? { ok: result };
  return (...values) => {
    let value;
    try {
      value = implementation(...params.map(({ type }, at) => withIntegers(fromEngine, type, values[at])));
    } catch (error) {
      throw error instanceof Error ? error : withIntegers(toEngine, err, error);
    }
    return withIntegers(toEngine, ok, value);
  };
}
