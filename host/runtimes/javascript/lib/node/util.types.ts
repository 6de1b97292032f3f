// Tests by the engine's own class of an object, which no prototype can fake.

const { classOf } = native;
const tagOf = (value: any): unknown => value?.[Symbol.toStringTag];

function like(...samples: unknown[]): (value: unknown) => boolean {
  const classes = samples.map((sample) => classOf(sample));
  return (value) => classes.includes(classOf(value));
}

const typedName = Object.getOwnPropertyDescriptor(
  Object.getPrototypeOf(Uint8Array.prototype),
  Symbol.toStringTag,
)!.get!;
const isFunction = (value: unknown, tag: RegExp) => typeof value === "function" && tag.test(String(tagOf(value)));
const boxes = [0, "", false, 0n, Symbol.iterator].map(Object);

const types: Record<string, (value: any) => boolean> = {
  isAnyArrayBuffer: like(new ArrayBuffer(0), new SharedArrayBuffer(0)),
  isArgumentsObject: (value) => Object.prototype.toString.call(value) === "[object Arguments]" && !tagOf(value),
  isArrayBuffer: like(new ArrayBuffer(0)),
  isArrayBufferView: ArrayBuffer.isView,
  isAsyncFunction: (value) => isFunction(value, /^Async/),
  isBigIntObject: like(boxes[3]),
  isBooleanObject: like(boxes[2]),
  isBoxedPrimitive: like(...boxes),
  isDataView: like(new DataView(new ArrayBuffer(0))),
  isDate: like(new Date(0)),
  isExternal: () => false,
  isGeneratorFunction: (value) => isFunction(value, /Generator/),
  isGeneratorObject: (value) => typeof value === "object" && String(tagOf(value)).endsWith("Generator"),
  isMap: like(new Map()),
  isMapIterator: like(new Map().keys()),
  isModuleNamespaceObject: (value) => tagOf(value) === "Module" && Object.getPrototypeOf(value) === null,
  isNativeError: (Error as any).isError,
  isNumberObject: like(boxes[0]),
  isPromise: like(Promise.resolve()),
  isProxy: like(new Proxy({}, {})),
  isRegExp: like(/./),
  isSet: like(new Set()),
  isSetIterator: like(new Set().keys()),
  isSharedArrayBuffer: like(new SharedArrayBuffer(0)),
  isStringObject: like(boxes[1]),
  isSymbolObject: like(boxes[4]),
  isTypedArray: (value) => typedName.call(value) !== undefined,
  isWeakMap: like(new WeakMap()),
  isWeakSet: like(new WeakSet()),
};
for (const kind of "Int8 Uint8 Uint8Clamped Int16 Uint16 Int32 Uint32 Float32 Float64 BigInt64 BigUint64".split(" ")) {
  types[`is${kind}Array`] = (value) => typedName.call(value) === `${kind}Array`;
}

export = types;
