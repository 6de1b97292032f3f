use serde_json::{Value, json};
use wasmtime::component::Val;

use super::{function, world};

#[test]
fn what_models_send_means_the_same_as_the_usual_spelling() {
    for (ty, sent, usual) in [
        ("u32", json!("12"), json!(12)),
        ("u32", json!(12.0), json!(12)),
        ("u64", json!(u64::MAX), json!("18446744073709551615")),
        ("bool", json!("True"), json!(true)),
        ("f32", json!("1.5"), json!(1.5)),
        ("paper", json!("US_LETTER"), json!("us-letter")),
        ("fill", json!({"blank": null}), json!("blank")),
        ("list<u8>", json!([104, 105]), json!("aGk=")),
        ("list<u8>", json!("aGk"), json!("aGk=")),
        ("marks", json!(["italic", "bold", "bold"]), json!(["bold", "italic"])),
        ("option<style>", json!(r#"{"fontSize": 9, "margins": "[1]"}"#), json!({"font-size": 9, "margins": [1]})),
    ] {
        let function = function(&format!("my-arg: {ty}"));
        let sent = Value::from(json!({"my_arg": sent}).to_string());
        assert_eq!(function.encode(&sent).unwrap(), function.encode(&json!({"my-arg": usual})).unwrap(), "{ty}");
    }
    assert_eq!(function("x: option<u8>").encode(&Value::Null).unwrap(), [Val::Option(None)]);
    assert_eq!(function("x: string").encode(&json!({"x": "[1]"})).unwrap(), [Val::String("[1]".into())]);
}

#[test]
fn an_error_names_the_path_and_the_type() {
    for (ty, sent, message) in [
        ("style", json!({"margins": [1, -1]}), "`x.margins[1]`: expected u16 (an integer from 0 to 65535), got -1"),
        ("style", json!({}), "`x.margins`: missing; expected list<u16>"),
        ("style", json!({"size": 1}), r#"`x`: unknown field "size"; expected font-size, margins"#),
        ("style", json!({"font-size": 1, "font_size": 2}), "`x.font-size`: given twice"),
        ("fill", json!("grey"), "`x.grey`: expected u8"),
        ("fill", json!({"blank": 1}), "`x.blank`: expected null"),
        ("paper", json!("a5\x1b"), r#"expected paper (one of a4, us-letter), got "a5\u{1b}""#),
        ("marks", json!(["loud"]), "`x[0]`: expected one of bold, italic"),
        ("u64", json!(1e19), "expected u64"),
        ("u8", json!(1.5), "expected u8"),
        ("f32", json!(1e39), "expected f32"),
        ("char", json!("ab"), "one character"),
        ("string", json!(1.10), "expected string, got 1.1"),
        ("list<u8>", json!("hello world"), "base64"),
        ("tuple<u8, u8>", json!([1]), "(an array of 2), got an array of 1"),
        ("option<option<u8>>", json!(1), r#"{"some": value}"#),
    ] {
        let error = function(&format!("x: {ty}")).encode(&json!({"x": sent})).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn flags_become_json() {
    let parse = |params, line| function(params).arguments_from_flags(&shlex::split(line).unwrap());
    for (params, line, expected) in [
        ("a: string, b: option<string>", "--a --b --b=null", json!({"a": "--b", "b": "null"})),
        ("a: string", r#"--a '{"k": 1}'"#, json!({"a": r#"{"k": 1}"#})),
        ("a: bool, b: bool, c: bool, d: option<bool>", "--a --b false", json!({"a": true, "b": false, "c": false})),
        ("page-no: s8", "--page_no -3", json!({"page-no": -3})),
        ("a: list<string>, b: list<string>", r#"--a 1 --a 2 --b '["x"]'"#, json!({"a": ["1", "2"], "b": ["x"]})),
        ("a: list<tuple<u8, u8>>", "--a [1,2]", json!({"a": [[1, 2]]})),
        ("a: marks, b: fill", "--a bold,italic --b blank", json!({"a": ["bold", "italic"], "b": "blank"})),
        ("a: list<u8>, b: f64", "--a 1234 --b NaN", json!({"a": "1234", "b": "NaN"})),
    ] {
        assert_eq!(parse(params, line).unwrap(), expected, "{line}");
    }
    for (line, message) in [
        ("loose", "follows no flag"),
        ("--b 1", r#"unknown parameter "b"; expected a"#),
        ("--a", "--a needs a value"),
        ("--a {} --a {}", "given twice"),
        ("--a {margins", "not valid JSON"),
        ("", "`a`: missing"),
    ] {
        let error = parse("a: style", line).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn results_keep_their_precision_and_errors_stand_apart() {
    let decode = |ty, val| world(&format!("export f: func() -> {ty};")).functions()[0].decode(vec![val]);
    assert_eq!(decode("u64", Val::U64((1 << 53) - 1)), Ok(json!(9007199254740991_u64)));
    assert_eq!(decode("s64", Val::S64(-(1 << 53))), Ok(json!("-9007199254740992")));
    assert_eq!(decode("f32", Val::Float32(0.1)), Ok(json!(0.1)));
    assert_eq!(decode("f64", Val::Float64(f64::NAN)), Ok(json!("NaN")));
    assert_eq!(decode("result<_, u8>", Val::Result(Ok(None))), Ok(Value::Null));
    assert_eq!(decode("result<_, u8>", Val::Result(Err(Some(Val::U8(7).into())))), Err(json!(7)));
}
