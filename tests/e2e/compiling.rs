//! Compiling a component is bounded, and a call pays for what it has compiled.

use std::sync::{Mutex, mpsc};
use std::time::Duration;

use serde_json::json;
use wasm_skill::{Event, Limits, Policy, Tools};

use crate::support::World;

/// A command that does nothing, with `module` among its core module's fields and `component` among its own.
fn command(module: &str, component: &str) -> Vec<u8> {
    let text = format!(
        r#"(component
            (core module $main (func (export "run") (result i32) i32.const 0) {module})
            (core instance $main (instantiate $main))
            (func $run (result (result)) (canon lift (core func $main "run")))
            (instance $cli (export "run" (func $run)))
            (export "wasi:cli/run@0.2.0" (instance $cli))
            {component})"#
    );
    wat::parse_str(text).unwrap()
}

fn function(body: &str) -> String {
    format!("(func (param i32) {body})")
}

/// Each `unit` of it weighs about a million steps, and is quick to compile since the code cannot be reached.
fn heavy(units: usize, mark: usize) -> Vec<u8> {
    let body = format!("unreachable {}", "table.copy ".repeat(2_200));
    command(&format!("(table {mark} funcref) {}", function(&body).repeat(units)), "")
}

fn world() -> World {
    let mut world = World::new();
    world.cache = world.path("cache");
    world.skill("big", &[]);
    world
}

#[test]
fn each_way_to_be_slow_is_refused_and_a_little_of_it_runs() {
    type Shape = fn(usize) -> Vec<u8>;
    let in_function = "its function 1 would take more than";
    let shapes: [(Shape, usize, &str); 12] = [
        (
            |n| {
                let tries = "try_table (catch_all 0) ".repeat(n);
                command(&function(&format!("{tries} {} {}", "(drop (call 0)) ".repeat(n), "end ".repeat(n))), "")
            },
            400,
            in_function,
        ),
        (
            |n| {
                let doubled: String = (0..17).map(|n| format!("(type $t{} (tuple $t{n} $t{n}))", n + 1)).collect();
                let exporter = r#"(component $c (export "t" (type $t17)))"#;
                let instances = "(instance (instantiate $c))".repeat(n / 10);
                command("", &format!("(type $t0 u8) {doubled} {exporter} {instances}"))
            },
            3_000,
            "leave out",
        ),
        (|n| command(&"(func)".repeat(n), ""), 160_000, "leave out"),
        (|n| heavy(n / 10, 1), 700, "leave out"),
        (|n| command(&function(&"call 0 drop ".repeat(n)), ""), 250_000, in_function),
        (|n| command(&function(&format!("{}{}", "loop ".repeat(n), "end ".repeat(n))), ""), 1_500, in_function),
        (
            |n| {
                let writes: String = (0..n).map(|local| format!("call 0 local.tee {local} br_if 0 ")).collect();
                command(&function(&format!("(local {}) {writes}", "i32 ".repeat(n))), "")
            },
            4_000,
            in_function,
        ),
        (|n| command(&function(&format!("local.get 0 br_table {}", "0 ".repeat(n))), ""), 1_100_000, in_function),
        (|n| command(&format!("(elem func {})", "0 ".repeat(n)), ""), 200_000, "setting up"),
        (
            |n| {
                let sparse = r#"(core module (memory 256) (data (i32.const 0) "a") (data (i32.const 16000000) "a"))"#;
                command("", &sparse.repeat(n / 10))
            },
            300,
            "leave out",
        ),
        (
            |n| {
                let twice =
                    |inner| format!("(component {inner} (instance (instantiate 0)) (instance (instantiate 0)))");
                command(
                    "",
                    &((0..n / 2).fold("(component)".to_owned(), |inner, _| twice(inner))
                        + "(instance (instantiate 0))"),
                )
            },
            80,
            "instances",
        ),
        (
            |n| {
                let cases: String = (0..n).map(|case| format!(r#"(case "c{case}" u8)"#)).collect();
                let lowered = "(core func (canon lower (func $f)))".repeat(n);
                let inner = format!(
                    r#"(type $v (variant {cases})) (import "v" (type $w (eq $v))) (import "f" (func $f (param "v" $w)))"#
                );
                command("", &format!("(component {inner} {lowered})"))
            },
            1_000,
            "leave out",
        ),
    ];
    let world = world();
    for (shape, too_many, message) in shapes {
        world.write("skills/big/a.wasm", shape(too_many));
        world.run(&["exec", "big", "a.wasm"]).exits(126).says("a.wasm cannot be compiled").says(message);
        world.write("skills/big/a.wasm", shape(10)).run(&["exec", "big", "a.wasm"]).ok();
    }
}

#[tokio::test]
async fn one_activation_compiles_only_so_much() {
    let world = world();
    for number in 1..=3 {
        world.write(&format!("skills/big/{number}.wasm"), heavy(45, number));
    }
    world.write("skills/big/4.wasm", command("", ""));
    let activate = async || {
        let session = world.session();
        session.activate(&session.skill("big").unwrap()).await.unwrap()
    };
    let first = activate().await;
    assert!(matches!(first.faults(), [fault] if fault.starts_with("3.wasm was not compiled")), "{:?}", first.faults());
    assert!(first.text().contains("4.wasm is a command"));
    assert!(activate().await.faults().is_empty());
}

#[test]
fn a_call_pays_in_memory_for_what_it_compiles() {
    let world = World::new();
    // The cache is shared between runs, and must not know this one.
    world.write("work/a.wasm", command(&format!("(global i64 (i64.const {}))", fastrand::i64(..)), ""));
    let padding = format!("(global i64 (i64.const {})) {}", fastrand::i64(..), "(func)".repeat(12_000));
    world.write("work/b.wasm", command(&padding, ""));
    let run = |memory| world.run(&["sh", "--max-memory", memory, "-c", "./a.wasm && echo small && ./b.wasm"]);
    run("64MiB").exits(137).prints("small\n").says("--max-memory");
    run("256MiB").ok();
    run("64MiB").ok();
}

#[tokio::test]
async fn a_compilation_that_was_given_up_ends_its_call_and_is_not_joined_by_more() {
    let world = World::new();
    let unknown = |units| [heavy(units, 1), custom_section(&fastrand::u64(..).to_le_bytes())].concat();
    // Large enough to be announced, which gives the listener a place to hold the compiler.
    world.write("work/a.wasm", [unknown(3), custom_section(&vec![0; 3 << 20])].concat());
    world.write("work/b.wasm", unknown(3)).write("work/small.wasm", unknown(0));
    let (_until_the_test_ends, held) = mpsc::channel::<()>();
    let held = Mutex::new(held);
    let hold = move |event: &Event| {
        if matches!(event, Event::Status { message, .. } if message.contains("a.wasm")) {
            held.lock().unwrap().recv().unwrap_err();
        }
    };
    let host = world.host();
    let mut limits = Limits::default();
    limits.time = Duration::from_secs(4);
    let hasty = Tools::new(host.session(world.policy().limits(limits)).on_event(hold).build().unwrap());
    let stopped = hasty.call("bash", json!({"command": "./a.wasm"})).await.text;
    assert!(stopped.contains("time limit"), "{stopped}");

    let neighbour = Tools::new(host.session(world.policy()).build().unwrap());
    let next = neighbour.call("bash", json!({"command": "./b.wasm; ./small.wasm && echo small"})).await.text;
    assert!(next.starts_with("small\n") && next.contains("b.wasm cannot be compiled yet"), "{next}");

    world.write("other/b.wasm", unknown(3));
    let stranger = Tools::new(host.session(Policy::new(world.path("other"))).build().unwrap());
    assert_eq!(stranger.call("bash", json!({"command": "./b.wasm && echo ran"})).await.text, "ran");
}

fn custom_section(content: &[u8]) -> Vec<u8> {
    let size = content.len() + 1;
    let size = [size | 0x80, size >> 7 | 0x80, size >> 14 | 0x80, size >> 21].map(|byte| byte as u8);
    [&[0], &size[..], &[0], content].concat()
}
