use wasmtime::component::{Component, Linker};
use wasmtime::{Engine, Module, Store};

use super::*;

/// A main module, a library that calls a later one through a stub, and that later one. `next` counts in memory.
const LIBRARIES: &str = r#"(component
    (import "step" (func $step (result u32)))
    (core func $step (canon lower (func $step)))
    (core module $main
        (memory (export "memory") 1)
        (table (export "table") 3 funcref)
        (global (export "base") i32 (i32.const 100))
        (global (export "slot") i32 (i32.const 2))
        (global (export "calls") (mut i32) (i32.const 0))
        (func (export "add") (param i32) (result i32) (call_indirect (param i32) (result i32) (local.get 0) (i32.const 2)))
        (data (i32.const 100) "\28"))
    (core module $first
        (import "main" "memory" (memory 0))
        (import "main" "base" (global $base i32))
        (import "main" "calls" (global $calls (mut i32)))
        (import "main" "add" (func $add (param i32) (result i32)))
        (func (export "__wasilibc_reset_preopens"))
        (func (export "unused") unreachable)
        (func (export "next") (result i32)
            (global.set $calls (i32.add (global.get $calls) (i32.const 1000)))
            (i32.store (global.get $base) (call $add (i32.load (global.get $base))))
            (i32.add (global.get $calls) (i32.load (global.get $base)))))
    (core module $second
        (import "main" "table" (table 0 funcref))
        (import "main" "slot" (global $slot i32))
        (import "host" "step" (func $step (result i32)))
        (func $add (param i32) (result i32) (i32.add (local.get 0) (call $step)))
        (elem (global.get $slot) func $add))
    (core instance $main (instantiate $main))
    (core instance $first (instantiate $first (with "main" (instance $main))))
    (core instance (instantiate $second (with "main" (instance $main)) (with "host" (instance (export "step" (func $step))))))
    (func (export "next") (result u32) (canon lift (core func $first "next"))))"#;

/// What two calls give, and the memory after them.
fn run(engine: &Engine, code: &Component, memory: &[u8]) -> ([u32; 2], Vec<u8>) {
    let (mut linker, mut store) = (Linker::new(engine), Store::new(engine, ()));
    linker.root().func_wrap("step", |_, ()| Ok((2_u32,))).unwrap();
    linker.root().module(IMAGE, &Module::from_binary(engine, &image(memory)).unwrap()).unwrap();
    let instance = linker.instantiate(&mut store, code).unwrap();
    let next = instance.get_typed_func::<(), (u32,)>(&mut store, "next").unwrap();
    let counts = [(); 2].map(|()| next.call(&mut store, ()).unwrap().0);
    let take = instance.get_typed_func::<(), (Vec<u8>,)>(&mut store, TAKE_IMAGE).unwrap();
    (counts, take.call(&mut store, ()).unwrap().0)
}

#[test]
fn one_compilation_runs_on_any_image_and_changes_none() {
    let (libraries, engine) = (wat::parse_str(LIBRARIES).unwrap(), Engine::default());
    let (code, first) =
        (Component::from_binary(&engine, &code(&libraries).unwrap()).unwrap(), memory(&libraries).unwrap());
    let (counts, later) = run(&engine, &code, &first);
    assert_eq!(counts, [1042, 2044]);
    assert_eq!(run(&engine, &code, &later).0, [1046, 2048]);
    assert_eq!(run(&engine, &code, &first).0, counts);
}

#[test]
fn damage_gives_an_error_and_never_a_panic() {
    let (libraries, mut random) = (wat::parse_str(LIBRARIES).unwrap(), fastrand::Rng::with_seed(22));
    let is_refused = |_: &u32| {
        let mut damaged = libraries.clone();
        damaged[random.usize(8..libraries.len())] = random.u8(..8);
        code(&damaged).is_err() | memory(&damaged).is_err()
    };
    assert!((0..2000).filter(is_refused).count() > 100);
}
