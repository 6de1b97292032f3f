export class Headers {
  #values = new Map<string, string[]>();

  constructor(given?: any) {
    for (const [name, value] of given?.[Symbol.iterator] ? given : Object.entries(given ?? {}))
      this.append(name, value);
  }

  get [Symbol.toStringTag](): string {
    return "Headers";
  }

  append(name: string, value: unknown): void {
    const [key, text] = [String(name).toLowerCase(), String(value).trim()];
    if (!/^[\w!#$%&'*+.^`|~-]+$/.test(key)) throw new TypeError(`Headers.append: "${name}" is an invalid header name.`);
    if (/[\r\n]/.test(text)) throw new TypeError(`Headers.append: the value of "${name}" is invalid.`);
    this.#values.set(key, [...(this.#values.get(key) ?? []), text]);
  }

  set(name: string, value: unknown): void {
    this.delete(name);
    this.append(name, value);
  }

  delete(name: string): void {
    this.#values.delete(name.toLowerCase());
  }
  get(name: string): string | null {
    return this.#values.get(name.toLowerCase())?.join(", ") ?? null;
  }
  has(name: string): boolean {
    return this.#values.has(name.toLowerCase());
  }
  getSetCookie(): string[] {
    return [...(this.#values.get("set-cookie") ?? [])];
  }

  *entries(): Generator<[string, string]> {
    for (const name of [...this.#values.keys()].sort()) {
      for (const value of name === "set-cookie" ? this.getSetCookie() : [this.get(name)!]) yield [name, value];
    }
  }

  keys(): Iterable<string> {
    return this.entries().map(([name]) => name);
  }
  values(): Iterable<string> {
    return this.entries().map(([, value]) => value);
  }
  forEach(visit: Callback, self?: unknown): void {
    this.entries().forEach(([name, value]) => visit.call(self, value, name, this));
  }
  [Symbol.iterator](): Iterator<[string, string]> {
    return this.entries();
  }

  [Symbol.for("nodejs.util.inspect.custom")](_depth: number, options: object, inspect: Callback): string {
    return `Headers ${inspect(Object.fromEntries(this), options)}`;
  }
}
