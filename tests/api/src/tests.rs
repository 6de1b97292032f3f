//! Each case edits a small API, which the real rustdoc then reads.

use std::fs;
use std::process::Command;

use crate::{Promises, broken, rust, wit};

const RUST: &str = "
    mod inner {
        pub struct Handle(u8);
        pub struct Unnamed;
        impl Handle {
            pub fn open(path: &str) -> Option<Handle> { None }
            pub fn peek(&self) -> Unnamed { Unnamed }
        }
    }
    pub use inner::Handle;
    pub struct Local(*const u8);
    #[derive(Clone)] pub struct Point { pub x: u8, }
    #[non_exhaustive] pub struct Options { pub quiet: bool, }
    pub enum Side { Left, Right { by: u8, }, }
    #[non_exhaustive] pub enum Error { Lost, }
    pub trait Tool { fn call(&self); fn name(&self) {} }
";
const WIT: &str = include_str!("../../releases/45b95af/skill.wit");

fn of_rust(source: &str) -> Promises {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("sample.rs"), source).unwrap();
    let mut rustdoc = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../../.ci/rustdoc-json"));
    let output = rustdoc.args(["--edition", "2024", "sample.rs"]).current_dir(&folder).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    rust::promises(&fs::read_to_string(folder.path().join("doc/sample.json")).unwrap()).unwrap()
}

fn of_wit(source: &str) -> Promises {
    wit::promises(source).unwrap()
}

/// Each edit replaces a text, and names a promise that this breaks, or none.
fn check(source: &str, read: fn(&str) -> Promises, edits: &[(&str, &str, Option<&str>)]) {
    let released = read(source);
    for (old, new, expected) in edits {
        assert!(source.contains(old), "{old}");
        let broken = broken(&released, &read(&source.replace(old, new)));
        match expected {
            Some(promise) => assert!(broken.iter().any(|it| it.contains(promise)), "{new}: {broken:#?}"),
            None => assert!(broken.is_empty(), "{new}: {broken:#?}"),
        }
    }
}

#[test]
fn a_break_of_the_rust_api_is_caught() {
    let edits = [
        ("pub fn open", "fn open", Some("sample::Handle::open")),
        ("pub fn open", "#[doc(hidden)] pub fn open", Some("sample::Handle::open")),
        ("path: &str", "path: String", Some("sample::Handle::open")),
        ("pub use inner::Handle;", "pub mod moved { pub use crate::inner::Handle; }", Some("struct sample::Handle")),
        ("Handle(u8)", "Handle(std::rc::Rc<u8>)", Some("Send for sample::Handle")),
        ("#[derive(Clone)]", "", Some("Clone for sample::Point")),
        ("pub x: u8,", "pub x: u8, pub y: u8", Some("Point is exactly")),
        ("pub x: u8,", "pub x: u8, y: u8", Some("Point is exactly")),
        ("pub enum Side", "#[non_exhaustive] pub enum Side", Some("Side is exactly")),
        ("Left,", "Left, Middle,", Some("Side is exactly")),
        ("Left,", "Left { by: u8 },", Some("Left is exactly")),
        ("by: u8,", "by: u8, fast: bool", Some("Right is exactly")),
        ("fn call(&self);", "fn call(&self); fn stop(&self);", Some("Tool needs no more")),
        ("fn name(&self) {}", "fn name(&self);", Some("Tool needs no more")),
        ("fn call(&self);", "fn call(&self); fn with<T>(&self) {}", Some("Tool is dyn compatible")),
        ("trait Tool", "trait Tool: Send", Some("trait sample::Tool")),
    ];
    check(RUST, of_rust, &edits);
}

#[test]
fn additions_deprecations_and_private_moves_pass() {
    let edits = [
        ("inner", "elsewhere", None),
        ("pub use inner::Handle;", "pub use inner::Handle; pub fn more() {}", None),
        ("pub fn open", "#[deprecated] pub const fn open", None),
        ("path:", "file:", None),
        ("Handle(u8);", "Handle { count: u64 }", None),
        ("*const u8", "u8", None),
        ("derive(Clone)", "derive(Clone, Debug)", None),
        ("pub quiet: bool,", "pub quiet: bool, pub loud: bool", None),
        ("Lost,", "Lost, Late", None),
        ("fn call(&self);", "fn call(&self) {} fn stop(&self) {}", None),
    ];
    check(RUST, of_rust, &edits);
}

#[test]
fn wit_may_grow_but_not_change() {
    let edits = [
        ("skill@0.1.0;", "skill@0.2.0;", Some("context@0.1.0")),
        ("working-dir: func() -> string;", "", Some("working-dir")),
        ("mode: u32)", "mode: u16)", Some("set-mode")),
        ("warn, error }", "warn, error, fatal }", Some("level")),
        ("status: u8,", "status: u8, signal: u8,", Some("finished")),
        ("import http;", "", Some("imports wasm-skill:skill/http")),
        ("import http;", "import http; export start: func();", Some("exports exactly")),
        ("interface context {", "interface context { home-dir: func() -> string;", None),
        ("Reports one line.", "Says something.", None),
    ];
    check(WIT, of_wit, &edits);
}
