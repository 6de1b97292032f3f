//! Typed functions of a real component, through the binary.

use serde_json::{Value, json};

use crate::support::{World, guest};

/// With the skill `types`, whose component is `tests/guests/types`.
pub fn world() -> World {
    let world = World::new();
    world.skill("types", &[]).write("skills/types/types.wasm", std::fs::read(guest("guest_types")).unwrap());
    world
}

fn sample() -> Value {
    json!({
        "yes": true,
        "unsigned": [255, 65535, 4294967295_u32, "18446744073709551615"],
        "signed": [-128, -32768, -2147483648, "-9223372036854775808"],
        "floats": [0.1, "NaN"],
        "letter": "𝄞",
        "text": "汉字 \"quoted\"\n\u{0}",
        "raw-bytes": "AP8K",
        "paper": "us-letter",
        "marks": ["bold", "italic"],
        "fills": ["blank", {"grey": 7}, {"named": null}, {"named": "red"}],
        "maybe": {"some": null},
        "outcomes": [{"ok": 1}, {"err": "no"}],
    })
}

#[test]
fn every_kind_of_value_goes_through_a_guest_unchanged() {
    let world = world();
    let input = json!({"sample": sample()}).to_string();
    world.write("work/input.json", format!("\u{feff}{input}\r\n"));
    for source in [input.as_str(), "@input.json", "-"] {
        let output = world.run_with_stdin(&["exec", "types", "echo", "--input", source], &input).ok();
        assert_eq!(output.json(), sample());
    }
}

#[test]
fn flags_arrive_as_typed_values() {
    let line = "exec types describe --text --loud --loud --page_sizes a4 --page-sizes=us-letter --data aGk=";
    let output = world().run(&line.split(' ').collect::<Vec<_>>()).ok();
    assert_eq!(output.json(), "--loud true [Paper::A4, Paper::UsLetter] Some([104, 105])");
}

#[test]
fn an_interface_s_function_keeps_all_64_bits() {
    let world = world();
    for name in ["counting.add", "add"] {
        let output = world.run(&["exec", "types", name, "--a", "9007199254740992", "--b", "1"]).ok();
        assert_eq!(output.json(), "9007199254740993");
    }
}

#[test]
fn an_error_result_exits_with_1() {
    let world = world();
    assert_eq!(world.run(&["exec", "types", "divide", "--a", "-6", "--b", "2"]).ok().json(), -3);
    world.run(&["exec", "types", "divide", "--a", "1", "--b", "0"]).exits(1).prints("").says("cannot divide 1 by 0");
}

#[test]
fn a_bad_argument_is_named_and_nothing_runs() {
    let world = world();
    let mut sample = sample();
    sample["fills"][1]["grey"] = 256.into();
    let output = world.run(&["exec", "types", "echo", "--sample", &sample.to_string()]);
    output.exits(2).says("`sample.fills[1].grey`: expected u8");
    world.run(&["exec", "types", "save", "--path", "a.txt"]).exits(2).says("`text`: missing").never_shows("saving");
    assert!(!world.has("work/a.txt"));
}

#[test]
fn show_gives_doc_comments_and_explains_resources() {
    let shown = world().run(&["show", "types"]).ok().stdout;
    for text in [
        "Returns what it was given.",
        "- text: Taken literally.",
        "- raw-bytes: Any bytes at all.",
        "- a4: 210 by 297 mm.",
        "counting.add(a: u64, b: u64) -> u64\n  Adds, wrapping around.",
        "`counting.counter` cannot be called: it is a resource",
    ] {
        assert!(shown.contains(text), "{text}\n{shown}");
    }
}

#[test]
fn a_component_from_another_toolchain_takes_docs_from_beside_it() {
    let component = r#"(component
        (core module $m
            (memory (export "memory") 1)
            (func (export "realloc") (param i32 i32 i32 i32) (result i32) i32.const 8)
            (func (export "size") (param i32 i32) (result i32) local.get 1))
        (core instance $i (instantiate $m))
        (func (export "size") (param "table" (map u32 bool)) (result u32)
            (canon lift (core func $i "size") (memory (core memory $i "memory")) (realloc (core func $i "realloc")))))"#;
    let world = World::new();
    world.skill(
        "maps",
        &[("m.wit", "world w {\n/// Counts entries.\nexport size: func(table: map<u32, bool>) -> u32; }")],
    );
    world.write("skills/maps/m.wasm", wat::parse_str(component).unwrap());
    assert_eq!(world.run(&["exec", "maps", "size", "--table", r#"{"1": true, "7": false}"#]).ok().json(), 2);
    let help = "size(table: {[u32]: bool, ...}) -> u32\n  Counts entries.\n";
    world.run(&["exec", "maps", "size", "--help"]).ok().prints(help);
}
