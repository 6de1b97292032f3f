export = require("@pkgjs/parseargs");
