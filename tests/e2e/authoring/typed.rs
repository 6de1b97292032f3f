//! Components in Python and TypeScript.

use serde_json::json;

use super::{blocks, blocks_of, shell};
use crate::support::World;

fn follow_the_guide(start: usize, file: &str, language: &str) -> World {
    let (world, guide) = (World::new(), include_str!("../../../docs/authoring-typed.md"));
    let first = shell(&world, blocks_of(guide, "sh")[start]).ok().says("in the builder's own Wasm sandbox");
    first.shows("Counts the lines and words").shows("2 passed, 0 failed");
    let edit = |file: &str, change: &dyn Fn(String) -> String| {
        let path = format!("work/word-tools/{file}");
        world.write(&path, change(world.read(&path)));
    };
    edit("component/wit/world.wit", &|old| format!("{}{}}}", old.rsplit_once('}').unwrap().0, blocks("wit")[0]));
    shell(&world, "wasm-skill build word-tools").exits(1).says("shout").says("scripts/ is unchanged");
    edit(&format!("component/{file}"), &|old| old + blocks_of(guide, language)[0]);
    edit("tests/cases.toml", &|old| old + blocks("toml")[0]);
    shell(&world, blocks("sh")[1]).ok().shows("in capitals").shows("4 passed, 0 failed");
    assert_eq!(world.read("work/out.txt"), "HELLO\n");
    shell(&world, "wasm-skill show word-tools; wasm-skill doctor word-tools").ok().never_shows(file);
    world
}

#[test]
fn the_guide_works_word_for_word_in_python() {
    let world = follow_the_guide(0, "app.py", "python");
    assert!(world.read("work/word-tools/component/.wit-types/wit_world/__init__.py").contains("def shout"));

    let outside = world.write("private", "private").at("private");
    std::os::unix::fs::symlink(&outside, world.path("work/word-tools/component/link")).unwrap();
    let seen = format!("[os.path.exists(it) for it in (__file__, {outside:?}, os.path.dirname(__file__) + '/link')]");
    world.write("work/word-tools/component/app.py", format!("import os\nraise Exception({seen})"));
    shell(&world, "wasm-skill build word-tools").exits(1).says("[True, False, False]").says("link is left out");
}

#[test]
fn the_guide_works_word_for_word_in_typescript() {
    let world = follow_the_guide(1, "app.ts", "ts");
    assert!(world.read("work/word-tools/component/.wit-types/world.d.ts").contains("function shout"));
    world.write("work/old.txt", b"caf\xe9").write("work/wide.txt", b"\xff\xfea\0 \0b\0");
    shell(&world, "wasm-skill exec word-tools count --path old.txt").exits(1).says("not UTF-8");
    assert_eq!(shell(&world, "wasm-skill exec word-tools count --path wide.txt").ok().json()["words"], 2);
}

#[test]
fn typescript_s_types_tell_the_truth() {
    let world = World::new();
    shell(&world, "wasm-skill new kinds --lang typescript").ok();
    let wit = "package local:skill;
        world skill {
          include wasm-skill:skill/imports@0.1.0;
          include wasm-skill:files/imports@0.1.0;
          record note { page-count: option<u32> }
          export look: func(none: option<string>, note: note, numbers: list<u32>, big: u64) -> tuple<list<bool>, f64>;
          export sums: interface {
            variant sum { small(u8), large(list<option<u32>>) }
            add-one: func(number: u32, small: bool) -> result<sum, string>;
          }
          export tidy: func() -> result<list<string>, string>;
        }";
    let code = r#"import type { Note } from "local:skill/skill";
        import * as files from "wasm-skill:files/files@0.1.0";
        console.warn.length + Math.random();
        export function look(none: string | null, note: Note, numbers: number[], big: bigint): [boolean[], number] {
          console.warn({ big });
          const text = new TextDecoder().decode(new TextEncoder().encode("é😀"));
          return [[none === null, note.pageCount === null, Array.isArray(numbers), big === 2n ** 64n - 1n, text === "é😀"], Math.random()];
        }
        export const sums = {
          addOne: (number: number, small: boolean) =>
            small ? { tag: "small" as const, val: number + 1 } : { tag: "large" as const, val: [number + 1, null] },
        };
        export function tidy(): string[] {
          files.writeText("made/a", "a");
          files.removeFile("old");
          return files.listFolder(".");
        }"#;
    world
        .write("work/kinds/component/wit/world.wit", wit)
        .write("work/kinds/component/app.ts", code)
        .write("work/old", "");
    shell(&world, "wasm-skill build kinds").ok();
    let look = || {
        shell(&world, "wasm-skill exec kinds look --note {} --numbers 1 --big 18446744073709551615")
            .ok()
            .says(r#"{"big":"18446744073709551615"}"#)
            .json()
    };
    let (first, second) = (look(), look());
    assert!(first[0] == json!([true, true, true, true, true]) && first[1] != second[1], "{first} {second}");
    let add_one = |flags: &str| shell(&world, &format!("wasm-skill exec kinds add-one --number {flags}"));
    assert_eq!(add_one("3000000000").ok().json(), json!({"large": [3_000_000_001u32, null]}));
    assert_eq!(add_one("254 --small").ok().json(), json!({"small": 255}));
    add_one("255 --small").exits(1).says("add-one gave 256 as a u8");
    shell(&world, "wasm-skill exec --read-only kinds tidy").exits(1).says("cannot write made/a");
    assert_eq!(shell(&world, "wasm-skill exec kinds tidy").ok().json(), json!(["kinds/", "made/"]));
    shell(&world, "wasm-skill undo; test -e old -a ! -e made").ok();
    world.write("work/kinds/component/wit/world.wit", wit.replace("big: u64", "big: u65"));
    shell(&world, "wasm-skill build kinds").exits(1).says("kinds/component/wit/world.wit:6:");
}
