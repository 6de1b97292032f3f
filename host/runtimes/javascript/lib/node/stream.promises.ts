export = require("stream").promises;
