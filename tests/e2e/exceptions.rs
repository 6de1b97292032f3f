//! A skill's own component may use Wasm exceptions, within the call's limits.

use crate::support::{Output, World};

/// Throws `count` exceptions of 200 bytes and catches each. With `chained`, each holds on to the one before.
fn throwing(count: u32, chained: bool) -> Output {
    let (types, values) = ("i64 ".repeat(25), "i64.const 0 ".repeat(25));
    let earlier = if chained { "local.get $last" } else { "ref.null exn" };
    let text = format!(
        r#"(component
            (core module $main
                (tag $problem (param exnref {types}))
                (func (export "run") (result i32) (local $last exnref) (local $count i32)
                    (loop $again
                        (block $caught (result exnref)
                            (try_table (catch_all_ref $caught) {earlier} {values} throw $problem)
                            (return (i32.const 1)))
                        local.set $last
                        (local.tee $count (i32.add (local.get $count) (i32.const 1)))
                        (br_if $again (i32.lt_u (i32.const {count}))))
                    i32.const 0))
            (core instance $main (instantiate $main))
            (func $run (result (result)) (canon lift (core func $main "run")))
            (instance $cli (export "run" (func $run)))
            (export "wasi:cli/run@0.2.0" (instance $cli)))"#
    );
    let world = World::new();
    world.skill("throws", &[]).write("skills/throws/a.wasm", wat::parse_str(text).unwrap());
    world.run(&["exec", "--max-memory", "2MiB", "--timeout", "10m", "throws", "a.wasm"])
}

#[test]
fn exceptions_count_as_memory_for_as_long_as_they_are_held() {
    throwing(10, true).ok();
    throwing(20_000, false).ok();
    throwing(20_000, true).exits(137).says("--max-memory");
}
