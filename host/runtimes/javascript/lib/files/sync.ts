// Every synchronous function of `fs`, from which the other two forms are made.

const { helpers: _, ...descriptors } = require("./descriptors");

export = { ...descriptors, ...require("./entries") } as Record<string, Callback>;
