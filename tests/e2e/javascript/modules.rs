//! CommonJS, ES modules and TypeScript.

use super::first_of;

#[test]
fn commonjs_has_its_variables_its_cache_and_its_cycles() {
    first_of(&[
        (
            "scripts/main.js",
            "#!/usr/bin/env node\r\nexports.early = 1; sloppy = 010;
            const lib = require('../lib');
            console.log(lib, lib === require('../lib/index.js'), require('./data').n, require.main === module, sloppy);
            console.log(__dirname.endsWith('/js/scripts'), __filename === process.argv[1], this === exports);
            try { require('./absent') } catch (error) { console.log(error.code) }
            return; // at the very end",
        ),
        ("lib/index.js", "\u{feff}module.exports = [require('../scripts/main').early, require.main === module]"),
        ("scripts/data.json", "\u{feff}{\"n\": 7}\r\n"),
    ])
    .ok()
    .prints("[ 1, false ] true 7 true 8\ntrue true true\nMODULE_NOT_FOUND\n");
}

#[test]
fn es_modules_import_every_kind_of_file() {
    first_of(&[
        (
            "main.mjs",
            "import { count, bump } from './a b.js'; import old, { named } from './old.cjs';
            import data from './data.json' with { type: 'json' };
            import * as fs from 'node:fs'; import { promises } from 'fs'; import { createRequire } from 'module';
            bump();
            const { isMain } = await import('./late.mjs');
            console.log(count, old, named, data, isMain, import.meta.main, promises === fs.default.promises);
            console.log(import.meta.url === `file://${import.meta.dirname}/main.mjs`, typeof require);
            console.log(fs.readFileSync(new URL('data.json', import.meta.url), 'utf8'), createRequire(import.meta.url)('./a b.js').count);
            for (const name of ['./throws.mjs', './absent.mjs']) await import(name).catch((error) => console.log(error.code));",
        ),
        ("a b.js", "import './cycle.mjs'; export let count = 0; export const bump = () => count++;"),
        ("cycle.mjs", "import { bump } from './a%20b.js';"),
        ("late.mjs", "await new Promise((done) => setTimeout(done, 1)); export const isMain = import.meta.main;"),
        ("throws.mjs", "throw Object.assign(new Error(), { code: 'OWN' })"),
        ("old.cjs", "exports.named = 'n'"),
        ("data.json", "[1]"),
    ])
    .ok()
    .prints("1 { named: 'n' } n [ 1 ] false true true\ntrue undefined\n[1] 1\nOWN\nERR_MODULE_NOT_FOUND\n");
}

#[test]
fn a_skills_node_modules_are_resolved_by_their_manifests() {
    first_of(&[
        (
            "scripts/main.js",
            "console.log(require('dual'), require('dual/parts/x'), require('@old/style'), require('#own'));
            try { require('dual/c.js') } catch (error) { console.log(error.code) }
            import('dual').then((dual) => console.log(dual.default));",
        ),
        ("package.json", r##"{"imports": {"#own": "./own.js"}}"##),
        ("own.js", "module.exports = 'own'"),
        (
            "node_modules/dual/package.json",
            r#"{"name": "dual", "exports": {".": {"import": "./e.mjs", "require": "./c.js"}, "./parts/*": "./*.js"}}"#,
        ),
        ("node_modules/dual/e.mjs", "export default 'imported'"),
        ("node_modules/dual/c.js", "module.exports = 'required'"),
        ("node_modules/dual/x.js", "module.exports = 'part'"),
        ("node_modules/@old/style/package.json", r#"{"main": "lib"}"#),
        ("node_modules/@old/style/lib/index.js", "module.exports = 'main'"),
    ])
    .ok()
    .prints("required part main own\nERR_PACKAGE_PATH_NOT_EXPORTED\nimported\n");
}

#[test]
fn typescript_runs_without_its_types_and_keeps_its_lines() {
    first_of(&[
        (
            "main.ts",
            "import { Box, Shape } from './box.js'; import type { Gone } from 'not-installed'; import { Colour } from './box';
            interface Sized { size: number }
            const box = new Box<number>(await Promise.resolve(2)) satisfies Sized as Shape;
            if (require.main === module) console.log(box, Colour[Colour.Green], __dirname === import.meta.dirname);
            console.log(require('./old.cts'));
            throw new Error('six');",
        ),
        (
            "box.ts",
            "export type Shape = {}; export enum Colour { Red, Green }
            namespace Types { export type A = 1 }
            export class Box<T> { constructor(readonly size: T) {} }",
        ),
        ("old.cts", "const n: number = 1; module.exports = { n };"),
    ])
    .exits(1)
    .prints("Box { size: 2 } Green true\n{ n: 1 }\n")
    .says("main.ts:6:");
}

#[test]
fn what_cannot_load_is_named() {
    for (file, source, cause) in [
        ("a.js", "\n\nlet = = 1", "a.js:3"),
        ("a.mjs", "\nimport { nope } from 'fs'", "nope"),
        ("a.ts", "let a: = 1", "a.ts: Unexpected token (1:8)"),
        ("a.ts", "namespace N {\n  export const a = 1\n}", "the namespace N holds code"),
        ("a.js", "require('./bad.json')", "bad.json: "),
        ("a.js", "require('./addon.node')", "native add-on"),
        ("a.js", "require('sharp')", "sharp needs a native add-on"),
        ("a.js", "require('./waits.mjs')", "top-level await"),
        ("a.js", "require('net').connect(1)", "net.connect is not available in the sandbox"),
        ("a.mjs", "import 'https://example.com/a.js'", "none from a URL"),
    ] {
        first_of(&[(file, source), ("bad.json", "{"), ("addon.node", ""), ("waits.mjs", "await 0")])
            .exits(1)
            .says(cause);
    }
}
