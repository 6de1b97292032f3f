export = require("tr46");
