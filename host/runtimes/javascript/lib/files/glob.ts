// `fs.glob` and `path.matchesGlob`.

import { FOLDER, toPath } from "./paths";

export const matcher = (pattern: string | string[]): ((path: string) => boolean) => require("picomatch/posix")(pattern);

export function globSync(patterns: string | string[], { cwd = ".", exclude, withFileTypes }: Options = {}): unknown[] {
  const { join, resolve } = require("path");
  const isExcluded = Array.isArray(exclude) ? matcher(exclude) : (exclude ?? (() => false));
  const found = new Map<string, unknown>();
  for (const pattern of [patterns].flat().map((each) => each.replace(/^(\.\/)+/, ""))) {
    const { base, glob } = require("picomatch/posix").scan(pattern);
    const [matches, levels] = [matcher(pattern), glob.includes("**") ? Infinity : glob.split("/").length];
    const folders: [string, number][] = [[glob ? base : require("path").dirname(base), 1]];
    for (const [folder, level] of folders) {
      const real = resolve(toPath(cwd), folder);
      if (require("./paths").typeOf(real) !== FOLDER) continue;
      for (const entry of require("fs").readdirSync(real, { withFileTypes: true })) {
        const path = join(folder, entry.name);
        if (isExcluded(withFileTypes && !Array.isArray(exclude) ? entry : path)) continue;
        if (matches(path)) found.set(path, withFileTypes ? entry : path);
        if (entry.isDirectory() && level < levels && (entry.name[0] !== "." || /(^|\/)\./.test(glob)))
          folders.push([path, level + 1]);
      }
    }
  }
  return [...found.values()];
}
