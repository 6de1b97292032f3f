export = require("assert").strict;
