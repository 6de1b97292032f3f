//! Write a typed Agent Skill for the wasm-skill sandbox in a page of Rust.
//!
//! Describe the functions in `wit/world.wit`. The comments become the help that people and models read.
//!
//! ```wit
#![doc = include_str!("../examples/greeter.wit")]
//! ```
//!
//! Implement them in a `cdylib` crate, and build it with `cargo build --release --target wasm32-wasip2`.
//!
//! ```
//! use wasm_skill_sdk::{Context, Result};
//!
//! # /*
//! wasm_skill_sdk::skill!(Greeter);
//! # */
//! # wasm_skill_sdk::skill!(Greeter, wit = "examples/greeter.wit");
//!
//! #[wasm_skill_sdk::functions]
//! impl Guest for Greeter {
//!     fn greet(path: String) -> Result<String> {
//!         let name = std::fs::read_to_string(&path).context(format!("cannot read {path}"))?;
//!         Ok(format!("Hello, {}!", name.trim()))
//!     }
//! }
//! # fn main() {
//! #     assert!(Greeter::greet("nobody.txt".into()).unwrap_err().starts_with("cannot read nobody.txt: "));
//! # }
//! ```
//!
//! `std::fs`, clocks, stdio and ordinary crates work as usual. Relative paths start from the caller's working
//! directory, and a panic's message goes to stderr. The modules add what WASI lacks.
//!
//! # Testing
//!
//! The same crate builds natively, so a plain `cargo test` can call `Greeter::greet`. There, [`files`] finds the skill
//! around the crate and [`report`] writes to stderr. [`http`], [`locks`], [`modes`] and [`process`] need the sandbox,
//! and return [`Failure::Refused`] without it.

#![warn(missing_docs)]

mod child;
mod error;
pub mod files;
mod host;
pub mod http;
pub mod locks;
pub mod modes;
pub mod process;
pub mod report;

#[doc(hidden)]
#[path = "runtime.rs"]
pub mod __runtime;

pub use error::{Context, Error, Result};
pub use host::Failure;

/// `skill!(Name)` reads `wit/world.wit` and defines, where it stands, the world's types, a `Guest` trait for its
/// functions, and the unit struct `Name`, which must implement that trait. An exported interface has its own `Guest`
/// under `exports::NAMESPACE::PACKAGE::INTERFACE`.
///
/// The file holds one world. `wit = "PATH"` names another file, relative to `Cargo.toml`.
///
/// ```
/// wasm_skill_sdk::skill!(Greeter, wit = "examples/greeter.wit");
///
/// impl Guest for Greeter {
///     fn greet(path: String) -> Result<String, String> {
///         Err(format!("nobody lives in {path}"))
///     }
/// }
/// # fn main() {}
/// ```
pub use wasm_skill_sdk_macros::skill;

/// Put it on an `impl Guest`. A function whose WIT type is `result<T, string>` may then be written to return
/// [`Result<T>`], so that `?` works on any error. Other functions are left alone. See the [crate's example](crate).
pub use wasm_skill_sdk_macros::functions;

/// It starts in the caller's working directory. It may return `()`, an `ExitCode` or a [`Result`] of either; an error
/// goes to stderr and makes the exit status 1. WASI 0.2 reports every other failing status as 1 too.
///
/// ```no_run
/// use wasm_skill_sdk::{Context, Result};
///
/// #[wasm_skill_sdk::main]
/// fn main() -> Result<()> {
///     let path = std::env::args().nth(1).context("usage: count FILE")?;
///     println!("{}", std::fs::read_to_string(path)?.lines().count());
///     Ok(())
/// }
/// ```
pub use wasm_skill_sdk_macros::main;
