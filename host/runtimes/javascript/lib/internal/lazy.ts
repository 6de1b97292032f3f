// Properties whose modules load on first use.

export function lazy(target: object, makers: Record<string, () => unknown>, enumerable = true): void {
  for (const name in makers) {
    const set = (value: unknown) =>
      Reflect.defineProperty(target, name, { value, enumerable, writable: true, configurable: true });
    const get = () => {
      const value = makers[name]();
      set(value);
      return value;
    };
    Object.defineProperty(target, name, { get, set, enumerable, configurable: true });
  }
}
