export = require("assert/build/internal/util/comparisons");
