// Node's own `inspect` and `format`.

export = require("node-inspect-extracted");
