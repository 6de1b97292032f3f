//! Programs of the host that the user lets guests start. They run natively, outside the sandbox.

#[cfg(unix)]
mod group;
#[cfg(unix)]
mod run;

use std::path::{Path, PathBuf};

use super::{Call, Process};
use crate::Error;
use crate::policy::{Need, Refusal};
use crate::storage::real_path;

/// A grant that a guest's command refers to.
pub(crate) struct Program<'a> {
    call: &'a Call,
    /// A bare name or an absolute path.
    grant: &'a str,
}

impl<'a> Program<'a> {
    /// The granted program that `command`, a name or a path, means.
    pub fn granted(call: &'a Call, command: &str) -> Option<Self> {
        let programs = || call.grants.programs().map(|grant| Self { call, grant });
        let (path, name) = (Path::new(command), Path::new(bare(command)));
        let is_at = |grant| find(call, grant).is_ok_and(|file| real_path(&file) == real_path(path));
        let mut namesakes = programs().filter(|program| Path::new(program.grant).file_name() == path.file_name());
        let exact = programs().find(|program| program.grant == command);
        exact.or_else(|| {
            namesakes.find(|program| {
                name.file_name() == Some(name.as_os_str()) || path.is_absolute() && is_at(program.grant)
            })
        })
    }

    /// A path that means this program, unless it cannot be run.
    pub fn path(&self) -> Option<String> {
        self.file().ok()?.into_os_string().into_string().ok()
    }

    /// Runs it to its end. Dropping the future kills it, with all that it started.
    pub async fn run(self, process: Process) -> Result<u8, Error> {
        let file = self.file()?;
        self.call.files.ledger.check_not_dry_run(|| format!("run {} outside the sandbox", file.display()))?;
        #[cfg(unix)]
        return run::run(self.call, &file, process).await;
        #[cfg(not(unix))]
        {
            drop(process);
            Err(Error::Unsupported(format!("cannot run {}: host programs need Unix", file.display())))
        }
    }

    /// Tells the user of the flag that would supply the missing command `name`, if the host has it.
    /// After a mere `probe` they are told only if the call fails.
    pub fn suggest(call: &Call, name: &str, probe: bool) {
        let name = bare(name);
        if !name.contains(std::path::is_separator) && find(call, name).is_ok() {
            let reason = "it is a program of the host, which would run outside the sandbox and beyond undo";
            call.files
                .ledger
                .note(&Refusal::new(format!("run {name}"), reason, Some(Need::Program(name.into()))), probe);
        }
    }

    fn file(&self) -> Result<PathBuf, Error> {
        find(self.call, self.grant).map_err(|error| match error {
            Error::Refused(refusal) => self.call.refuse(refusal),
            Error::NotFound(_) => {
                Error::NotFound(format!("{} is granted, but the host has no such program; install it", self.grant))
            }
            other => other,
        })
    }
}

fn find(call: &Call, program: &str) -> Result<PathBuf, Error> {
    call.finder().find(program)
}

/// Guests find every command in `/usr/bin` and `/bin`, wherever the host keeps it.
fn bare(command: &str) -> &str {
    command.strip_prefix("/usr/bin/").or_else(|| command.strip_prefix("/bin/")).unwrap_or(command)
}
