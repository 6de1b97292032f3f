export = { performance };
