// `console.table`.

const { inspect, getStringWidth } = require("./inspect");

function cell(value: unknown): string {
  const isLarge = typeof value === "object" && value !== null && !Array.isArray(value) && Object.keys(value).length > 2;
  return inspect(value, { depth: isLarge ? -1 : 0, maxArrayLength: 3, breakLength: Infinity });
}

function columnsOf(data: object, only?: string[]): [string, string[]][] {
  if (data instanceof Map || data instanceof Set) {
    const keys: [string, string[]][] = data instanceof Map ? [["Key", [...data.keys()].map(cell)]] : [];
    const values = [...data.values()].map(cell);
    return [["(iteration index)", values.map((_, row) => String(row))], ...keys, ["Values", values]];
  }
  const named: Record<string, string[]> = Object.create(null);
  const plain: string[] = [];
  Object.values(data).forEach((item, row) => {
    const isObject = Object(item) === item;
    if (!isObject && !only) plain[row] = cell(item);
    for (const key of only ?? (isObject ? Object.keys(item) : [])) {
      (named[key] ??= [])[row] = isObject && Object.hasOwn(item, key) ? cell(item[key]) : "";
    }
  });
  const values: [string, string[]][] = plain.length > 0 ? [["Values", plain]] : [];
  return [["(index)", Object.keys(data)], ...Object.entries(named), ...values];
}

export function table(data: object, only?: string[]): string {
  const columns = columnsOf(data, only);
  const widths = columns.map(([head, cells]) =>
    cells.reduce((most, text) => Math.max(most, getStringWidth(text)), getStringWidth(head)),
  );
  const rule = (left: string, middle: string, right: string) =>
    left + widths.map((width) => "─".repeat(width + 2)).join(middle) + right;
  const line = (texts: string[]) =>
    `│ ${texts.map((text, at) => text + " ".repeat(widths[at] - getStringWidth(text))).join(" │ ")} │`;
  const rows = columns[0][1].map((_, row) => line(columns.map(([, cells]) => cells[row] ?? "")));
  return [
    rule("┌", "┬", "┐"),
    line(columns.map(([head]) => head)),
    rule("├", "┼", "┤"),
    ...rows,
    rule("└", "┴", "┘"),
  ].join("\n");
}
