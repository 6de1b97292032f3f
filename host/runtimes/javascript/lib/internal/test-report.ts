// What `node:test` prints.

export interface Result {
  name: string;
  isSuite: boolean;
  verdict: "pass" | "fail" | "skip" | "todo";
  milliseconds: number;
  /** Why it failed or was left out. */
  reason?: string;
  notes: string[];
  inner: Result[];
}

/** Set for each file that `node --test` runs. It names the descriptor for that file's results. */
export const RESULTS_VARIABLE = "NODE_TEST_CONTEXT";

export const optionOf = (name: string): string | undefined =>
  process.execArgv.map((word, at, all) => (word === name ? all[at + 1] : word.split(`${name}=`)[1])).findLast(Boolean);

const indent = (lines: string[], spaces: string) => lines.map((line) => spaces + line);

function asTap({ name, verdict, milliseconds, reason, notes, inner }: Result, at: number): string[] {
  const remark = { skip: " # SKIP", todo: " # TODO" }[verdict as string];
  const error = verdict === "fail" ? ["error: |-", ...indent(String(reason).split("\n"), "  ")] : [];
  const title = name.replace(/[#\\]/g, "\\$&").replaceAll("\n", "\\n");
  return [
    `# Subtest: ${title}`,
    ...indent([...inner.flatMap(asTap), ...(inner.length > 0 ? [`1..${inner.length}`] : [])], "    "),
    `${verdict === "fail" ? "not ok" : "ok"} ${at + 1} - ${title}${remark ? remark + (reason ? ` ${reason}` : "") : ""}`,
    ...indent(["---", `duration_ms: ${milliseconds}`, ...error, "..."], "  "),
    ...indent(notes, "# "),
  ];
}

function asSpec({ name, verdict, milliseconds, reason, notes, inner }: Result): string[] {
  const remark = { skip: ` # ${reason ?? "SKIP"}`, todo: ` # ${reason ?? "TODO"}` }[verdict as string] ?? "";
  const line = `${{ fail: "✖", skip: "﹣" }[verdict as string] ?? "✔"} ${name} (${milliseconds}ms)${remark}`;
  const details = [...(verdict === "fail" ? String(reason).split("\n") : []), ...indent(notes, "ℹ ")];
  return [
    ...(inner.length > 0 ? [`▶ ${name}`] : []),
    ...indent(inner.flatMap(asSpec), "  "),
    line,
    ...indent(details, "  "),
  ];
}

/** Prints the results, and sets the exit status. */
export function report(results: Result[]): void {
  const flatten = (result: Result): Result[] => [result, ...result.inner.flatMap(flatten)];
  const all = results.flatMap(flatten);
  if (all.some(({ verdict }) => verdict === "fail")) process.exitCode = 1;
  const tests = all.filter(({ isSuite }) => !isSuite);
  const count = (wanted: string) => tests.filter(({ verdict }) => verdict === wanted).length;
  const totals = [`tests ${tests.length}`, `suites ${all.length - tests.length}`, `pass ${count("pass")}`];
  totals.push(`fail ${count("fail")}`, "cancelled 0", `skipped ${count("skip")}`, `todo ${count("todo")}`);
  totals.push(`duration_ms ${(process.uptime() * 1000).toFixed(3)}`);
  const lines =
    (optionOf("--test-reporter") ?? "tap") === "tap"
      ? ["TAP version 13", ...results.flatMap(asTap), `1..${results.length}`, ...indent(totals, "# ")]
      : [...results.flatMap(asSpec), ...indent(totals, "ℹ ")];
  process.stdout.write(`${lines.join("\n")}\n`);
}
