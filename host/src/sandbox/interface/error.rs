//! Why a component cannot be read, or arguments do not fit a function.

use std::fmt;

use serde_json::Value;

/// A `.wasm` file whose exports cannot be read.
#[derive(Debug, thiserror::Error)]
pub(crate) enum InterfaceError {
    #[error("it is not WebAssembly; if it is a Git LFS pointer or text format, replace it with the built file")]
    NotWasm,
    #[error("it is not valid WebAssembly ({0}); rebuild it")]
    Invalid(String),
    #[error("it is a core module with no `_start`; build it as a component, such as for the target wasm32-wasip2")]
    NotAComponent,
    #[error("its exported types are too large; export fewer functions or simpler types")]
    TooLarge,
}

impl From<wasmparser::BinaryReaderError> for InterfaceError {
    fn from(error: wasmparser::BinaryReaderError) -> Self {
        Self::Invalid(error.to_string().replace(char::is_control, " "))
    }
}

/// Arguments that do not fit a function. The message names the place and what was expected there.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub struct ArgumentError {
    path: String,
    problem: String,
}

impl ArgumentError {
    /// Where the fault is, such as `style.margins[2]`. Empty when it is in the arguments as a whole.
    pub fn path(&self) -> &str {
        self.path.strip_prefix('.').unwrap_or(&self.path)
    }

    pub(super) fn new(problem: impl Into<String>) -> Self {
        Self { path: String::new(), problem: problem.into() }
    }

    pub(super) fn mismatch(expected: impl fmt::Display, got: &Value) -> Self {
        let got = match got {
            Value::Array(items) => format!("an array of {}", items.len()),
            Value::Object(_) => "an object".to_owned(),
            Value::String(text) => quote(text),
            other => other.to_string(),
        };
        Self::new(format!("expected {expected}, got {got}"))
    }

    // The path grows as the error travels outwards, so good arguments pay nothing for it.
    pub(super) fn in_member(mut self, name: &str) -> Self {
        self.path.insert_str(0, &format!(".{name}"));
        self
    }

    pub(super) fn at_index(mut self, index: impl fmt::Display) -> Self {
        self.path.insert_str(0, &format!("[{index}]"));
        self
    }
}

impl fmt::Display for ArgumentError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.path() {
            "" => write!(f, "bad arguments: {}", self.problem),
            path => write!(f, "bad argument `{path}`: {}", self.problem),
        }
    }
}

/// The start of a caller's text, escaped, to show in a message.
pub(super) fn quote(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}
