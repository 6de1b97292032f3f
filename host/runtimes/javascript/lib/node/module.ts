export = require("../modules/commonjs").Module;
