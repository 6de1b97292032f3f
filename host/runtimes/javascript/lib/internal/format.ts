// `util.format`. Most lines hold only strings and numbers, and do without loading `inspect`.

function isPlain(value: unknown): boolean {
  const type = typeof value;
  return type === "string" || type === "boolean" || value == null || (type === "number" && !Object.is(value, -0));
}

export function format(args: unknown[], options: object = {}): string {
  const hasPlaceholders = args.length > 1 && typeof args[0] === "string" && args[0].includes("%");
  if (!hasPlaceholders && args.every(isPlain)) return args.map(String).join(" ");
  return require("./inspect").formatWithOptions(options, ...args);
}
