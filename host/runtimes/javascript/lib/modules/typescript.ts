// Strips types. Every statement stays on its line, so stack traces need no source map.

const { transform } = require("sucrase");

/** A namespace on one line, or up to the brace with its indentation. */
const NAMESPACE = /^([ \t]*)(?:export\s+)?namespace\s+([\w.]+)\s*\{(.*\}[ \t;]*$|[^]*?\n\1\})/gm;
const CODE = /\bexport\s+(?:const|let|var|class|enum|function|async)\b/;

export function stripTypes(source: string, file: string): string {
  // Sucrase drops a namespace whole, which is right only if it holds nothing but types.
  const namespace = source.includes("namespace") && [...source.matchAll(NAMESPACE)].find((it) => CODE.test(it[3]));
  if (namespace)
    throw new SyntaxError(
      `${file}: the namespace ${namespace[2]} holds code, which stripping types cannot keep; make it a module`,
    );
  const transforms = file.endsWith("x") ? ["typescript", "jsx"] : ["typescript"];
  try {
    return transform(source, { transforms, disableESTransforms: true, jsxRuntime: "automatic", production: true }).code;
  } catch (error) {
    throw new SyntaxError(`${file}: ${error.message}`);
  }
}
