// Strips types. Every statement stays on its line, so stack traces need no source map.

const { transform } = require("sucrase");

/** Sucrase drops a namespace whole, which is right only if it holds nothing but types. */
const NAMESPACE_WITH_CODE =
  /^([ \t]*)(?:export\s+)?namespace\s+([\w.]+)\s*\{(?:(?!\n\1\})[^])*?\bexport\s+(?:const|let|var|class|enum|function|async)\b/m;

export function stripTypes(source: string, file: string): string {
  const namespace = source.includes("namespace") && NAMESPACE_WITH_CODE.exec(source);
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
