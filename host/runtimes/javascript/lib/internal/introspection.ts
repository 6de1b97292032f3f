// What V8 tells Node's `inspect` about values.

const ONLY_ENUMERABLE = 2;

function getOwnNonIndexProperties(value: ArrayLike<unknown>, filter: number): (string | symbol)[] {
  // A key for each byte would cost more than the rest of printing a large array.
  if (ArrayBuffer.isView(value) && value.length > 1000) return [];
  const keys = Reflect.ownKeys(value);
  const isIndex = (key: string | symbol) => typeof key === "string" && String(Number(key) >>> 0) === key;
  const named = keys.slice(keys.findLastIndex(isIndex) + 1);
  return filter === ONLY_ENUMERABLE
    ? named.filter((key) => Object.prototype.propertyIsEnumerable.call(value, key))
    : named;
}

export = {
  constants: { ALL_PROPERTIES: 0, ONLY_ENUMERABLE, kPending: 0, kRejected: 2 },
  getOwnNonIndexProperties,
  getPromiseDetails: native.promiseDetails,
  getProxyDetails(value: unknown, withHandler = true): unknown {
    const details = native.proxyDetails(value);
    return withHandler ? details : details?.[0];
  },
  // The engine cannot look into an iterator or a weak collection without changing it.
  previewEntries: (_value: unknown, isIterator?: boolean) => (isIterator ? [[], false] : []),
  getConstructorName: (value: object): string =>
    value.constructor?.name || Object.prototype.toString.call(value).slice(8, -1),
  getExternalValue: () => 0n,
  Proxy,
};
