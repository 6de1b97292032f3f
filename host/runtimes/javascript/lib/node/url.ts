import { fileURLToPath, toFileUrl } from "../internal/file-urls";
import { lazy } from "../internal/lazy";

function pathToFileURL(path: string): URL {
  const absolute = require("path").resolve(path);
  return new (require("../web/url").URL)(toFileUrl(path.endsWith("/") && absolute !== "/" ? `${absolute}/` : absolute));
}

const url = { fileURLToPath, pathToFileURL };
for (const name of ["URL", "URLSearchParams"]) lazy(url, { [name]: () => require("../web/url")[name] });
for (const name of ["Url", "parse", "format", "resolve", "domainToASCII", "domainToUnicode", "urlToHttpOptions"]) {
  lazy(url, { [name]: () => require("../internal/legacy-url")[name] });
}

export = url;
