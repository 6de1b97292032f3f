//! Errors, by the kinds that the bindings have a class for.

use serde_json::{Value, json};
use wasm_skill::{Error, Stop};

use crate::views;

pub struct Failure {
    kind: &'static str,
    message: String,
    refusal: Option<Value>,
}

pub type Result<T = Value> = std::result::Result<T, Failure>;

impl Failure {
    pub fn invalid(message: impl ToString) -> Self {
        Self { kind: "invalid", message: message.to_string(), refusal: None }
    }

    pub fn host(message: impl ToString) -> Self {
        Self { kind: "host", message: message.to_string(), refusal: None }
    }

    pub fn cancelled() -> Self {
        Error::from(Stop::Cancelled).into()
    }

    pub fn view(self) -> Value {
        json!({"kind": self.kind, "message": self.message, "refusal": self.refusal})
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let kind = match &error {
            Error::Skill(_) | Error::Argument(_) | Error::Invalid(_) => "invalid",
            Error::NotFound(_) => "notFound",
            Error::Refused(_) => "refused",
            Error::Unsupported(_) => "unsupported",
            Error::Stopped(Stop::Cancelled) => "cancelled",
            Error::Stopped(_) | Error::Busy(_) => "stopped",
            _ => "host",
        };
        let refusal = if let Error::Refused(refusal) = &error { Some(views::refusal(refusal)) } else { None };
        Self { kind, message: error.to_string(), refusal }
    }
}
