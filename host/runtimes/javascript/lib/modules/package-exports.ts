export = require("resolve.exports");
