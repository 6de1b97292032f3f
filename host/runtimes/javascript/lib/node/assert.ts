export = require("assert/");
