//! A host for Agent Skills that runs their components and scripts in a WebAssembly sandbox.
//!
//! ```no_run
//! use wasm_skill::{Host, Policy};
//!
//! # async fn example() -> Result<(), wasm_skill::Error> {
//! let host = Host::builder().skill_root("skills").build()?;
//! let session = host.session(Policy::new("out")).build()?;
//! let skill = session.skill("convert-to-pdf")?;
//! let arguments = serde_json::json!({ "content": "Hello world", "filename": "hello.pdf" });
//! let outcome = session.call(&skill, "convert", arguments).await?;
//! assert!(outcome.success());
//! # Ok(())
//! # }
//! ```
//!
//! Items that these docs do not show serve the `wasm-skill` command, and may change in any release.

#![warn(missing_docs, clippy::undocumented_unsafe_blocks, clippy::print_stdout, clippy::print_stderr)]

#[cfg(feature = "agent")]
pub mod agent;
pub mod authoring;
mod error;
mod event;
mod files;
#[cfg(test)]
mod fuzz;
mod host;
mod install;
mod languages;
#[cfg(feature = "mcp")]
pub mod mcp;
mod net;
mod packages;
mod policy;
mod programs;
pub mod project;
mod sandbox;
mod skill;
mod storage;
mod tls;
mod tools;

pub use error::Error;
pub use event::{Event, LogLevel};
pub use files::journal::{Checkpoint, Conflict, Run, Undone};
pub use files::{Change, ChangeKind, Comparison, Diff, Effects, Leftover, SkillData};
pub use host::{Activation, Applied, Host, HostBuilder, Session, SessionBuilder};
pub use host::{Diagnosis, Finding, FindingKind, ScriptDiagnosis, ScriptStatus};
#[doc(hidden)]
pub use host::{SkillsRun, is_unfinished_command};
pub use languages::python::PythonFlavour;
pub use net::Resolver;
pub use policy::{ApprovalRequest, Approver, Decision, Grants, Limits, Policy, Refusal, StoredGrant, validate};
pub use policy::{Ecosystem, HostPattern, Need, PackageGrant, SecretGrant, SharedGrant};
pub use policy::{Load, Shares, Stop};
pub use sandbox::{ArgumentError, CallRecord, Cancel, Ending, Function, Io, Outcome, Verdict};
pub use skill::{Catalog, CatalogStats, Problem, Severity, Skill, SkillError, Skipped};
pub use tools::{ActiveSkill, Picture, Tool, ToolDefinition, ToolNameError, ToolOutput, Tools};
