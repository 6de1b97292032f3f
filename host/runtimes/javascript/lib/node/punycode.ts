export = require("punycode/");
