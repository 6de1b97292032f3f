export = require("../internal/http-client").client("http:");
