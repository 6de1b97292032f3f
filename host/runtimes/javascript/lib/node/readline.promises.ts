export = require("readline").promises;
