export = require("unenv/node/url").default;
