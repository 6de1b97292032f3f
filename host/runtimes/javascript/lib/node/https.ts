export = require("../internal/http-client").client("https:");
