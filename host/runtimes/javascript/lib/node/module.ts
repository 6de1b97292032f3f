const { Module } = require("../modules/commonjs");

// `import` sees only what is enumerable, which a class's own methods are not.
for (const name of ["builtinModules", "createRequire"]) Object.defineProperty(Module, name, { enumerable: true });

export = Module;
