export = require("path");
