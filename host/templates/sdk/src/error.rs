//! One error type that `?` turns any other into.

use std::fmt::{self, Display};

/// A result whose error is [`Error`] unless stated.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A message for the person or model that made the call.
///
/// `?` makes one from any standard error, with its causes.
///
/// ```
/// use wasm_skill_sdk::{Error, Result};
///
/// fn copies(text: &str) -> Result<u8> {
///     match text.parse()? {
///         0 => Err(Error::new("ask for at least one copy")),
///         count => Ok(count),
///     }
/// }
/// assert_eq!(copies("0").unwrap_err().to_string(), "ask for at least one copy");
/// assert_eq!(copies("x").unwrap_err().to_string(), "invalid digit found in string");
/// ```
// It cannot implement `std::error::Error`: that would clash with the conversion from every type that does.
pub struct Error(String);

impl Error {
    /// An error with this message.
    pub fn new(message: impl Display) -> Self {
        Self(message.to_string())
    }
}

impl<E: std::error::Error> From<E> for Error {
    fn from(error: E) -> Self {
        let causes = std::iter::successors(error.source(), |cause| cause.source());
        Self(causes.fold(error.to_string(), |message, cause| format!("{message}: {cause}")))
    }
}

impl From<Error> for String {
    fn from(error: Error) -> Self {
        error.0
    }
}

impl Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

// `main` and `unwrap` print errors with `Debug`, and a person reads that.
impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, formatter)
    }
}

/// Says what was being done when a `Result` failed or an `Option` was empty.
///
/// ```
/// use wasm_skill_sdk::Context;
///
/// let error = "x".parse::<u8>().context("bad page number").unwrap_err();
/// assert_eq!(error.to_string(), "bad page number: invalid digit found in string");
/// assert_eq!(None::<u8>.context("no pages").unwrap_err().to_string(), "no pages");
/// ```
pub trait Context<T> {
    /// Puts `message` in front of the error.
    fn context(self, message: impl Display) -> Result<T>;
}

impl<T, E: Into<Error>> Context<T> for Result<T, E> {
    fn context(self, message: impl Display) -> Result<T> {
        self.map_err(|cause| Error(format!("{message}: {}", cause.into())))
    }
}

impl<T> Context<T> for Option<T> {
    fn context(self, message: impl Display) -> Result<T> {
        self.ok_or_else(|| Error::new(message))
    }
}

/// Returns an [`Error`] with a formatted message.
///
/// ```
/// fn check(pages: u32) -> wasm_skill_sdk::Result<()> {
///     if pages > 500 {
///         wasm_skill_sdk::bail!("{pages} pages is too many: split the document");
///     }
///     Ok(())
/// }
/// assert_eq!(check(501).unwrap_err().to_string(), "501 pages is too many: split the document");
/// ```
#[macro_export]
macro_rules! bail {
    ($($message:tt)+) => {
        return ::core::result::Result::Err($crate::Error::new(::core::format_args!($($message)+)).into())
    };
}
