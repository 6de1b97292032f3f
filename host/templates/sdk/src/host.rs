//! The raw bindings, and what the modules over them share.

use std::fmt;
use std::path::Path;

mod bindings {
    wasm_skill_sdk_macros::host_bindings!();
}

pub(crate) use bindings::wasm_skill::locks::locks;
pub(crate) use bindings::wasm_skill::skill0_1_0::{context, http, modes, process, report, types};
pub(crate) use bindings::wasm_skill::skill0_2_0::{children, descriptors};

/// False in native builds, where calling a binding would panic.
pub(crate) const PRESENT: bool = cfg!(target_family = "wasm");

/// Why the host did not do what was asked. Each case holds a message for a person.
///
/// ```
/// use wasm_skill_sdk::{Failure, http::Request, report};
///
/// if let Err(Failure::Refused(why)) = Request::get("https://example.com/rates").send() {
///     report::warn(format!("using the built-in rates: {why}"));
/// }
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Failure {
    /// There is no such file, program or host.
    NotFound(String),
    /// The sandbox does not allow it. The message names the flag that would.
    Refused(String),
    /// It was allowed, and went wrong.
    Failed(String),
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::NotFound(message) | Self::Refused(message) | Self::Failed(message)) = self;
        formatter.write_str(message)
    }
}

impl std::error::Error for Failure {}

/// Calls a binding that can fail, if there is a host to answer.
pub(crate) fn ask<T>(action: &str, call: impl FnOnce() -> Result<T, types::Failure>) -> Result<T, Failure> {
    if !PRESENT {
        return Err(Failure::Refused(format!("{action} works only inside the wasm-skill sandbox")));
    }
    call().map_err(|failure| match failure {
        types::Failure::NotFound(message) => Failure::NotFound(message),
        types::Failure::Refused(message) => Failure::Refused(message),
        types::Failure::Failed(message) => Failure::Failed(message),
    })
}

/// A path as the host wants it, since the host does not know the guest's current directory.
pub(crate) fn absolute(path: &Path) -> Result<String, Failure> {
    let unusable = |cause: &dyn fmt::Display| Failure::Failed(format!("cannot use the path {path:?}: {cause}"));
    let absolute = std::path::absolute(path).map_err(|cause| unusable(&cause))?;
    absolute.into_os_string().into_string().map_err(|_| unusable(&"it is not UTF-8"))
}
