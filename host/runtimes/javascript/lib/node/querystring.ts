export = require("unenv/node/querystring").default;
