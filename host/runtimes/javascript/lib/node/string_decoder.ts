export = require("string_decoder/");
