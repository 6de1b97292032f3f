export = require("../web/streams");
