// Node's `primordials`, such as `ArrayPrototypeMap`, for its `inspect`. Each is worked out from its name when it is
// asked for: making them all takes longer than most scripts run.

const uncurryThis = Function.prototype.bind.bind(Function.prototype.call);
const TypedArray = Object.getPrototypeOf(Uint8Array);

const SPECIAL: Options = {
  ArrayPrototypePushApply: (array: unknown[], items: unknown[]) => array.push(...items),
  SafeMap: Map,
  SafeSet: Set,
  SafeStringIterator: function (text: string) {
    return text[Symbol.iterator]();
  },
  SafeWeakMap: WeakMap,
  TypedArray,
  internalBinding: () => ({ hasIntl: false }),
  uncurryThis,
};

function key(name: string): string | symbol {
  const lowered = (text: string) => text[0].toLowerCase() + text.slice(1);
  return name.startsWith("Symbol") ? (Symbol as any)[lowered(name.slice(6))] : lowered(name);
}

function find(name: string): unknown {
  const whole = (text: string) => SPECIAL[text] ?? (globalThis as Options)[text];
  if (whole(name)) return whole(name);
  const owner = /^(Array|Error|JSON|Math|Number|Object|Reflect|String|Symbol)(?!Prototype|Buffer)(.+)/.exec(name);
  if (owner) return whole(owner[1])[owner[2]] ?? whole(owner[1])[key(owner[2])];
  const at = name.indexOf("Prototype");
  const [{ prototype }, member] = [whole(name.slice(0, at)), name.slice(at + 9)];
  if (!member) return prototype;
  const getter = member.startsWith("Get") && Object.getOwnPropertyDescriptor(prototype, key(member.slice(3)))?.get;
  return uncurryThis(getter || prototype[key(member)]);
}

export = new Proxy({}, { get: (_, name: string) => find(name) });
