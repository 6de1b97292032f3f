//! One callable export.

use std::sync::Arc;

use serde_json::Value;
use wasmtime::component::Val;

use super::types::{Member, Type};
use super::{ArgumentError, decode, encode, flags, help, schema};

/// A typed function that a skill's component exports. Cloning is cheap.
#[derive(Debug, Clone)]
pub struct Function(Arc<Signature>);

#[derive(Debug)]
pub(super) struct Signature {
    pub name: String,
    pub instance: Option<String>,
    pub export: String,
    pub docs: String,
    pub params: Vec<Member<Type>>,
    pub result: Option<Type>,
}

impl Function {
    pub(super) fn new(signature: Signature) -> Self {
        Self(Arc::new(signature))
    }

    /// The name to call it by: `function`, or `interface.function` when an interface exports it.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// Its doc comment, which may be empty.
    pub fn description(&self) -> &str {
        &self.0.docs
    }

    /// The JSON Schema of its arguments: an object with one property for each parameter.
    pub fn input_schema(&self) -> Value {
        schema::object(&self.0.params)
    }

    /// Its signature, its docs and the JSON shape of its types, for a person or a model to read.
    pub fn help(&self) -> String {
        help::render(&self.0)
    }

    /// Turns a command line of `--parameter value` flags into JSON arguments, and checks them.
    ///
    /// A string is taken literally, a boolean needs no value, a list may repeat its flag, and other compound values
    /// are JSON.
    #[doc(hidden)]
    pub fn arguments_from_flags(&self, flags: &[String]) -> Result<Value, ArgumentError> {
        let arguments = flags::parse(&self.0.params, flags)?;
        self.encode(&arguments)?;
        Ok(arguments)
    }

    /// The exported instance that holds it, if any, and its name there.
    pub(crate) fn export(&self) -> (Option<&str>, &str) {
        (self.0.instance.as_deref(), &self.0.export)
    }

    /// The values to call it with.
    pub(crate) fn encode(&self, arguments: &Value) -> Result<Vec<Val>, ArgumentError> {
        encode::arguments(&self.0.params, arguments)
    }

    /// How many values it returns: none or one.
    pub(crate) fn result_count(&self) -> usize {
        self.0.result.iter().len()
    }

    /// What it returned, as JSON. A `result` at the top level becomes `Ok` or `Err`.
    pub(crate) fn decode(&self, mut results: Vec<Val>) -> Result<Value, Value> {
        match (&self.0.result, results.pop()) {
            (Some(Type::Result(ok, _)), Some(Val::Result(Ok(value)))) => Ok(decode::payload(ok.as_deref(), value)),
            (Some(Type::Result(_, err)), Some(Val::Result(Err(value)))) => Err(decode::payload(err.as_deref(), value)),
            (ty, value) => Ok(decode::payload(ty.as_ref(), value.map(Box::new))),
        }
    }
}
