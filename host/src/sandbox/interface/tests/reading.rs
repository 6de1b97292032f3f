use serde_json::json;

use super::super::InterfaceError;
use super::*;

const DOCUMENTED: &str = "package acme:draw@1.0.0;
interface shared {
  /// A place.
  record point {
    /// From the left.
    x: s16,
    // Not a doc comment.
    y: option<tuple<u8, u8>>,
    /** Its label. */ %type: string,
  }
}
interface shapes {
  use shared.{point};
  /// How to fill.
  variant fill {
    /// Leave it.
    blank,
    image(list<u8>),
  }
  /// Draws a dot.
  ///
  /// It is round.
  @since(version = 1.0.0)
  dot: func(
    /// Its centre.
    at: point,
    fill: option<fill>,
  ) -> result<u64, string>;
}
world draw {
  /// The host's.
  import clear: func();
  export shapes;
  /// Wipes the page.
  export clear: func();
}";

fn named<'a>(interface: &'a Interface, name: &str) -> &'a Function {
    interface.functions().iter().find(|function| function.name() == name).unwrap()
}

#[test]
fn embedded_docs_reach_help_and_schema() {
    let interface = Interface::read(&component(DOCUMENTED, Some(DOCUMENTED)), Some("ignored")).unwrap();
    assert_eq!(named(&interface, "clear").help(), "clear()\n  Wipes the page.");
    let dot = named(&interface, "shapes.dot");
    assert_eq!((dot.export(), dot.result_count()), ((Some("acme:draw/shapes@1.0.0"), "dot"), 1));
    let help = r#"shapes.dot(at: point, fill?: fill) -> u64, or fails with string
  Draws a dot.

  It is round.
  - at: Its centre.
  type point = {x: s16, y?: [u8, u8], type: string}
    A place.
    - x: From the left.
    - type: Its label.
  type fill = "blank" | {"image": base64-string}
    How to fill.
    - blank: Leave it."#;
    assert_eq!(dot.help(), help);
    let schema = dot.input_schema();
    assert_eq!(schema["required"], json!(["at"]));
    assert_eq!(schema["properties"]["at"]["description"], "Its centre.\nA place.");
    let x = json!({"type": "integer", "minimum": -32768, "maximum": 32767, "description": "From the left."});
    assert_eq!(schema["properties"]["at"]["properties"]["x"], x);
}

#[test]
fn a_sidecar_gives_docs_however_it_was_saved_and_never_types() {
    let bytes = component(DOCUMENTED, None);
    let help = |sidecar: &str| named(&Interface::read(&bytes, Some(sidecar)).unwrap(), "shapes.dot").help();
    assert!(help(DOCUMENTED).contains("Draws a dot."));
    assert_eq!(help(&format!("\u{feff}/**/{}", DOCUMENTED.replace('\n', "\r\n"))), help(DOCUMENTED));
    assert_eq!(help(&DOCUMENTED.replace("s16", "string")), help(DOCUMENTED));
    assert!(!help(&DOCUMENTED.replace("round", "\x1b[2J")).contains('\x1b'));
    for broken in ["}}}>>))", "/* é", "@", &"a{".repeat(100_000)] {
        assert_eq!(help(broken), help(""));
    }
}

#[test]
fn exports_that_json_cannot_call_are_explained() {
    let interface = world(
        "export store: interface { resource file { constructor(); size: func() -> u32; } open: func() -> file; }
         export feed: func() -> stream<u8>;
         export later: func(x: option<future<u8>>);
         export slow: async func();
         export plain: func();",
    );
    assert_eq!(interface.functions().iter().map(Function::name).collect::<Vec<_>>(), ["plain"]);
    let expected = [
        ("store.file", "a resource"),
        ("store.open", "a resource"),
        ("feed", "stream"),
        ("later", "future"),
        ("slow", "async"),
    ];
    assert_eq!(interface.uncallable().len(), expected.len());
    for (name, cause) in expected {
        let explains = |line: &String| line.starts_with(&format!("`{name}` cannot")) && line.contains(cause);
        assert!(interface.uncallable().iter().any(explains), "{name}");
    }
}

#[test]
fn commands_are_recognised_and_namesakes_kept_apart() {
    let wit = "package test:test;
        world test { export wasi:cli/run@0.2.3; export a:a/text; export b:b/text; }
        package wasi:cli@0.2.3 { interface run { run: func() -> result; } }
        package a:a { interface text { count: func(); } }
        package b:b { interface text { count: func(); } }";
    let interface = Interface::read(&component(wit, None), None).unwrap();
    assert!(interface.is_command() && !world("").is_command());
    assert_eq!(interface.functions().iter().map(Function::name).collect::<Vec<_>>(), ["text.count", "b:b/text.count"]);

    let module = |text| Interface::read(&wat::parse_str(text).unwrap(), None);
    assert!(module(r#"(module (func (export "_start")))"#).unwrap().is_command());
    assert!(matches!(module("(module)"), Err(InterfaceError::NotAComponent)));
}

#[test]
fn deep_and_exponential_types_are_refused() {
    let chain = |count: usize, shape: &str| {
        let types = (0..count).map(|n| format!("type t{} = {};", n + 1, shape.replace('T', &format!("t{n}"))));
        let interface = world(&format!("type t0 = u32; {} export f: func(x: t{count});", types.collect::<String>()));
        interface.uncallable().join("")
    };
    assert_eq!(chain(30, "list<T>"), "");
    assert!(chain(40, "list<T>").contains("32 deep"));
    assert!(chain(13, "list<tuple<T, T>>").contains("1 MiB"));
}

#[test]
fn damaged_files_never_panic() {
    let bytes = component(DOCUMENTED, Some(DOCUMENTED));
    assert!(matches!(Interface::read(b"version https", None), Err(InterfaceError::NotWasm)));
    assert!(matches!(Interface::read(&bytes[..bytes.len() - 1], None), Err(InterfaceError::Invalid(_))));
    let refused = (0..bytes.len()).filter(|&index| {
        let mut damaged = bytes.clone();
        damaged[index] ^= 1 << (index % 8);
        Interface::read(&damaged, None).is_err()
    });
    assert!(refused.count() > 100);
}

#[test]
fn fuzzed_wit_source_costs_at_most_the_help() {
    let wit = "package test:test@1.0.0; /** One. */ interface i { /// Two.\n record r { /// Three.\n %a: list<u8> } }
        world test { use i.{r}; /* /* four */ */ /// Five.\n @since(version = 1.0.0) export f: func(a: r) -> u8; }";
    let bytes = component(wit, None);
    crate::fuzz::text(500, &[wit], |text| {
        assert_eq!(Interface::read(&bytes, Some(text)).unwrap().functions().len(), 1)
    });
}
