//! Making, building and testing a skill.
//!
//! ```no_run
//! use wasm_skill::Host;
//! use wasm_skill::authoring::{self, Build, Language, Tests};
//!
//! # async fn example(host: &Host) -> Result<(), wasm_skill::Error> {
//! let skill = authoring::create("word-tools", Language::Rust).await?;
//! assert!(Build::new(host, &skill).run().await?.success());
//! for case in Tests::load(host, &skill).await?.run().await? {
//!     assert!(case.passed(), "{:?}", case.differences);
//! }
//! # Ok(())
//! # }
//! ```

mod build;
mod new;
mod test;

pub use self::build::{Build, BuildFailure, BuildReport, Component};
pub use self::new::{Language, create};
pub use self::test::{CaseReport, Tests};
use crate::Error;
use crate::host::Host;
use crate::policy::Policy;
use crate::sandbox::blocking;
use crate::skill::Skill;
use crate::storage::TempFolder;

/// Like [`Session::skill`](crate::Session::skill), for work that has no workspace.
///
/// # Errors
/// [`Error::NotFound`] if there is no such skill or folder, and [`Error::Skill`] if the folder holds no skill.
pub async fn find(host: &Host, name_or_folder: &str) -> Result<Skill, Error> {
    let (host, wanted) = (host.clone(), name_or_folder.to_owned());
    blocking(move || {
        let unused = temporary_folder()?;
        host.session(Policy::new(unused.path())).build()?.skill(&wanted)
    })
    .await
}

fn temporary_folder() -> Result<TempFolder, Error> {
    TempFolder::plain().map_err(Error::io("make a temporary folder"))
}
