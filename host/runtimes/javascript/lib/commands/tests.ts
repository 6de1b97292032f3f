// `node --test`: finds the files, and runs each as a child.

import { FOLDER, typeOf } from "../files/paths";
import { RESULTS_VARIABLE, type Result, optionOf, report } from "../internal/test-report";
import { fail } from "./node";

const SCRIPT = /\.[cm]?[jt]s$/;
const NAMED_AS_TEST = /(^|\/)test\/|(^|\/)(test(-[^/]*)?|[^/]*[._-]test)\.[cm]?[jt]s$/;

function filesOf(operand: string): string[] {
  const { globSync } = require("fs");
  if (typeOf(operand) === undefined) {
    const found = globSync(operand);
    return found.length > 0 || operand.includes("*") ? found : fail(`Could not find '${operand}'`);
  }
  if (typeOf(operand) !== FOLDER) return [operand];
  const inside: string[] = globSync("**/*", { cwd: operand, exclude: (name: string) => name.endsWith("node_modules") });
  const files = inside.map((file) => require("path").join(operand, file));
  return files.filter((file) => SCRIPT.test(file) && NAMED_AS_TEST.test(file));
}

function runFile(file: string): Result[] {
  const began = performance.now();
  const options = process.execArgv.filter((word) => word !== "--test");
  const { status, output } = require("child_process").spawnSync("node", [...options, file], {
    stdio: ["ignore", "inherit", "inherit", "pipe"],
    env: { ...process.env, [RESULTS_VARIABLE]: 3 },
    encoding: "utf8",
    maxBuffer: Infinity,
  });
  const results: Result[] = output?.[3] ? JSON.parse(output[3]) : [];
  const milliseconds = Number((performance.now() - began).toFixed(3));
  const whole = { name: file, isSuite: false, milliseconds, notes: [], inner: [] };
  if (status !== 0) return [...results, { ...whole, verdict: "fail", reason: `it ended with status ${status}` }];
  return output[3] ? results : [{ ...whole, verdict: "pass" }];
}

export function runTests(operands: string[]): void {
  const reporter = optionOf("--test-reporter");
  if (reporter && !["tap", "spec"].includes(reporter)) fail("the sandbox has the test reporters tap and spec", 9);
  const lacking = process.execArgv.find((word) =>
    /^--(test-(only|shard|skip-pattern|reporter-destination)|.*coverage)/.test(word),
  );
  if (lacking) fail(`${lacking} is not available in the sandbox`, 9);
  report([...new Set((operands.length > 0 ? operands : ["."]).flatMap(filesOf))].toSorted().flatMap(runFile));
}
