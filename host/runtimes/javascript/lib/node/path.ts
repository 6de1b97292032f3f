import { wrongType } from "../internal/errors";

const base = require("path-browserify");
const path: Options = { ...base, toNamespacedPath: (given: string) => given };

// The package's errors lack Node's code.
for (const name of [
  "basename",
  "dirname",
  "extname",
  "isAbsolute",
  "join",
  "normalize",
  "parse",
  "relative",
  "resolve",
]) {
  path[name] = (...args: unknown[]) => {
    try {
      return base[name](...args);
    } catch {
      throw wrongType(
        "path",
        "of type string",
        args.find((each) => typeof each !== "string"),
      );
    }
  };
}
path.format = (parts: Options) => base.format({ ...parts, ext: parts.ext?.replace(/^(?=[^.])/, ".") });
path.matchesGlob = (given: string, pattern: string) => require("../files/glob").matcher(pattern)(given);
path.posix = path;
path.win32 = { sep: "\\", delimiter: ";", isAbsolute: (given: string) => /^([a-z]:)?[\\/]/i.test(given) };

export = path;
